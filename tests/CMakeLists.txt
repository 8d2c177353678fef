find_package(doctest REQUIRED)
find_package(nlohmann_json REQUIRED)

# cuda.h and nvcc are the tests' oracles. The library needs neither; without them, tests are skipped.
set(toolkit_hints ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX)
set(toolkit_paths "${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13" /usr/local/cuda /opt/cuda)
find_path(CUKILN_CUDA_INCLUDE cuda.h HINTS ${toolkit_hints} ${toolkit_paths} PATH_SUFFIXES include)
find_program(CUKILN_NVCC nvcc HINTS ${toolkit_hints} ${toolkit_paths} PATH_SUFFIXES bin)

add_library(fake_driver SHARED support/fake_driver.cpp support/fake_driver_defaults.cpp)
target_include_directories(fake_driver PRIVATE . ../engine)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD OFF
                      CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY fake_driver)

add_library(test_support OBJECT support/main.cpp support/command.cpp support/support.cpp)
target_include_directories(test_support PUBLIC . ../include)
target_link_libraries(test_support PUBLIC doctest::doctest nlohmann_json::nlohmann_json fmt::fmt
                                          Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(test_support
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
          NVCC="$<$<BOOL:${CUKILN_NVCC}>:${CUKILN_NVCC}>")

# Each file is one CTest test. It exits with 77 if the machine lacks what it needs.
function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} cukiln_command fake_driver first_program demo)
  foreach(file IN LISTS ARGN)
    string(REGEX REPLACE "_test.cpp$" "" test "${file}")
    add_test(NAME ${test} COMMAND ${name} "--source-file=*tests/${file}")
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                                            FAIL_REGULAR_EXPRESSION "assertions: +0 ")
    if(CUKILN_SANITIZE)  # CUDA maps memory where ASan keeps a guard, and leaks on purpose.
      set_property(TEST ${test} PROPERTY ENVIRONMENT "ASAN_OPTIONS=protect_shadow_gap=0"
                   "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp':print_suppressions=0")
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE unit_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
set(gpu_files ${unit_files})
set(fake_files ${unit_files})
list(FILTER gpu_files INCLUDE REGEX "_gpu_test.cpp$")
list(FILTER fake_files INCLUDE REGEX "_fake_test.cpp$")
list(REMOVE_ITEM unit_files ${gpu_files} ${fake_files})

add_test_program(unit_tests ${unit_files})
target_link_libraries(unit_tests PRIVATE cukiln_objects cukiln_command_values)
if(CUKILN_CUDA_INCLUDE)
  set_source_files_properties(device/cuda_abi_test.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter;${CUKILN_CUDA_INCLUDE}" COMPILE_DEFINITIONS HAVE_CUDA_HEADERS)
endif()

add_test_program(gpu_tests ${gpu_files})
target_link_libraries(gpu_tests PRIVATE cukiln::cukiln)

# Linked to the fake, so that cukiln's dlopen finds it already loaded.
add_test_program(fake_driver_tests ${fake_files})
target_link_libraries(fake_driver_tests PRIVATE cukiln::cukiln fake_driver)

if(NOT CUKILN_SANITIZE)
  add_test(NAME install COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
           "-DBINARY_DIR=${PROJECT_BINARY_DIR}" "-DCXX=${CMAKE_CXX_COMPILER}"
           -P "${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake")
endif()
