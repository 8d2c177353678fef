add_executable(bench_launch launch.cpp)
target_link_libraries(bench_launch PRIVATE cukiln::cukiln ${CMAKE_DL_LIBS})
