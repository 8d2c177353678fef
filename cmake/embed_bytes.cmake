# The script that writes FILES into OUTPUT as C++. FORM is "live" or "fixed" for sources with or
# without their paths, or "views" for string views.
cmake_minimum_required(VERSION 3.22)

# Every byte is escaped, so no content can end the literal.
function(literal_of_hex result hex)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${result} "{\"${escaped}\", ${size}}" PARENT_SCOPE)
endfunction()

set(index 0)
foreach(file file_name identifier IN ZIP_LISTS FILES NAMES IDENTIFIERS)
  string(HEX "${file_name}" name)
  string(HEX "${file}" path)
  file(READ "${file}" content HEX)
  if(FORM STREQUAL "fixed")
    set(path "")
  endif()
  foreach(part name path content)
    literal_of_hex(${part} "${${part}}")
  endforeach()
  if(FORM STREQUAL "views")
    string(APPEND body "inline constexpr std::string_view ${identifier}${content};\n")
    string(APPEND table "{${name}, ${identifier}},")
  else()
    string(APPEND table "    cukiln::Source::embedded(std::string${name}, std::string${content}, "
                        "std::string${path}),\n")
    string(APPEND body "cukiln::Source ${identifier}() { return Embedded::source(${index}); }\n")
  endif()
  math(EXPR index "${index} + 1")
endforeach()

if(FORM STREQUAL "views")
  file(WRITE "${OUTPUT}" "#pragma once\n\n#include <string_view>\n#include <utility>\n
namespace ${NAMESPACE} {
${body}inline constexpr std::pair<std::string_view, std::string_view> files[]{${table}};\n}\n")
else()
  file(WRITE "${OUTPUT}" "#include \"${NAMESPACE}.hpp\"\n
#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n
// NOLINTBEGIN\nnamespace ${NAMESPACE} {\nnamespace {\nstruct Embedded {
static cukiln::Source source(std::size_t index) {
  static const std::vector<cukiln::Source> all{\n${table}  };
  return all[index].with_headers(all);\n}\n};\n}\n${body}}\n// NOLINTEND\n")
endif()
