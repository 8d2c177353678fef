# What the packaging tests share. Each acts as a user, in `scratch`, which is outside the checkout.
cmake_minimum_required(VERSION 3.22)

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE scratch OUTPUT_STRIP_TRAILING_WHITESPACE)
set(ENV{CUKILN_DEVICE} emulator)
if(EXISTS "${BINARY_DIR}/toolkit" AND "$ENV{CUKILN_TOOLKIT}" STREQUAL "")
  set(ENV{CUKILN_TOOLKIT} "${BINARY_DIR}/toolkit")  # A moved library would not find ./dev's.
endif()

macro(skip_without)
  foreach(program ${ARGN})
    find_program(path_of_${program} ${program})
    if(NOT path_of_${program})
      message("skipped: ${program} was not found")
      file(REMOVE_RECURSE "${scratch}")
      return()
    endif()
  endforeach()
endmacro()

# Runs a command, and sets `said` to its output. The status must be `expected`, or any but 0 if that
# is "failure".
function(run_for expected)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status OUTPUT_VARIABLE said ERROR_VARIABLE said)
  if(NOT (status STREQUAL expected OR (expected STREQUAL "failure" AND NOT status STREQUAL "0")))
    message(FATAL_ERROR "'${ARGN}' ended with '${status}', and said:\n${said}")
  endif()
  set(said "${said}" PARENT_SCOPE)
endfunction()

macro(run)
  run_for(0 ${ARGN})
endmacro()

function(expect pattern)
  if(NOT said MATCHES "${pattern}")
    message(FATAL_ERROR "expected '${pattern}' in:\n${said}")
  endif()
endfunction()

function(expect_no pattern)
  if(said MATCHES "${pattern}")
    message(FATAL_ERROR "did not expect '${CMAKE_MATCH_0}' in:\n${said}")
  endif()
endfunction()

function(configure source binary)
  run("${CMAKE_COMMAND}" -G Ninja -S "${source}" -B "${binary}" "-DCMAKE_CXX_COMPILER=${CXX}" ${ARGN})
endfunction()

# Installs, and moves the prefix to `prefix`.
function(install_at prefix binary)
  run("${CMAKE_COMMAND}" --install "${binary}" --prefix "${scratch}/first")
  file(RENAME "${scratch}/first" "${prefix}")
endfunction()

# The first program gets its numbers from a compile in the worker under `directory`.
function(expect_first_program program directory)
  run("${CMAKE_COMMAND}" -E env CUKILN_CACHE=0 CUKILN_LOG=debug "${program}")
  expect("12\n24\n36\n")
  expect("compiled axpy.cu")
  expect_no("missing-worker")
  file(GLOB_RECURSE worker "${directory}/*/cukiln-worker")
  file(RENAME "${worker}" "${worker}.away")
  run("${CMAKE_COMMAND}" -E env CUKILN_CACHE=0 CUKILN_LOG=debug "${program}")
  file(RENAME "${worker}.away" "${worker}")
  expect("missing-worker")
endfunction()

# Everything that a host does with an installed cukiln.
function(use_prefix prefix)
  file(GLOB_RECURSE library "${prefix}/*/libcukiln.so" "${prefix}/*/libcukiln.a")
  cmake_path(GET library PARENT_PATH library_directory)
  set(table)
  if(library MATCHES "\\.so$")
    set(table --dynamic)
    run(readelf --dynamic "${library}" "${library_directory}/cukiln-worker")
    expect_no("lib(cuda|nv|fmt|spdlog)")
  endif()
  run(nm ${table} --extern-only --defined-only --demangle --format=just-symbols "${library}")
  expect("\ncukiln::v[0-9_]+::Engine::synchronize")
  expect("\ncukiln_engine_create")
  string(REGEX REPLACE "\n((typeinfo|typeinfo name|vtable) for )?(cukiln[:_]|CUKILN_C)[^\n]*" "" said "\n${said}")
  expect("^(\n|cukiln.o:)*$")

  set(host "${scratch}/host")
  file(COPY "${SOURCE_DIR}/examples/first_program" "${SOURCE_DIR}/examples/c_program"
            "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/host/" DESTINATION "${host}")
  configure("${host}" "${host}/build" "-DCMAKE_PREFIX_PATH=${prefix}")
  run("${CMAKE_COMMAND}" --build "${host}/build")
  expect_first_program("${host}/build/beside_spdlog" "${prefix}")
  # It starts on any machine, and explains a device that is not there.
  run_for(1 "${CMAKE_COMMAND}" -E env CUKILN_DEVICE=999 "${host}/build/first_program/first_program")
  expect("error\\[no-(driver|device)\\]")

  configure("${host}/c_program" "${host}/build-c" "-DCMAKE_PREFIX_PATH=${prefix}")
  run("${CMAKE_COMMAND}" --build "${host}/build-c")
  expect_first_program("${host}/build-c/c_program" "${prefix}")

  set(ENV{PKG_CONFIG_PATH} "${library_directory}/pkgconfig")
  run(pkg-config --cflags --libs cukiln)
  separate_arguments(flags UNIX_COMMAND "${said}")
  run(cc -std=c99 "${host}/c_program/main.c" ${flags} "-Wl,-rpath,${library_directory}"
      -o "${host}/by_pkg_config")
  expect_first_program("${host}/by_pkg_config" "${prefix}")
endfunction()
