add_custom_target(examples)

# Optimizing them would take longer than they run, but for those whose host code is timed or drawn.
function(add_example name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cukiln::cukiln)
  if(NOT name MATCHES "^(demo|reaction_diffusion)$")
    target_compile_options(${name} PRIVATE -O0)
  endif()
  add_dependencies(examples ${name})
endfunction()

add_example(first_program first_program/main.cpp)
add_example(c_program c_program/main.c)
set_target_properties(c_program PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_program PRIVATE -pedantic)
add_example(demo demo.cpp)
cukiln_embed_sources(demo ../kernel_sources/monte_carlo_pi.cu NAMESPACE kernels)
add_example(reaction_diffusion reaction_diffusion.cpp)
cukiln_embed_sources(reaction_diffusion ../kernel_sources/reaction_diffusion.cu NAMESPACE kernels)
if(CUKILN_SANITIZE)  # The tests cover the same calls as the rest.
  return()
endif()

foreach(file every_gpu tune kernels/multiply kernels/random kernels/random_walks kernels/resample
             kernels/sum_and_scan)
  cmake_path(GET file FILENAME name)
  add_example(example_${name} ${file}.cpp)
endforeach()

add_example(tutorial tutorial/main.cpp)
add_example(example_embedding embedding/main.cpp)
cukiln_embed_sources(example_embedding embedding/kernels/scale.cu embedding/kernels/factor.cuh
                     NAMESPACE app_kernels)
if(CUKILN_CUDART)
  add_example(example_cuda_runtime cuda_runtime.cpp)
  target_include_directories(example_cuda_runtime SYSTEM PRIVATE "${CUKILN_CUDA_INCLUDE}")
  target_link_libraries(example_cuda_runtime PRIVATE "${CUKILN_CUDART}")
endif()
if(MPI_CXX_FOUND)
  add_example(example_mpi_solver mpi_solver.cpp)
  target_link_libraries(example_mpi_solver PRIVATE MPI::MPI_CXX)
endif()
