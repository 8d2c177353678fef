add_executable(first_program first_program/main.cpp)
target_link_libraries(first_program PRIVATE cukiln::cukiln)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE cukiln::cukiln)
cukiln_embed(demo kernels ../kernel_sources/monte_carlo_pi.cu)

add_executable(reaction_diffusion reaction_diffusion.cpp)
target_link_libraries(reaction_diffusion PRIVATE cukiln::cukiln)
cukiln_embed(reaction_diffusion kernels ../kernel_sources/reaction_diffusion.cu)
