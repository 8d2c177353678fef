add_executable(first_program first_program/main.cpp)
target_link_libraries(first_program PRIVATE cukiln::cukiln)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE cukiln::cukiln)
cukiln_embed(demo kernels ../kernel_sources/monte_carlo_pi.cu)

add_executable(reaction_diffusion reaction_diffusion.cpp)
target_link_libraries(reaction_diffusion PRIVATE cukiln::cukiln)
cukiln_embed(reaction_diffusion kernels ../kernel_sources/reaction_diffusion.cu)

add_custom_target(short_examples)
if(NOT CUKILN_SANITIZE)  # The tests cover the same calls.
  foreach(file every_gpu tune kernels/multiply kernels/random kernels/random_walks kernels/resample
               kernels/sum_and_scan)
    cmake_path(GET file FILENAME name)
    add_executable(example_${name} ${file}.cpp)
    target_link_libraries(example_${name} PRIVATE cukiln::cukiln)
    target_compile_options(example_${name} PRIVATE -O0)
    add_dependencies(short_examples example_${name})
  endforeach()
endif()
