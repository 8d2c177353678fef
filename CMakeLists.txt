cmake_minimum_required(VERSION 3.22)
project(cukiln VERSION 1.1.0 LANGUAGES CXX
        DESCRIPTION "Compiles CUDA kernels at run time, and explains what goes wrong")

if(NOT DEFINED BUILD_SHARED_LIBS)
  set(BUILD_SHARED_LIBS ON)  # In this directory alone.
endif()
option(CUKILN_BUILD_COMMAND "Build the cukiln command" ${PROJECT_IS_TOP_LEVEL})
option(CUKILN_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(CUKILN_WERROR "Treat compiler warnings as errors" OFF)
option(CUKILN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT DEFINED CMAKE_UNITY_BUILD)  # It is several times as fast, and is the build that CI tests.
  set(CMAKE_UNITY_BUILD ON)
endif()
if(NOT DEFINED CMAKE_UNITY_BUILD_BATCH_SIZE)
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 14)
endif()
add_compile_options(-Wall -Wextra $<$<BOOL:${CUKILN_WERROR}>:-Werror>)
# It puts cukiln::detail into the release's namespace, before any file can open it elsewhere.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-include${PROJECT_SOURCE_DIR}/include/cukiln/export.h>")
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # GCC 12 warns falsely inside std::string (its bug 105329).
elseif(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 13 warns of every function that takes a temporary and returns a reference.
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>)
endif()
if(CUKILN_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_compile_options(-fno-sanitize=null,vptr)  # Slow to build; ASan reports a null access too.
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/embed_sources.cmake)

add_subdirectory(engine)
include(cmake/install.cmake)

if(CUKILN_BUILD_TESTS)
  enable_language(C)
  enable_testing()
  include(cmake/test_dependencies.cmake)
  add_subdirectory(examples)
  add_subdirectory(tests)
  if(NOT CUKILN_SANITIZE)
    add_subdirectory(bench)
  endif()
endif()
