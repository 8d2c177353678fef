// The wait for a compile, and the speed of its code, against NVRTC alone. Every cache is off.
#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <thread>

#include "measure.hpp"
#include "raw_nvrtc.hpp"
#include "waiting.hpp"

namespace {

using bench::kernel_source;
using bench::median;
using bench::milliseconds;
using bench::RawNvrtc;

constexpr auto target = "sm_90a";

/// In a new process. Both sides pay for loading NVRTC; the second number is without that.
void time_cold(const std::string& side, const std::string& kind, int count) {
  if (side == "raw") {
    std::optional<RawNvrtc> nvrtc;
    const double loading = milliseconds([&] { nvrtc.emplace(); });
    const double compiling = milliseconds([&] {
      if (count == 1) return static_cast<void>(nvrtc->compile(kernel_source(kind, 1), target));
      std::vector<std::jthread> threads(count);
      for (int i = 0; i < count; ++i)
        threads[i] = std::jthread([&, i] { nvrtc->compile(kernel_source(kind, i + 1), target); });
    });
    std::printf("%f %f\n", loading + compiling, compiling);
    return;
  }
  std::vector<cukiln::Job> jobs;
  for (int i = 1; i <= count; ++i) jobs.push_back({{"k.cu", kernel_source(kind, i)}});
  std::optional<cukiln::Compiler> compiler;
  std::printf("%f\n", milliseconds([&] {
                compiler.emplace();
                if (count == 1) compiler->compile(jobs[0].source, target);
                if (count > 1) compiler->compile_all(jobs, target);
              }));
}

void show(const std::string& work, double raw, double ours) {
  std::printf("%-52s %10.3f %10.3f %8.2f %8.3f\n", work.c_str(), raw, ours, raw / ours, ours / raw);
  std::fflush(stdout);
}

void compare_cold(const std::string& kind, int count, int rounds) {
  std::vector<double> raw;
  std::vector<double> raw_loaded;
  std::vector<double> ours;
  for (int round = 0; round < rounds; ++round) {
    const auto times = bench::numbers_from({"/proc/self/exe", "raw", kind, std::to_string(count)});
    raw.push_back(times[0]);
    raw_loaded.push_back(times[1]);
    ours.push_back(bench::numbers_from({"/proc/self/exe", "ours", kind, std::to_string(count)})[0]);
  }
  show(std::to_string(count) + " x " + kind + ", first in its process", median(raw), median(ours));
  if (count == 1) show("  against NVRTC that is loaded already", median(raw_loaded), median(ours));
}

void compare_edits(const RawNvrtc& nvrtc, const std::string& kind) {
  int serial = 0;
  const auto edit = [&](const cukiln::Compiler& compiler) {
    return milliseconds([&] { compiler.compile({"k.cu", kernel_source(kind, ++serial)}, target); });
  };
  const cukiln::Compiler compiler;
  std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(500 + 3 * edit(compiler)));
  std::vector<double> raw;
  std::vector<double> ours;
  for (int round = 0; round < 5; ++round) {
    ours.push_back(edit(compiler));
    raw.push_back(milliseconds([&] { nvrtc.compile(kernel_source(kind, serial), target); }));
  }
  show(kind + ", after an edit", median(raw), median(ours));
  show("  the first of those", median(raw), ours[0]);
  const cukiln::Compiler hurried;
  edit(hurried);
  for (const char* which : {"first", "second", "third"})
    show(std::string("  the ") + which + " of edits with no pause", median(raw), edit(hurried));
}

void compare_run_time(const cukiln::Engine& engine, const RawNvrtc& nvrtc,
                      const std::string& kind) {
  const int size = kind == "saxpy" || kind == "CUB" ? 1 << 27 : 1 << 21;
  const auto data = engine.zeros<float>(2 * std::size_t{1} * size);
  for (int serial = 1; serial < 4; ++serial)  // The next one has its headers precompiled.
    engine.compile({"k.cu", kernel_source(kind, serial)});
  const auto image = engine.compile({"k.cu", kernel_source(kind, 4)});
  const std::array kernels{
      engine.kernel({"k.cubin", nvrtc.compile(kernel_source(kind, 4), image.target())}, "k"),
      engine.load(image).kernel("k")};
  std::array<std::vector<double>, 2> times;
  for (int round = 0; round < 82; ++round) {
    const int side = round % 2 ^ round / 2 % 2;
    times[side].push_back(milliseconds([&] {
                            for (int i = 0; i < 4; ++i)
                              kernels[side]({.grid = size / 256, .block = 256}, data, size);
                            engine.synchronize();
                          }) /
                          4);
  }
  show(kind + ", run time", median(times[0]), median(times[1]));
}

}  // namespace

int main(int count, char** words) try {
  if (count == 4) {
    time_cold(words[1], words[2], std::atoi(words[3]));
    return 0;
  }
  setenv("CUKILN_CACHE", "0", 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  RawNvrtc::find();
  std::printf("%-52s %10s %10s %8s %8s\n", "", "NVRTC ms", "cukiln ms", "faster", "time");
  compare_cold("saxpy", 1, 31);
  compare_cold("XORWOW", 1, 5);
  compare_cold("Philox", 1, 5);
  compare_cold("CUB", 1, 3);
  compare_cold("XORWOW", 16, 1);
  compare_cold("saxpy+struct", 1, 31);
  compare_cold("XORWOW+struct", 1, 5);
  compare_cold("CUB+struct", 1, 3);
  const RawNvrtc nvrtc;
  for (const char* kind : {"XORWOW", "Philox", "CUB", "CUB+struct"}) compare_edits(nvrtc, kind);
  const cukiln::Engine engine;
  for (const char* kind : {"saxpy", "XORWOW", "Philox", "CUB"})
    compare_run_time(engine, nvrtc, kind);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
