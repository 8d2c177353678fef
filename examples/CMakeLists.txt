add_executable(first_program first_program/main.cpp)
target_link_libraries(first_program PRIVATE cukiln::cukiln)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE cukiln::cukiln)
embed_kernel_sources(demo demo_sources monte_carlo_pi.cu)
