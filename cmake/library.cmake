# Links the engine's objects into the worker, and into a shared or a static library.

# The library looks for the worker in its own directory, so the two can be moved together.
set(library_directory "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}")
if(NOT library_directory)
  set(library_directory "${CMAKE_CURRENT_BINARY_DIR}")
endif()
add_executable(cukiln_worker service/workers/main.cpp)
target_link_libraries(cukiln_worker PRIVATE cukiln_objects)
set_target_properties(cukiln_worker PROPERTIES OUTPUT_NAME cukiln-worker EXPORT_NAME worker
                                    RUNTIME_OUTPUT_DIRECTORY "${library_directory}")
add_executable(cukiln::worker ALIAS cukiln_worker)

find_program(CUKILN_LD NAMES ${CMAKE_LINKER}.bfd ld.bfd ld REQUIRED)  # A cross-compiler's own first.
find_program(CUKILN_OBJCOPY NAMES ${CMAKE_CXX_LIBRARY_ARCHITECTURE}-objcopy objcopy REQUIRED)
set(prelinked "${CMAKE_CURRENT_BINARY_DIR}/cukiln.o")
set(prelink "${PROJECT_SOURCE_DIR}/cmake/prelink.cmake")
set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
add_custom_command(
  OUTPUT "${prelinked}" VERBATIM
  DEPENDS cukiln_objects $<TARGET_OBJECTS:cukiln_objects> "${prelink}" "${exports}"
  COMMAND "${CMAKE_COMMAND}" "-DLD=${CUKILN_LD}" "-DOBJCOPY=${CUKILN_OBJCOPY}"
          "-DOBJECTS=$<TARGET_OBJECTS:cukiln_objects>" "-DOUTPUT=${prelinked}" -P "${prelink}")

if(BUILD_SHARED_LIBS)
  add_library(cukiln SHARED $<TARGET_OBJECTS:cukiln_objects>)
  # It stays once it is loaded, like the driver, which may call it when a graph is destroyed.
  target_link_options(cukiln PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
  # The soname is the version of the C API's binary interface, and changes only if that breaks.
  set_target_properties(cukiln PROPERTIES LINK_DEPENDS "${exports}" VERSION ${PROJECT_VERSION}
                        SOVERSION 1.0 LIBRARY_OUTPUT_DIRECTORY "${library_directory}")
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
