# The libraries that are compiled into cukiln. They are found by their headers and not as packages,
# whose targets would clash with those of a host that builds its own copies.
function(_cukiln_header_library name header package conda)
  string(TOUPPER "CUKILN_${name}_INCLUDE" directory)
  find_path(${directory} "${header}" HINTS ENV CPATH)
  if(NOT ${directory})
    # Not fatal at once, so that one attempt names all that is missing.
    message(SEND_ERROR "Building cukiln needs <${header}>. Install what Debian calls ${package} and "
                       "conda-forge ${conda}, or set ${directory} to the directory that has it.")
    return()
  endif()
  add_library(cukiln_${name} INTERFACE)
  target_include_directories(cukiln_${name} SYSTEM INTERFACE "${${directory}}")
  target_compile_definitions(cukiln_${name} INTERFACE ${ARGN})
endfunction()

_cukiln_header_library(fmt fmt/format.h libfmt-dev fmt FMT_HEADER_ONLY)
_cukiln_header_library(spdlog spdlog/logger.h libspdlog-dev spdlog SPDLOG_FMT_EXTERNAL)
_cukiln_header_library(json nlohmann/json.hpp nlohmann-json3-dev nlohmann_json)
_cukiln_header_library(xxhash xxhash.h libxxhash-dev xxhash)
if(CUKILN_BUILD_COMMAND OR CUKILN_BUILD_TESTS)
  _cukiln_header_library(cli11 CLI/CLI.hpp libcli11-dev cli11)
endif()
