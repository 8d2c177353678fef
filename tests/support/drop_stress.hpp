#pragma once

#include <random>
#include <thread>

#include "support/support.hpp"

namespace test {

/// Threads queue work in their own streams and in shared ones, and drop all that it uses at once.
/// Each round adds 1 to its thread's total if its memory still held what was put there. Returns the
/// totals.
inline std::vector<int> drop_under_work(const cukiln::Engine& engine, int threads, int rounds) {
  const std::string text = R"(
__global__ void fill(int* x, int value) { x[threadIdx.x] = value; }
__global__ void keep(int** table, int* x) { *table = x; }
__device__ void count(int* total, const int* x, int value, int nanoseconds) {
  __nanosleep(nanoseconds);
  if (__all_sync(~0u, x[threadIdx.x] == value) && threadIdx.x == 0) atomicAdd(total, 1);
}
__global__ void check(int* total, const int* x, int value, int wait) { count(total, x, value, wait); }
__global__ void check_kept(int* total, int** table, int value, int wait) { count(total, *table, value, wait); }
__global__ void sample(int* x, cudaTextureObject_t t) { x[threadIdx.x] = tex1D<int>(t, threadIdx.x); })";
  const cukiln::Source source{"stress.cu", text};
  const auto with_variable = engine.compile({"stress.cu", "__device__ int unused;" + text});
  const auto totals = engine.zeros<int>(threads);
  const std::vector shared{engine.stream(), engine.stream()};
  const auto run = [&](int thread) {
    std::mt19937 random(thread);
    const auto total = totals.subview(thread, 1);
    for (int round = 0; round < rounds; ++round) {
      const auto first = engine.stream();
      const auto second = random() % 2 == 0 ? engine.stream() : shared[random() % 2];
      const auto module = random() % 16 == 0 ? engine.load(with_variable) : engine.module(source);
      const cukiln::Launch early{.grid = 1, .block = 32, .stream = first};
      const cukiln::Launch late{.grid = 1, .block = 32, .stream = second};
      const int value = thread * rounds + round;
      const int wait = static_cast<int>(random() % 300'000);
      auto x = engine.allocate<int>(32 << random() % 12);
      if (random() % 4 == 0) {
        module.kernel("sample")(early, x, engine.texture(std::vector(32, value)));
      } else {
        module.kernel("fill")(early, x, value);
      }
      second.wait(first.record());
      const auto check = module.kernel("check");
      switch (random() % 6) {
        case 0: check(late, total, x.data(), value, wait); break;
        case 1:
          check(late, total, x.data(), value, wait);
          x.free_async(second);
          break;
        case 2: {
          const auto table = engine.allocate<int*>(1);
          module.kernel("keep")({.grid = 1, .block = 1, .stream = second}, table, x);
          module.kernel("check_kept")(late, total, table, value, wait);
          break;
        }
        case 3: {
          const auto graph = engine.graph();
          graph.add(check, {.grid = 1, .block = 32}, total, x, value, wait);
          x = {};
          graph.launch(second);
          break;
        }
        default: check(late, total, x, value, wait);
      }
      if (random() % 64 == 0) engine.release_memory();
    }
  };
  std::vector<std::thread> running;
  running.reserve(threads);
  for (int thread = 0; thread < threads; ++thread) running.emplace_back(run, thread);
  for (auto& thread : running) thread.join();
  engine.synchronize();
  return totals.download();
}

}  // namespace test
