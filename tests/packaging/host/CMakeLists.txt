# The test copies the first program's folder beside this file.
cmake_minimum_required(VERSION 3.22)
project(host CXX)

set(CMAKE_CXX_STANDARD 14)  # cukiln's target raises it.
add_compile_options(-Wall -Wextra -Werror)
find_package(cukiln 1.0 REQUIRED)
add_subdirectory(first_program)

add_executable(beside_spdlog $<TARGET_OBJECTS:first_program> other_spdlog.cpp)
target_link_libraries(beside_spdlog PRIVATE cukiln::cukiln)
set_target_properties(beside_spdlog PROPERTIES ENABLE_EXPORTS ON)

install(IMPORTED_RUNTIME_ARTIFACTS cukiln::worker DESTINATION lib)
