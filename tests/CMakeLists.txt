add_library(fake_driver SHARED support/fake_driver.cpp support/fake_driver_defaults.cpp
            support/fake_queues.cpp)
target_include_directories(fake_driver PRIVATE . ../engine)
set_target_properties(fake_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1 UNITY_BUILD OFF
                      CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY fake_driver)

add_library(test_support OBJECT support/main.cpp support/command.cpp support/mixed_program.cpp
            support/source_cases.cpp support/support.cpp)
target_include_directories(test_support PUBLIC . ../include)
target_link_libraries(test_support PUBLIC doctest::doctest cukiln_fmt cukiln_json)
target_compile_definitions(test_support
  PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS
  PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}" BINARY_DIR="${PROJECT_BINARY_DIR}"
          NVCC="$<$<BOOL:${CUKILN_NVCC}>:${CUKILN_NVCC}>")

# Most heavy headers are read once, so only the tests of precompiled ones keep them on disk.
set(clean_environment CUKILN_DEVICE= CUKILN_CHECKED= CUKILN_CACHE= CUKILN_WORKERS= CUKILN_RELOAD=
    CUKILN_RELOAD_QUICK= CUKILN_MEMORY_POOL=
    CUKILN_CACHE_HEADERS=0 CUKILN_CACHE_READ_ONLY= CUKILN_CACHE_RECORD=
    "CUKILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache"
    "CUKILN_TUNING_FILE=${CMAKE_CURRENT_BINARY_DIR}/tuning.json")

# A test exits with 77 if the machine lacks what it needs. More arguments are its environment.
function(add_test_file program file suffix)
  string(REGEX REPLACE "_test.cpp$" "${suffix}" test "${file}")
  add_test(NAME ${test} COMMAND ${program} "--source-file=*tests/${file}")
  set(environment ${clean_environment} ${ARGN})
  # CUDA maps memory where ASan keeps a guard, and leaks on purpose. GCC's ASan takes a thread-local
  # block 16 bytes into a page for one of glibc 2.19, and then crashes in its leak check; NVRTC's
  # block lands there for about one heap layout in 256.
  if(CUKILN_SANITIZE)
    list(APPEND environment "ASAN_OPTIONS=protect_shadow_gap=0:intercept_tls_get_addr=0"
         "LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/leaks.supp':print_suppressions=0")
  endif()
  set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT "${environment}"
                                          FAIL_REGULAR_EXPRESSION "assertions: +0 ")
endfunction()

# A copy of the library that has the device emulator:rewritten. Its tests find it by LD_LIBRARY_PATH.
if(BUILD_SHARED_LIBS)
  add_library(rewritten_library SHARED support/rewritten_device.cpp
              "$<FILTER:$<TARGET_OBJECTS:cukiln_objects>,EXCLUDE,/open_device[.]cpp[.]o$>")
  target_include_directories(rewritten_library PRIVATE ../engine ../include)
  target_link_libraries(rewritten_library PRIVATE cukiln_fmt)
  target_link_options(rewritten_library PRIVATE
                      "LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map")
  set_target_properties(rewritten_library PROPERTIES OUTPUT_NAME cukiln LIBRARY_OUTPUT_DIRECTORY rewritten
                        SOVERSION 1.0)
endif()

function(add_rewritten_test program file suffix)
  if(NOT BUILD_SHARED_LIBS)
    return()
  endif()
  add_dependencies(${program} rewritten_library)
  add_test_file(${program} ${file} ${suffix} CUKILN_DEVICE=emulator:rewritten
                "CUKILN_WORKER_PROGRAM=$<TARGET_FILE:cukiln_worker>" ${ARGN})
  string(REGEX REPLACE "_test.cpp$" "${suffix}" test "${file}")
  set_tests_properties(${test} PROPERTIES ENVIRONMENT_MODIFICATION
                       "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:rewritten_library>")
endfunction()

# Each file is one CTest test, or one for each device.
function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support)
  add_dependencies(${name} cukiln_command fake_driver examples)
  foreach(file IN LISTS ARGN)
    if(file MATCHES "^hosts/.*_device_test.cpp$")
      add_test_file(${name} ${file} /emulator CUKILN_DEVICE=emulator)
      add_test_file(${name} ${file} /gpu CUKILN_DEVICE=0)
    elseif(file MATCHES "_device_test.cpp$")
      add_test_file(${name} ${file} /emulator CUKILN_DEVICE=emulator)
      add_test_file(${name} ${file} /checked CUKILN_DEVICE=emulator CUKILN_CHECKED=1)
      add_test_file(${name} ${file} /gpu CUKILN_DEVICE=0)
      if(NOT file MATCHES "stress")
        add_test_file(${name} ${file} /gpu-checked CUKILN_DEVICE=0 CUKILN_CHECKED=1)
      endif()
      if(file MATCHES "^kernels/|^device/(control_flow|libraries|synchronization|system_calls)")
        add_rewritten_test(${name} ${file} /rewritten CUKILN_CHECKED=1)
      endif()
    elseif(file MATCHES "_rewritten_test.cpp$")
      add_rewritten_test(${name} ${file} /emulated)
      add_test_file(${name} ${file} /gpu CUKILN_DEVICE=0)
    else()
      add_test_file(${name} ${file} "")
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE unit_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(FILTER unit_files EXCLUDE REGEX "^differential/")
if(CUKILN_SANITIZE)
  list(FILTER unit_files EXCLUDE REGEX "^(docs/|examples_|hosts/)")
endif()
set(device_files ${unit_files})
set(fake_files ${unit_files})
list(FILTER device_files INCLUDE REGEX "_(gpu|device|rewritten)_test.cpp$|^emulator/[^/]*$")
list(FILTER fake_files INCLUDE REGEX "_fake_test.cpp$")
list(REMOVE_ITEM unit_files ${device_files} ${fake_files})

add_library(fuzz_targets OBJECT fuzz/targets.cpp)
target_include_directories(fuzz_targets PUBLIC .)
target_link_libraries(fuzz_targets PUBLIC cukiln_objects)
# Without libFuzzer it is compiled all the same, so that it stays whole.
add_library(fuzz_main OBJECT fuzz/main.cpp)
target_link_libraries(fuzz_main PUBLIC fuzz_targets)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz_main fuzz_targets cukiln_objects)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

add_test_program(unit_tests ${unit_files})
target_link_libraries(unit_tests PRIVATE cukiln_objects cukiln_command_values fuzz_targets)
if(CUKILN_CUDA_INCLUDE)
  set_source_files_properties(device/cuda_abi_test.cpp module/cuda_types_device_test.cpp
                              types/narrow_float_test.cpp PROPERTIES
    COMPILE_OPTIONS "-idirafter;${CUKILN_CUDA_INCLUDE}" COMPILE_DEFINITIONS HAVE_CUDA_HEADERS)
endif()

add_test_program(device_tests ${device_files})
target_link_libraries(device_tests PRIVATE cukiln::cukiln)
target_include_directories(device_tests SYSTEM PRIVATE "${CUKILN_BOOST_INCLUDE}")
# They measure the GPU's free memory, or need most of it, or its kernels' times.
set_tests_properties(reload/stress_device/gpu reload/graph_gpu kernels/scale_gpu device/pool_gpu
                     tune/tune_device/gpu
                     cli/tune_device/gpu tune/tune_device/gpu-checked
                     cli/tune_device/gpu-checked tune/verify_device/gpu
                     tune/verify_device/gpu-checked PROPERTIES RUN_SERIAL ON)

add_library(differential OBJECT differential/answers.cpp differential/cases.cpp
            differential/instructions.cpp differential/matrices.cpp differential/matrix_operands.cpp
            differential/operands.cpp differential/texture_kinds.cpp differential/textures.cpp
            differential/tolerances.cpp differential/transfers.cpp)
target_include_directories(differential PUBLIC .)
target_link_libraries(differential PUBLIC cukiln_objects PRIVATE cukiln_xxhash)
# The operands must be the same on every host.
target_compile_options(differential PRIVATE -ffp-contract=off)
add_test_program(differential_tests differential/live_gpu_test.cpp
                 differential/published_test.cpp differential/recorded_test.cpp)
target_link_libraries(differential_tests PRIVATE differential cukiln_objects)
set_tests_properties(differential/recorded PROPERTIES COST 1)  # It is long, so it starts first.
add_executable(record_gpu_answers differential/record.cpp)
target_link_libraries(record_gpu_answers PRIVATE differential cukiln_objects)

# Linked to the fake, so that cukiln's dlopen finds it already loaded.
add_test_program(fake_driver_tests ${fake_files})
target_link_libraries(fake_driver_tests PRIVATE cukiln::cukiln fake_driver)
# Unlike RUNPATH, RPATH comes before a real driver on LD_LIBRARY_PATH.
target_link_options(fake_driver_tests PRIVATE LINKER:--disable-new-dtags)

# Optimizing the tests' own code takes far longer than running it.
foreach(target test_support unit_tests device_tests fake_driver_tests)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

if(CUKILN_SANITIZE)
  # The other programs keep UBSan for the templates in the public headers.
  target_compile_options(test_support PRIVATE -fno-sanitize=undefined)
  target_compile_options(unit_tests PRIVATE -fno-sanitize=undefined)
  return()
endif()

add_executable(plugin_host hosts/plugin_host.cpp)
add_library(plugin_shared MODULE hosts/plugin.cpp)
target_link_libraries(plugin_shared PRIVATE cukiln::cukiln)
add_library(plugin_static MODULE hosts/plugin.cpp)
target_include_directories(plugin_static PRIVATE ../include)
target_link_libraries(plugin_static PRIVATE cukiln_archive)
add_dependencies(device_tests plugin_host plugin_shared plugin_static)

file(GLOB pages CONFIGURE_DEPENDS ../README.md ../docs/*.md)
set(manual "${CMAKE_CURRENT_BINARY_DIR}/manual.cpp")
add_custom_command(OUTPUT "${manual}" DEPENDS ${pages} docs/extract.cmake VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DPAGES=${pages}" "-DOUTPUT=${manual}"
                           -P "${CMAKE_CURRENT_SOURCE_DIR}/docs/extract.cmake")
add_library(manual OBJECT "${manual}")
target_include_directories(manual PRIVATE . ../include)
target_compile_options(manual PRIVATE -Wno-unused)
cukiln_embed_sources(manual ../examples/embedding/kernels/scale.cu NAMESPACE app_kernels)
foreach(target manual plugin_host plugin_shared plugin_static)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

set_tests_properties(hosts/plugin_device/gpu PROPERTIES RUN_SERIAL ON)  # It measures free memory.

add_executable(released_abi capi/released_abi.c)
target_link_libraries(released_abi PRIVATE cukiln::cukiln)
set_target_properties(released_abi PROPERTIES C_STANDARD 11)
add_test(NAME capi/released_abi COMMAND released_abi)

foreach(name abi embed fetch install)
  add_test(NAME packaging/${name}
           COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
                   "-DBINARY_DIR=${PROJECT_BINARY_DIR}" "-DCXX=${CMAKE_CXX_COMPILER}"
                   "-DRELEASE=${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}"
                   -P "${CMAKE_CURRENT_SOURCE_DIR}/packaging/${name}_test.cmake")
  set_tests_properties(packaging/${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${clean_environment}"
                                                    SKIP_REGULAR_EXPRESSION "skipped: ")
endforeach()
set_tests_properties(packaging/fetch PROPERTIES COST 2)
