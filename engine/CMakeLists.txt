# The tests link these objects directly, since the library exports only the public API.
file(GLOB_RECURSE engine_files CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_files EXCLUDE REGEX "/engine/cli/[^/]*$")
add_library(cukiln_objects OBJECT ${engine_files})
target_include_directories(cukiln_objects PUBLIC . ../include)
# spdlog is compiled in and hidden, so it cannot clash with the host's.
target_link_libraries(cukiln_objects PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
                                     PRIVATE spdlog::spdlog_header_only)
# Calls within the library are direct, which a launch notices.
target_compile_options(cukiln_objects PRIVATE -fno-semantic-interposition)
# The emulator rounds where PTX says, so the compiler must not fuse its operations.
target_compile_options(cukiln_objects PRIVATE -ffp-contract=off -fno-math-errno)
embed_kernel_sources(cukiln_objects engine_sources signature_probe.cuh)
file(GLOB standard_files CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/kernel_sources"
     "${PROJECT_SOURCE_DIR}/kernel_sources/std/*.cuh")
embed_kernel_sources(cukiln_objects standard_sources ${standard_files})

add_library(cukiln SHARED)
add_library(cukiln::cukiln ALIAS cukiln)
target_link_libraries(cukiln PRIVATE cukiln_objects)
target_compile_features(cukiln PUBLIC cxx_std_20)
target_include_directories(cukiln PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_options(cukiln PRIVATE "-Wl,--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
set_target_properties(cukiln PROPERTIES VERSION ${PROJECT_VERSION}
                                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

if(CUKILN_BUILD_COMMAND OR CUKILN_BUILD_TESTS)
  find_package(CLI11 REQUIRED)
  find_package(nlohmann_json REQUIRED)

  # What the command does with numbers and files, which the tests reach without a process.
  add_library(cukiln_command_values OBJECT cli/arguments.cpp cli/npy.cpp cli/scalar.cpp)
  target_include_directories(cukiln_command_values PUBLIC . ../include)
  target_link_libraries(cukiln_command_values PUBLIC fmt::fmt)

  add_executable(cukiln_command cli/compile_command.cpp cli/main.cpp cli/report.cpp cli/request.cpp
                                cli/run_command.cpp)
  set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln)
  target_compile_definitions(cukiln_command PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(cukiln_command PRIVATE cukiln cukiln_command_values CLI11::CLI11
                                               nlohmann_json::nlohmann_json)
endif()
