# Installs cukiln, moves the prefix, and builds the first program against it as a user would.
set(scratch "${BINARY_DIR}/tests/install")
file(REMOVE_RECURSE "${scratch}")

function(step)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

step("${CMAKE_COMMAND}" --install "${BINARY_DIR}" --prefix "${scratch}/first")
file(RENAME "${scratch}/first" "${scratch}/moved here")
execute_process(COMMAND "${scratch}/moved here/bin/cukiln" doctor OUTPUT_VARIABLE said ERROR_QUIET)
if(said MATCHES "compiles +for" AND NOT said MATCHES "up to [^\n]*/moved here/[^\n]*cukiln-worker")
  message(FATAL_ERROR "the moved library does not use the worker beside it: ${said}")
endif()
step("${scratch}/moved here/bin/cukiln" --version)
step("${CMAKE_COMMAND}" -G Ninja -S "${SOURCE_DIR}/examples/first_program" -B "${scratch}/build"
     "-DCMAKE_PREFIX_PATH=${scratch}/moved here" "-DCMAKE_CXX_COMPILER=${CXX}")
step("${CMAKE_COMMAND}" --build "${scratch}/build")

# It starts on any machine, and explains a device that is not there.
execute_process(COMMAND "${CMAKE_COMMAND}" -E env CUKILN_DEVICE=999 "${scratch}/build/first_program"
                RESULT_VARIABLE status ERROR_VARIABLE said)
if(NOT status EQUAL 1 OR NOT said MATCHES "error\\[no-(driver|device)\\]")
  message(FATAL_ERROR "the first program ended with '${status}' and said: ${said}")
endif()
