add_custom_target(benchmarks)
foreach(name assembly cache checked checked_compile compile headers include launch reload runtime start)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE cukiln::cukiln)
  add_dependencies(benchmarks bench_${name})
endforeach()
target_compile_definitions(bench_cache PRIVATE CUPY_HITS="${CMAKE_CURRENT_SOURCE_DIR}/cupy_hits.py")
target_compile_definitions(bench_include PRIVATE INCLUDE_DIR="${PROJECT_SOURCE_DIR}/include")
target_include_directories(bench_checked_compile PRIVATE ../tests)
target_link_libraries(bench_checked_compile PRIVATE cukiln_fmt)

# The emulator's peer is PoCL, which it opens at run time.
add_executable(bench_emulator emulator/main.cpp emulator/opencl.cpp emulator/workloads.cpp)
target_include_directories(bench_emulator PRIVATE .)
target_link_libraries(bench_emulator PRIVATE cukiln::cukiln ${CMAKE_DL_LIBS})
target_compile_options(bench_emulator PRIVATE -O3)
add_dependencies(benchmarks bench_emulator)

# The host's walks use the solver's own tables.
add_library(bench_kernels_objects OBJECT kernels/fills.cpp kernels/main.cpp kernels/multiply.cpp
            kernels/sum_scan.cpp kernels/tuning.cpp kernels/walks.cpp ../engine/kernels/walk_tables.cpp)
target_include_directories(bench_kernels_objects PRIVATE ../engine ../include ../kernel_sources)
target_link_libraries(bench_kernels_objects PUBLIC cukiln_fmt)
target_compile_definitions(bench_kernels_objects PRIVATE SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# CUB's device-wide calls need nvcc, and cuRAND's host API its library.
cmake_path(GET CUKILN_NVCC PARENT_PATH nvcc_directory)
find_library(CUKILN_CURAND curand HINTS "${nvcc_directory}/.." PATH_SUFFIXES lib64 lib)
if(CUKILN_NVCC AND CUKILN_CURAND)
  set(CUKILN_PEERS_ARCH sm_90 CACHE STRING "The GPU that the benchmarks build CUB for")
  set(peers "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libbench_peers.so")
  cmake_path(GET CUKILN_CURAND PARENT_PATH curand_directory)
  add_custom_command(
    OUTPUT "${peers}" DEPENDS kernels/peers.cu kernels/peers.hpp VERBATIM
    COMMAND "${CUKILN_NVCC}" -O3 "-arch=${CUKILN_PEERS_ARCH}" -shared -Xcompiler -fPIC -o "${peers}"
            "${CMAKE_CURRENT_SOURCE_DIR}/kernels/peers.cu" "-L${curand_directory}" -lcurand
            -Xlinker "-soname=libbench_peers.so" -Xlinker "-rpath=${curand_directory}")
  add_executable(bench_kernels EXCLUDE_FROM_ALL "${peers}")
  target_link_libraries(bench_kernels PRIVATE bench_kernels_objects cukiln::cukiln "${peers}")
  add_dependencies(benchmarks bench_kernels)
endif()

add_library(bench_raw_launch MODULE python/raw_launch.cpp)
add_dependencies(benchmarks bench_raw_launch)
