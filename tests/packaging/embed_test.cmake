# cukiln_embed_sources, from an installed package.
include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

install_at("${scratch}/prefix" "${BINARY_DIR}")
set(host "${scratch}/embeds é")
file(COPY "${SOURCE_DIR}/examples/embedding/" DESTINATION "${host}")
set(build "${CMAKE_COMMAND}" --build "${host}/build")
set(app "${CMAKE_COMMAND}" -E chdir / "${host}/build/app")
set(reloading "${CMAKE_COMMAND}" -E env CUKILN_RELOAD=1)
file(READ "${host}/CMakeLists.txt" project)

configure("${host}" "${host}/build" "-DCMAKE_PREFIX_PATH=${scratch}/prefix")
run(${build})
run(${app})
expect("^2\n4\n6\n$")

# An edit shows at once with reloading on, and else after a build that leaves the host's code alone.
file(WRITE "${host}/kernels/factor.cuh" "constexpr int factor = 3;\r\n")
run(${app})
expect("^2\n")
run(${reloading} ${app})
expect("^3\n")
run(${build})
expect_no("main.cpp")
run(${app})
expect("^3\n")
run(${build})
expect("no work to do")

# The program holds no path of its files, so a copy of it elsewhere does not follow them.
file(STRINGS "${host}/build/app" said ENCODING UTF-8 REGEX "embeds é/kernels")
expect("^$")
file(COPY "${host}/build/app" DESTINATION "${scratch}/shipped")
file(WRITE "${host}/kernels/factor.cuh" "constexpr int factor = 4;\n")
run(${reloading} "${scratch}/shipped/app")
expect("^3\n")

# A mistake fails the build at its file and line, for each target, until it is mended.
file(WRITE "${host}/kernels/factor.cuh" "#if __CUDA_ARCH__ > 800\nconstexpr int factor = oops;\n#endif\n")
foreach(round 1 2)
  run_for(failure ${build})
  expect("embeds é/kernels/factor.cuh:2:24: error\\[compile-error\\]")
endforeach()
# So does a header that lies beside the source and would not ship.
file(WRITE "${host}/kernels/factor.cuh" "#include \"left_out.cuh\"\n")
file(WRITE "${host}/kernels/left_out.cuh" "constexpr int factor = 1;\n")
run_for(failure ${build})
expect("missing-header")

# Folders, odd names and bytes, a target of another directory, and every option.
string(ASCII 239 187 191 bom)
file(WRITE "${host}/kernels/scale.cu" "${bom}#include \"../shared é/my factor.cuh\"\r
template <int N> __global__ void k() { static_assert(N == WIDTH); }\r
__global__ void scale(int* x) { x[threadIdx.x] *= factor + WIDTH - 4; }  // \"\\ )\" é\r\n")
file(WRITE "${host}/shared é/my factor.cuh" "#include <factor.cuh>\n")
file(WRITE "${host}/factor.cuh" "constexpr int factor = 5;\n#ifndef WIDTH\n#define WIDTH 0\n#endif\n")
file(WRITE "${host}/other.cu" "__global__ void other() {}\n")
file(READ "${host}/main.cpp" main)
string(REPLACE "app_kernels::scale_cu" "app_kernels::kernels_scale_cu" main "${main}")
file(WRITE "${host}/main.cpp" "${main}")
string(REGEX REPLACE "cukiln_embed_sources[^\n]*" "add_subdirectory(kernels)" project "${project}")
file(WRITE "${host}/CMakeLists.txt" "${project}")
function(embed)
  list(JOIN ARGN " " more)
  file(WRITE "${host}/kernels/CMakeLists.txt"
       "cukiln_embed_sources(app scale.cu \"../shared é/my factor.cuh\" ../factor.cuh ../other.cu ${more})")
endfunction()
embed(NO_RELOAD CHECK sm_90 KERNELS kernels/scale.cu=k<4> DEFINES WIDTH=4 NVRTC_OPTIONS -std=c++20)
run(${build})
file(WRITE "${host}/factor.cuh" "constexpr int factor = 6;\n")
run(${reloading} ${app})
expect("^5\n10\n15\n$")
file(STRINGS "${host}/build/app" said REGEX "/kernels/scale.cu")
expect("^$")

foreach(case "CHECK sm_90 KERNELS kernels/scale.cu=k<3> DEFINES WIDTH=4|static assertion"
             "CHECK sm_90 KERNELS k<4>|must name the file" "CHECK|needs a target"
             "KERNELS k|CHECK alone" "NVRTC_OPTIONS -Ix|as INCLUDE_DIRS"
             "BASE_DIR .|not under" "NAMESPACE a-b|not an identifier"
             "../other_cu|two files would be other_cu")
  string(REPLACE "|" ";" case "${case}")
  list(POP_BACK case complaint)
  embed(${case})
  run_for(failure ${build})
  string(REGEX REPLACE "[ \n]+" " " said "${said}")
  expect("${complaint}")
endforeach()

# The program needs none of its files once it has shipped.
file(REMOVE_RECURSE "${host}/kernels" "${host}/shared é" "${host}/factor.cuh")
run(${reloading} ${app})
expect("^[1-6]\n")
file(REMOVE_RECURSE "${scratch}")
