# The test copies the first program beside this file, and sets cukiln_url.
cmake_minimum_required(VERSION 3.22)
project(host CXX)

# As in a host that builds its own copies of the libraries that cukiln uses.
foreach(name fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json)
  add_library(${name} INTERFACE IMPORTED)
endforeach()

if(cukiln_url)
  include(FetchContent)
  FetchContent_Declare(cukiln GIT_REPOSITORY "${cukiln_url}" GIT_TAG main)
  FetchContent_MakeAvailable(cukiln)
else()  # With the same folders, so that the test compiles cukiln once.
  add_subdirectory("${CMAKE_BINARY_DIR}/_deps/cukiln-src" "${CMAKE_BINARY_DIR}/_deps/cukiln-build")
endif()

add_executable(app main.cpp)
target_link_libraries(app PRIVATE cukiln::cukiln)
cukiln_embed_sources(app FILES kernels/scale.cu kernels/factor.cuh CHECK sm_90)
