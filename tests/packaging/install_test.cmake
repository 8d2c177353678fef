# CPack's archive holds what `cmake --install` gives, and works wherever it is unpacked.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")
skip_without(pkg-config)

run("${CMAKE_CPACK_COMMAND}" --config "${BINARY_DIR}/CPackConfig.cmake" -B "${scratch}/packed")
file(GLOB archive "${scratch}/packed/cukiln-*.tar.gz")
file(ARCHIVE_EXTRACT INPUT "${archive}" DESTINATION "${scratch}/unpacked here é")
file(GLOB prefix "${scratch}/unpacked here é/*")
install_at("${scratch}/installed" "${BINARY_DIR}")
file(GLOB_RECURSE packed RELATIVE "${prefix}" "${prefix}/*")
file(GLOB_RECURSE installed RELATIVE "${scratch}/installed" "${scratch}/installed/*")
if(NOT packed STREQUAL installed)
  message(FATAL_ERROR "the archive has ${packed}, and the prefix ${installed}")
endif()
file(REMOVE_RECURSE "${scratch}/installed")

run("${prefix}/bin/cukiln" --version)
execute_process(COMMAND "${prefix}/bin/cukiln" doctor OUTPUT_VARIABLE said ERROR_QUIET)
expect("up to [^\n]*/unpacked here é/[^\n]*cukiln-worker")
run(readelf --dynamic "${prefix}/bin/cukiln")
expect_no("lib(cuda|nv|fmt|spdlog)")

# The headers need the lighter part of the standard library alone.
file(GLOB_RECURSE headers "${prefix}/include/*.hpp")
run("${CXX}" -std=c++20 -M "-I${prefix}/include" -x c++ ${headers})
expect_no("/(spdlog|fmt|nlohmann|cuda)[^/ \n]*[/.]|/(future|chrono|thread|filesystem)[ \n]")

use_prefix("${prefix}")
file(REMOVE_RECURSE "${scratch}")
