# The script that writes FILES into OUTPUT as C++. FORM is "sources" or "views", for string views.
# Sources have DEFINES and NVRTC_OPTIONS as their defaults, and find their files by MARKER, if any.
cmake_minimum_required(VERSION 3.22)

# Every byte is escaped, so no content can end the literal.
function(literal_of_hex result hex)
  string(LENGTH "${hex}" digits)
  math(EXPR size "${digits} / 2")
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${result} "{\"${escaped}\", ${size}}" PARENT_SCOPE)
endfunction()

function(strings_of result)
  set(list "")
  foreach(text IN LISTS ARGN)
    string(HEX "${text}" text)
    literal_of_hex(text "${text}")
    string(APPEND list "std::string${text}, ")
  endforeach()
  set(${result} "{${list}}" PARENT_SCOPE)
endfunction()

set(index 0)
foreach(file file_name identifier IN ZIP_LISTS FILES NAMES IDENTIFIERS)
  string(HEX "${file_name}" name)
  file(READ "${file}" content HEX)
  foreach(part name content)
    literal_of_hex(${part} "${${part}}")
  endforeach()
  if(FORM STREQUAL "views")
    string(APPEND body "inline constexpr std::string_view ${identifier}${content};\n")
    string(APPEND table "{${name}, ${identifier}},")
  else()
    string(APPEND table "    file(std::string${name}, std::string${content}),\n")
    string(APPEND body "cukiln::Source ${identifier}() { return Embedded::source(${index}); }\n")
  endif()
  math(EXPR index "${index} + 1")
endforeach()

if(FORM STREQUAL "views")
  file(WRITE "${OUTPUT}.partial" "#pragma once\n\n#include <string_view>\n#include <utility>\n
namespace ${NAMESPACE} {
${body}inline constexpr std::pair<std::string_view, std::string_view> files[]{${table}};\n}\n")
else()
  strings_of(defines ${DEFINES})
  strings_of(nvrtc_options ${NVRTC_OPTIONS})
  set(directory "")
  if(NOT MARKER STREQUAL "")
    set(directory "= cukiln::detail::embedded_directory(&anchor, \"${MARKER}\")")
  endif()
  file(WRITE "${OUTPUT}.partial" "#include \"${NAMESPACE}.hpp\"\n
#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n
// NOLINTBEGIN\nnamespace ${NAMESPACE} {\nnamespace {\nstruct Embedded {
static cukiln::Source file(const std::string& name, std::string content) {
  [[maybe_unused]] static const char anchor = 0;
  static const std::string directory ${directory};
  const auto path = directory.empty() ? directory : directory + '/' + name;
  return cukiln::Source::embedded(name, std::move(content), path);
}
static cukiln::Source source(std::size_t index) {
  static const std::vector<cukiln::Source> all{\n${table}  };
  return all[index].with_headers(all).with_defaults(${defines}, ${nvrtc_options});\n}\n};\n}\n${body}}\n// NOLINTEND\n")
endif()
file(RENAME "${OUTPUT}.partial" "${OUTPUT}")
