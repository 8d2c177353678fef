# cukiln_embed_sources(target [FILES] FILE... [NAMESPACE name] [BASE_DIR directory] [NO_RELOAD]
#                      [DEFINES NAME=VALUE...] [NVRTC_OPTIONS OPTION...]
#                      [CHECK TARGET... [KERNELS NAME...] [INCLUDE_DIRS DIRECTORY...]])
#
# Gives `target` the header <name>.hpp, with a function for each file: blur.cu becomes
# `cukiln::Source name::blur_cu()`. docs/embedding.md has the rest.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

# The deepest directory that holds all the files.
function(_cukiln_common_directory result files)
  list(GET files 0 common)
  cmake_path(GET common PARENT_PATH common)
  foreach(file IN LISTS files)
    cmake_path(IS_PREFIX common "${file}" is_inside)
    while(NOT is_inside)
      cmake_path(GET common PARENT_PATH common)
      cmake_path(IS_PREFIX common "${file}" is_inside)
    endwhile()
  endforeach()
  set(${result} "${common}" PARENT_SCOPE)
endfunction()

# Sets `files` to absolute paths, `names` to those within `base`, `identifiers` and `base`.
function(_cukiln_name_files base)
  set(files)
  set(names)
  set(identifiers)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    list(APPEND files "${file}")
  endforeach()
  list(REMOVE_DUPLICATES files)
  if(base STREQUAL "")
    _cukiln_common_directory(base "${files}")
  endif()
  cmake_path(ABSOLUTE_PATH base NORMALIZE)
  string(REGEX REPLACE "(.)/$" "\\1" base "${base}")
  foreach(file IN LISTS files)
    cmake_path(RELATIVE_PATH file BASE_DIRECTORY "${base}" OUTPUT_VARIABLE name)
    string(MAKE_C_IDENTIFIER "${name}" identifier)
    if(name MATCHES "^\\.\\./")
      message(FATAL_ERROR "cukiln_embed_sources: ${file} is not under the BASE_DIR ${base}")
    elseif(identifier IN_LIST identifiers)
      message(FATAL_ERROR "cukiln_embed_sources: two files would be ${identifier}(); rename ${file}")
    endif()
    list(APPEND names "${name}")
    list(APPEND identifiers "${identifier}")
  endforeach()
  foreach(list files names identifiers base)
    set(${list} "${${list}}" PARENT_SCOPE)
  endforeach()
endfunction()

# Has embed_bytes.cmake write `output` from the caller's files, names and identifiers. More
# arguments are the script's.
function(_cukiln_embed_bytes target form namespace output)
  cmake_parse_arguments(PARSE_ARGV 4 more "" "MARKER" "DEFINES;NVRTC_OPTIONS")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/embed_bytes.cmake")
  add_custom_command(
    OUTPUT "${output}" DEPENDS ${files} "${script}" VERBATIM COMMENT "Embedding ${namespace}"
    COMMAND "${CMAKE_COMMAND}" "-DFORM=${form}" "-DNAMESPACE=${namespace}" "-DFILES=${files}"
            "-DNAMES=${names}" "-DIDENTIFIERS=${identifiers}" "-DOUTPUT=${output}"
            "-DMARKER=${more_MARKER}" "-DDEFINES=${more_DEFINES}"
            "-DNVRTC_OPTIONS=${more_NVRTC_OPTIONS}" -P "${script}")
  _cukiln_add_generated(${target} "${output}")
endfunction()

# A program holds no path of the build. It finds `base` in a file above itself, if it is still there.
function(_cukiln_mark_sources target marker base)
  string(REPLACE "$<" "$<1:$><" base "${base}")
  file(GENERATE OUTPUT "${CMAKE_BINARY_DIR}/${marker}" CONTENT "${base}")
  get_target_property(type ${target} TYPE)
  set(property LIBRARY_OUTPUT_DIRECTORY)
  if(type STREQUAL "EXECUTABLE")
    set(property RUNTIME_OUTPUT_DIRECTORY)
  endif()
  get_target_property(directory ${target} ${property})
  if(directory AND IS_ABSOLUTE "${directory}" AND NOT type MATCHES "STATIC|OBJECT")
    cmake_path(IS_PREFIX CMAKE_BINARY_DIR "${directory}" NORMALIZE is_inside)
    if(NOT is_inside)
      file(GENERATE OUTPUT "$<TARGET_FILE_DIR:${target}>/${marker}" CONTENT "${base}")
    endif()
  endif()
endfunction()

# A rule serves only the targets of its own directory, and `target` may be of another.
function(_cukiln_add_generated target file)
  get_target_property(home ${target} SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    string(SHA1 id "${file}")
    add_custom_target(cukiln_generate_${id} DEPENDS "${file}")
    add_dependencies(${target} cukiln_generate_${id})
    set_source_files_properties("${file}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  endif()
  target_sources(${target} PRIVATE "${file}")
endfunction()

# Compiles the caller's files with check_sources.cpp, which is built once for the whole project.
function(_cukiln_check_sources target stamp)
  if(NOT TARGET cukiln_check_sources)
    add_executable(cukiln_check_sources EXCLUDE_FROM_ALL
                   "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_sources.cpp")
    target_link_libraries(cukiln_check_sources PRIVATE cukiln::cukiln)
  endif()
  set(words)
  foreach(file name IN ZIP_LISTS files names)
    list(APPEND words "FILE=${file}" "NAME=${name}")
  endforeach()
  foreach(directory IN LISTS arg_INCLUDE_DIRS)
    cmake_path(ABSOLUTE_PATH directory)
    list(APPEND words "INCLUDE_DIRS=${directory}")
  endforeach()
  foreach(keyword CHECK KERNELS DEFINES NVRTC_OPTIONS)
    list(TRANSFORM arg_${keyword} PREPEND "${keyword}=")
    list(APPEND words ${arg_${keyword}})
  endforeach()
  # There, no file can stand in for one that is not embedded.
  file(MAKE_DIRECTORY "${stamp}.empty")
  add_custom_command(
    OUTPUT "${stamp}" DEPENDS ${files} cukiln_check_sources WORKING_DIRECTORY "${stamp}.empty"
    COMMAND cukiln_check_sources ${words}
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}"
    VERBATIM COMMENT "Compiling the kernels of ${target}")
  _cukiln_add_generated(${target} "${stamp}")
endfunction()

function(cukiln_embed_sources target)
  cmake_parse_arguments(PARSE_ARGV 1 arg NO_RELOAD "NAMESPACE;BASE_DIR"
                        "FILES;CHECK;KERNELS;DEFINES;INCLUDE_DIRS;NVRTC_OPTIONS")
  if(NOT DEFINED arg_NAMESPACE)
    string(MAKE_C_IDENTIFIER "${target}_kernels" arg_NAMESPACE)
  endif()
  set(given ${arg_UNPARSED_ARGUMENTS} ${arg_FILES})
  set(problem "")
  if(NOT TARGET ${target})
    set(problem "there is no such target")
  elseif(NOT CMAKE_CXX_COMPILER_LOADED)
    set(problem "it writes C++, so enable the language CXX")
  else()
    get_property(namespaces TARGET ${target} PROPERTY CUKILN_EMBEDDED)
    if("${given}" STREQUAL "")
      set(problem "no files are named")
    elseif("CHECK" IN_LIST arg_KEYWORDS_MISSING_VALUES)
      set(problem "CHECK needs a target, such as sm_90")
    elseif(NOT DEFINED arg_CHECK AND NOT "${arg_KERNELS}${arg_INCLUDE_DIRS}" STREQUAL "")
      set(problem "KERNELS and INCLUDE_DIRS are for CHECK alone")
    elseif(";${arg_NVRTC_OPTIONS}" MATCHES ";(-I|--include-path)")
      set(problem "NVRTC_OPTIONS are built into the program, so give directories as INCLUDE_DIRS")
    elseif(NOT arg_NAMESPACE MATCHES "^[A-Za-z_][A-Za-z0-9_]*$")
      set(problem "the NAMESPACE '${arg_NAMESPACE}' is not an identifier")
    elseif(arg_NAMESPACE IN_LIST namespaces)
      set(problem "it has ${arg_NAMESPACE} already; give this call another NAMESPACE")
    endif()
  endif()
  if(NOT problem STREQUAL "")
    message(FATAL_ERROR "cukiln_embed_sources(${target}): ${problem}")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY CUKILN_EMBEDDED ${arg_NAMESPACE})
  _cukiln_name_files("${arg_BASE_DIR}" ${given})

  # The header has only the names, so an edit to a kernel compiles none of the host's files again.
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}")
  list(JOIN identifiers "();\ncukiln::Source " functions)
  file(CONFIGURE OUTPUT "${directory}/${arg_NAMESPACE}.hpp" @ONLY CONTENT
       "#pragma once\n\n#include <cukiln/source.hpp>\n
namespace @arg_NAMESPACE@ {\ncukiln::Source @functions@();\n}\n")
  target_include_directories(${target} PRIVATE "${directory}")
  set(marker "")
  if(NOT arg_NO_RELOAD)
    set(marker ".cukiln-sources/${target}.${arg_NAMESPACE}")
    _cukiln_mark_sources(${target} "${marker}" "${base}")
  endif()
  _cukiln_embed_bytes(${target} sources ${arg_NAMESPACE} "${directory}/${arg_NAMESPACE}.cpp"
                      MARKER "${marker}" DEFINES ${arg_DEFINES} NVRTC_OPTIONS ${arg_NVRTC_OPTIONS})
  if(DEFINED arg_CHECK)
    _cukiln_check_sources(${target} "${directory}/${arg_NAMESPACE}.checked")
  endif()
endfunction()

# For the library's own kernels: <name>.hpp has a std::string_view for each file, and `files`, which
# pairs each name with its text.
function(_cukiln_embed_views target name)
  _cukiln_name_files("" ${ARGN})
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/embedded/${target}")
  _cukiln_embed_bytes(${target} views ${name} "${directory}/${name}.hpp")
  target_include_directories(${target} SYSTEM PRIVATE "${directory}")
endfunction()
