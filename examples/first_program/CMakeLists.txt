# A project of its own, built against an installed cukiln.
cmake_minimum_required(VERSION 3.22)
project(first_program CXX)

find_package(cukiln REQUIRED)
add_executable(first_program main.cpp)
target_link_libraries(first_program PRIVATE cukiln::cukiln)
