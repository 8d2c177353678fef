# The tests link these objects directly, since the library exports only the public API.
file(GLOB_RECURSE engine_files CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_files EXCLUDE REGEX "/engine/(cli/[^/]*|compile/workers/main.cpp)$")
add_library(cukiln_objects OBJECT ${engine_files})
target_include_directories(cukiln_objects PUBLIC . ../include)
# spdlog is compiled in and hidden, so it cannot clash with the host's.
target_link_libraries(cukiln_objects PUBLIC fmt::fmt Threads::Threads ${CMAKE_DL_LIBS}
                                     PRIVATE spdlog::spdlog_header_only nlohmann_json::nlohmann_json)
# Calls within the library are direct, which a launch notices.
target_compile_options(cukiln_objects PRIVATE -fno-semantic-interposition)
# The emulator rounds where PTX says, so the compiler must not fuse its operations.
target_compile_options(cukiln_objects PRIVATE -ffp-contract=off -fno-math-errno)
_cukiln_embed(views cukiln_objects engine_sources ../kernel_sources/signature_probe.cuh)
file(GLOB standard_files CONFIGURE_DEPENDS ../kernel_sources/std/*.cuh)
_cukiln_embed(views cukiln_objects standard_sources ${standard_files})
set(shipped_files multiply.cu pack.cuh random.cu random_walks.cu resample.cu scan.cu sum.cu
                  walk_tables.cuh warp.cuh)
list(TRANSFORM shipped_files PREPEND ../kernel_sources/)
_cukiln_embed(views cukiln_objects shipped_sources ${shipped_files})
target_include_directories(cukiln_objects PUBLIC ../kernel_sources)  # For walk_tables.cuh.

find_path(CUKILN_XXHASH_INCLUDE xxhash.h HINTS ENV CPATH REQUIRED)
target_include_directories(cukiln_objects SYSTEM PRIVATE "${CUKILN_XXHASH_INCLUDE}")

file(GLOB_RECURSE identity_files CONFIGURE_DEPENDS cache/*pp compile/*pp core/*pp diagnostics/*pp
     platform/*pp ptx/*pp toolkit/*pp ../include/*pp ../kernel_sources/*.cuh)
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/embedded/cukiln_objects/source_digest.hpp")
add_custom_command(OUTPUT "${build_id}" DEPENDS ${identity_files} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${identity_files}" "-DOUTPUT=${build_id}"
                           -P "${PROJECT_SOURCE_DIR}/cmake/build_id.cmake")
target_sources(cukiln_objects PRIVATE "${build_id}")
set_source_files_properties(compile/build_id.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The library looks for it in its own directory, so the two can be moved together.
add_executable(cukiln_worker compile/workers/main.cpp)
target_link_libraries(cukiln_worker PRIVATE cukiln_objects)
set_target_properties(cukiln_worker PROPERTIES OUTPUT_NAME cukiln-worker
                                    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")

add_library(cukiln SHARED)
add_dependencies(cukiln cukiln_worker)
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

  # What the command does with numbers and files, which the tests reach without a process.
  add_library(cukiln_command_values OBJECT cli/arguments.cpp cli/expression.cpp cli/npy.cpp
              cli/scalar.cpp)
  target_include_directories(cukiln_command_values PUBLIC . ../include)
  target_link_libraries(cukiln_command_values PUBLIC fmt::fmt)

  # Apart from the executable, so that they compile without waiting for the library.
  add_library(cukiln_command_objects OBJECT cli/compile_command.cpp cli/device_arguments.cpp
              cli/launch_options.cpp cli/main.cpp cli/report.cpp cli/request.cpp cli/restart.cpp
              cli/run_command.cpp cli/status.cpp cli/tune_command.cpp cli/watch_command.cpp)
  target_compile_definitions(cukiln_command_objects PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(cukiln_command_objects PRIVATE cukiln_command_values CLI11::CLI11
                                                       nlohmann_json::nlohmann_json Threads::Threads)
  if(CUKILN_SANITIZE)  # They are mostly CLI11 and JSON, and ASan stays on.
    target_compile_options(cukiln_command_objects PRIVATE -fno-sanitize=undefined)
  endif()

  add_executable(cukiln_command)
  set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln)
  target_link_libraries(cukiln_command PRIVATE cukiln_command_objects cukiln_command_values cukiln)
endif()
