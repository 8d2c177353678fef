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

# A user's own kernel is embedded with its bytes and its name as they are.
set(embedding "${scratch}/embeds é")
file(WRITE "${embedding}/my kernel é.cu" "// \"\\ )\" é\r\n")
file(WRITE "${embedding}/CMakeLists.txt" [[
cmake_minimum_required(VERSION 3.22)
project(embeds CXX)
find_package(cukiln REQUIRED)
add_executable(embeds main.cpp)
target_link_libraries(embeds PRIVATE cukiln::cukiln)
cukiln_embed(embeds kernels "my kernel é.cu")
]])
file(WRITE "${embedding}/main.cpp" [[
#include "kernels.hpp"
int main() {
  const auto source = kernels::my_kernel____cu();
  return source.name() != "my kernel é.cu" || source.content() != "// \"\\ )\" é\r\n";
}
]])
step("${CMAKE_COMMAND}" -G Ninja -S "${embedding}" -B "${embedding}/build"
     "-DCMAKE_PREFIX_PATH=${scratch}/moved here" "-DCMAKE_CXX_COMPILER=${CXX}")
step("${CMAKE_COMMAND}" --build "${embedding}/build")
step("${embedding}/build/embeds")
