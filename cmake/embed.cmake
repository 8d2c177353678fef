# cukiln_embed(target name FILE...) gives `target` the header <name>.hpp. It has a function for each
# file, in namespace `name`: blur.cu becomes `cukiln::Source name::blur_cu()`.
# Run as a script, this file writes that header.

if(CMAKE_SCRIPT_MODE_FILE)
  # Every byte is escaped, so no content can end the literal.
  function(literal_of_hex result hex)
    string(LENGTH "${hex}" digits)
    math(EXPR size "${digits} / 2")
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    set(${result} "{\"${escaped}\", ${size}}" PARENT_SCOPE)
  endfunction()

  foreach(file IN LISTS FILES)
    cmake_path(GET file FILENAME file_name)
    string(MAKE_C_IDENTIFIER "${file_name}" identifier)
    string(HEX "${file_name}" name)
    string(HEX "${file}" path)
    file(READ "${file}" content HEX)
    foreach(part name path content)
      literal_of_hex(${part} "${${part}}")
    endforeach()
    if(FORM STREQUAL "sources")
      string(APPEND body "inline cukiln::Source ${identifier}() {\n"
             "  return cukiln::Source::embedded(${name}, ${content}, ${path});\n}\n")
    else()
      string(APPEND body "inline constexpr std::string_view ${identifier}${content};\n")
      string(APPEND table "{${name}, ${identifier}},")
    endif()
  endforeach()
  if(FORM STREQUAL "sources")
    set(includes "#include <cukiln/source.hpp>\n")
  else()
    set(includes "#include <string_view>\n#include <utility>\n")
    string(APPEND body "inline constexpr std::pair<std::string_view, std::string_view> files[]{${table}};\n")
  endif()
  file(WRITE "${OUTPUT}" "#pragma once\n\n${includes}\nnamespace ${NAME} {\n${body}}\n")
  return()
endif()

# `form` is "sources", or "views" for the library's own headers: a std::string_view for each file,
# and `files`, which pairs each name with its text.
function(_cukiln_embed form target name)
  set(files)
  set(identifiers)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file FILENAME file_name)
    string(MAKE_C_IDENTIFIER "${file_name}" identifier)
    if(identifier IN_LIST identifiers)
      message(FATAL_ERROR "two files would be ${name}::${identifier}; embed ${file} under another name")
    endif()
    list(APPEND identifiers "${identifier}")
    list(APPEND files "${file}")
  endforeach()
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}")
  add_custom_command(
    OUTPUT "${directory}/${name}.hpp"
    COMMAND "${CMAKE_COMMAND}" "-DFORM=${form}" "-DNAME=${name}" "-DFILES=${files}"
            "-DOUTPUT=${directory}/${name}.hpp" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    DEPENDS ${files} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
    VERBATIM)
  target_sources(${target} PRIVATE "${directory}/${name}.hpp")
  target_include_directories(${target} SYSTEM PRIVATE "${directory}")
endfunction()

function(cukiln_embed target name)
  _cukiln_embed(sources ${target} ${name} ${ARGN})
endfunction()
