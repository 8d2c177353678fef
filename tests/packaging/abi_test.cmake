# Programs that were linked against other releases meet this library. Each release is played by a stub
# with its soname and its kind of symbols.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")
if(NOT EXISTS "${BINARY_DIR}/lib/libcukiln.so")
  message(FATAL_ERROR "skipped: the library is static")
endif()

# Sets `status` and `said` to the outcome of a program that calls `function`.
function(run_program_of_release declaration function version_script)
  file(WRITE "${scratch}/stub.cpp" "${declaration}")
  string(REPLACE "{ return 0; }" ";" declaration "${declaration}")
  file(WRITE "${scratch}/main.cpp" "${declaration}\nint main() { return ${function}() == 0; }")
  file(WRITE "${scratch}/stub.map" "${version_script}")
  run("${CXX}" -shared -fPIC "${scratch}/stub.cpp" -o "${scratch}/libstub.so"
      -Wl,-soname,libcukiln.so.1.0 "-Wl,--version-script=${scratch}/stub.map")
  run("${CXX}" "${scratch}/main.cpp" "${scratch}/libstub.so" -o "${scratch}/program")
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env "LD_LIBRARY_PATH=${BINARY_DIR}/lib"
                          "${scratch}/program" RESULT_VARIABLE status ERROR_VARIABLE said)
  set(status "${status}" PARENT_SCOPE)
  set(said "${said}" PARENT_SCOPE)
endfunction()

set(unversioned "{ global: *; };")
run_program_of_release("extern \"C\" const char* cukiln_version() { return 0; }" cukiln_version
                       "${unversioned}")
if(NOT status EQUAL 0)
  message(FATAL_ERROR "a C program of 1.0 does not run: ${said}")
endif()

run_program_of_release("namespace cukiln { int devices() { return 0; } }" cukiln::devices
                       "${unversioned}")
expect("undefined symbol: _ZN6cukiln7devicesEv")

run_program_of_release("namespace cukiln { inline namespace v9_9 { int devices() { return 0; } } }"
                       cukiln::devices "CUKILN_CXX_9.9 { global: *; };")
expect("CUKILN_CXX_9.9' not found")

# The C++ symbols have this release's name.
string(REPLACE "." "_" release "v${RELEASE}")
run(nm --dynamic --defined-only --demangle "${BINARY_DIR}/lib/libcukiln.so")
expect("cukiln::${release}::devices\\(\\)@@CUKILN_CXX_${RELEASE}\n")
string(REGEX REPLACE "[^\n]*(${release}| cukiln_| A CUKILN_)[^\n]*\n" "" said "${said}")
expect("^$")
file(REMOVE_RECURSE "${scratch}")
