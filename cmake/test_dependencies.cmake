# What the tests, examples and benchmarks use beyond the library's own needs.
find_package(doctest REQUIRED)
find_path(CUKILN_BOOST_INCLUDE boost/multiprecision/cpp_int.hpp REQUIRED)

# Without one of these, what needs it is not built, and its test is skipped.
set(toolkit_hints ENV CUDA_HOME ENV CUDA_PATH ENV CONDA_PREFIX)
set(toolkit_paths "${PROJECT_SOURCE_DIR}/.toolkit/nvidia/cu13" /usr/local/cuda /opt/cuda)
find_path(CUKILN_CUDA_INCLUDE cuda.h HINTS ${toolkit_hints} ${toolkit_paths} PATH_SUFFIXES include)
find_program(CUKILN_NVCC nvcc HINTS ${toolkit_hints} ${toolkit_paths} PATH_SUFFIXES bin)
find_library(CUKILN_CUDART cudart_static HINTS "${CUKILN_CUDA_INCLUDE}/.." PATH_SUFFIXES lib64 lib)
find_library(CUKILN_CUBLAS cublas HINTS "${CUKILN_CUDA_INCLUDE}/.." PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
