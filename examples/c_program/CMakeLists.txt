# A project of its own, built against an installed cukiln.
cmake_minimum_required(VERSION 3.22)
project(c_program C)

find_package(cukiln REQUIRED)
add_executable(c_program main.c)
target_link_libraries(c_program PRIVATE cukiln::cukiln)
