# A project of its own, built against an installed cukiln.
cmake_minimum_required(VERSION 3.22)
project(embedding CXX)

find_package(cukiln REQUIRED)
add_executable(app main.cpp)
target_link_libraries(app PRIVATE cukiln::cukiln)
cukiln_embed_sources(app FILES kernels/scale.cu kernels/factor.cuh CHECK sm_80 sm_90)
