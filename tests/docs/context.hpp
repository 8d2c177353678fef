#pragma once

#include <cukiln/cukiln.hpp>
#include <cukiln/kernels.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

/// What the manual's fragments take for granted. They are compiled, and not run.
struct Context {
  using T = double;
  void draw_frame();

  cukiln::Engine engine;
  cukiln::Source source, other, blur, scan;
  cukiln::Options options;
  cukiln::Kernel kernel;
  cukiln::Stream stream;
  cukiln::Buffer<float> x, y, field, output;
  cukiln::Buffer<int> counts, offsets;
  cukiln::Buffer<std::uint32_t> a, b, products;
  std::vector<float> taps, pixels;
  std::vector<int> row_starts, columns;
  std::vector<double> values, right_side;
  std::size_t w, h, count, threads;
  int n, width, height, radius;
  float mean, deviation;
  float* pointer;
  bool running;
};
