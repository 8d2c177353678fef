# embed_kernel_sources(target name FILES...) gives `target` the header <name>.hpp, which holds each
# file as a std::string_view in namespace `name`: kernel.cu becomes name::kernel_cu.
# name::files pairs each file's name with its text.
# Run as a script, this file writes that header.

if(CMAKE_SCRIPT_MODE_FILE)
  set(header "#pragma once\n\n#include <string_view>\n#include <utility>\n\nnamespace ${NAME} {\n")
  foreach(file IN LISTS FILES)
    cmake_path(GET file FILENAME file_name)
    string(MAKE_C_IDENTIFIER "${file_name}" identifier)
    string(APPEND table "{\"${file_name}\", ${identifier}},")
    file(SIZE "${file}" size)
    # Every byte is escaped, so no content can end the literal.
    file(READ "${file}" bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND header "inline constexpr std::string_view ${identifier}{\"${bytes}\", ${size}};\n")
  endforeach()
  string(APPEND header "inline constexpr std::pair<std::string_view, std::string_view> files[]{${table}};\n")
  file(WRITE "${OUTPUT}" "${header}}\n")
  return()
endif()

function(embed_kernel_sources target name)
  list(TRANSFORM ARGN PREPEND "${PROJECT_SOURCE_DIR}/kernel_sources/" OUTPUT_VARIABLE files)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  add_custom_command(
    OUTPUT "${directory}/${name}.hpp"
    COMMAND "${CMAKE_COMMAND}" "-DNAME=${name}" "-DFILES=${files}" "-DOUTPUT=${directory}/${name}.hpp"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${directory}/${name}.hpp")
  target_include_directories(${target} SYSTEM PRIVATE "${directory}")
endfunction()
