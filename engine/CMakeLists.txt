# The tests link these objects directly, since the library exports only the public API.
file(GLOB_RECURSE engine_files CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_files EXCLUDE REGEX "/engine/(cli/[^/]*|compile/workers/main.cpp)$")
add_library(cukiln_objects OBJECT ${engine_files})
target_include_directories(cukiln_objects PUBLIC . ../include)
target_link_libraries(cukiln_objects PUBLIC cukiln_fmt
                                     PRIVATE cukiln_json cukiln_spdlog cukiln_xxhash)
target_compile_definitions(cukiln_objects PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
# A unique symbol cannot be made local, nor can one in the compiler's own form of code.
target_compile_options(cukiln_objects PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-gnu-unique> -fno-lto)
set_target_properties(cukiln_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
# Calls within the library are direct, which a launch notices.
target_compile_options(cukiln_objects PRIVATE -fno-semantic-interposition)
# The emulator rounds where PTX says, so the compiler must not fuse its operations.
target_compile_options(cukiln_objects PRIVATE -ffp-contract=off -fno-math-errno)
_cukiln_embed_views(cukiln_objects engine_sources ../kernel_sources/signature_probe.cuh)
file(GLOB standard_files CONFIGURE_DEPENDS ../kernel_sources/std/*.cuh)
_cukiln_embed_views(cukiln_objects standard_sources ${standard_files})
set(shipped_files multiply.cu pack.cuh random.cu random_walks.cu resample.cu scan.cu sum.cu
                  walk_tables.cuh warp.cuh)
list(TRANSFORM shipped_files PREPEND ../kernel_sources/)
_cukiln_embed_views(cukiln_objects shipped_sources ${shipped_files})
target_include_directories(cukiln_objects PUBLIC ../kernel_sources)  # For walk_tables.cuh.

file(GLOB_RECURSE identity_files CONFIGURE_DEPENDS cache/*pp compile/*pp core/*pp diagnostics/*pp
     platform/*pp ptx/*pp toolkit/*pp ../include/*pp ../include/*.h ../kernel_sources/*.cuh)
set(build_id "${CMAKE_CURRENT_BINARY_DIR}/embedded/cukiln_objects/source_digest.hpp")
add_custom_command(OUTPUT "${build_id}" DEPENDS ${identity_files} VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DFILES=${identity_files}" "-DOUTPUT=${build_id}"
                           -P "${PROJECT_SOURCE_DIR}/cmake/build_id.cmake")
target_sources(cukiln_objects PRIVATE "${build_id}")
set_source_files_properties(compile/build_id.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# The library looks for it in its own directory, so the two can be moved together.
set(library_directory "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
if(NOT library_directory)
  set(library_directory "${CMAKE_CURRENT_BINARY_DIR}")
endif()
add_executable(cukiln_worker compile/workers/main.cpp)
target_link_libraries(cukiln_worker PRIVATE cukiln_objects)
set_target_properties(cukiln_worker PROPERTIES OUTPUT_NAME cukiln-worker EXPORT_NAME worker
                                    RUNTIME_OUTPUT_DIRECTORY "${library_directory}")
add_executable(cukiln::worker ALIAS cukiln_worker)

find_program(CUKILN_LD NAMES ld.bfd ld REQUIRED)
find_program(CUKILN_OBJCOPY objcopy REQUIRED)
set(prelinked "${CMAKE_CURRENT_BINARY_DIR}/cukiln.o")
set(prelink "${PROJECT_SOURCE_DIR}/cmake/prelink.cmake")
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
add_custom_command(
  OUTPUT "${prelinked}" DEPENDS cukiln_objects $<TARGET_OBJECTS:cukiln_objects> "${prelink}" "${exports}"
  COMMAND "${CMAKE_COMMAND}" "-DLD=${CUKILN_LD}" "-DOBJCOPY=${CUKILN_OBJCOPY}" "-DOUTPUT=${prelinked}"
          "-DOBJECTS=$<TARGET_OBJECTS:cukiln_objects>" -P "${prelink}" VERBATIM)

if(BUILD_SHARED_LIBS)
  add_library(cukiln SHARED $<TARGET_OBJECTS:cukiln_objects>)
  # It stays once it is loaded, like the driver, which may call it when a graph is destroyed.
  target_link_options(cukiln PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
  set_target_properties(cukiln PROPERTIES LINK_DEPENDS "${exports}" VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
                        LIBRARY_OUTPUT_DIRECTORY "${library_directory}")
  add_library(cukiln_archive STATIC EXCLUDE_FROM_ALL "${prelinked}")  # For the tests.
  set_target_properties(cukiln_archive PROPERTIES LINKER_LANGUAGE CXX)
else()
  add_library(cukiln STATIC "${prelinked}")
  add_library(cukiln_archive ALIAS cukiln)
  set_target_properties(cukiln PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(cukiln INTERFACE $<$<LINK_LANGUAGE:C>:stdc++> $<$<LINK_LANGUAGE:C>:m>)
  # CMake puts this on the host's run path, along which the library looks for the worker.
  target_link_directories(cukiln INTERFACE "$<BUILD_INTERFACE:$<TARGET_FILE_DIR:cukiln_worker>>"
                                           "$<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}>")
endif()
add_dependencies(cukiln cukiln_worker)
add_library(cukiln::cukiln ALIAS cukiln)
target_compile_features(cukiln INTERFACE cxx_std_20)
target_include_directories(cukiln PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
                                         "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")

if(CUKILN_BUILD_COMMAND OR CUKILN_BUILD_TESTS)
  # What the command does with numbers and files, which the tests reach without a process.
  add_library(cukiln_command_values OBJECT cli/arguments.cpp cli/expression.cpp cli/npy.cpp
              cli/scalar.cpp)
  target_include_directories(cukiln_command_values PUBLIC . ../include)
  target_link_libraries(cukiln_command_values PUBLIC cukiln_fmt)

  # Apart from the executable, so that they compile without waiting for the library.
  add_library(cukiln_command_objects OBJECT cli/compile_command.cpp cli/device_arguments.cpp
              cli/launch_options.cpp cli/main.cpp cli/report.cpp cli/request.cpp cli/restart.cpp
              cli/run_command.cpp cli/status.cpp cli/tune_command.cpp cli/watch_command.cpp)
  target_compile_definitions(cukiln_command_objects PRIVATE CUKILN_VERSION="${PROJECT_VERSION}")
  target_link_libraries(cukiln_command_objects PRIVATE cukiln_command_values cukiln_cli11 cukiln_json)
  if(CUKILN_SANITIZE)  # They are mostly CLI11 and JSON, and ASan stays on.
    target_compile_options(cukiln_command_objects PRIVATE -fno-sanitize=undefined)
  endif()

  add_executable(cukiln_command)
  set_target_properties(cukiln_command PROPERTIES OUTPUT_NAME cukiln EXPORT_NAME command)
  add_executable(cukiln::command ALIAS cukiln_command)
  target_link_libraries(cukiln_command PRIVATE cukiln_command_objects cukiln_command_values cukiln)
endif()
