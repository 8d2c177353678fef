// The wait for a heavy kernel in a new process whose headers have been seen before, against NVRTC
// alone. No image is cached. The optional argument is the include directory of CUTLASS.
#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <filesystem>
#include <thread>

#include "measure.hpp"
#include "raw_nvrtc.hpp"
#include "waiting.hpp"

namespace {

constexpr auto target = "sm_90a";

/// A variant's number is the macro VARIANT.
std::string variant_source(const std::string& kind, int serial) {
  auto text = bench::kernel_source(kind, serial);
  return text.replace(text.find("1e-6f"), 0, "VARIANT * ");
}

void compile_alone(const std::string& text, int count) {
  const bench::RawNvrtc nvrtc;
  std::vector<std::jthread> threads;
  const int thread_count = std::min<int>(count, std::thread::hardware_concurrency());
  threads.reserve(thread_count);
  for (int first = 0; first < thread_count; ++first) {
    threads.emplace_back([&, first] {
      for (int i = first; i < count; i += thread_count)
        nvrtc.compile("#define VARIANT " + std::to_string(i + 1) + "\n" + text, target);
    });
  }
}

void compile_with_cukiln(const std::string& text, int count,
                         std::optional<cukiln::Compiler>& compiler) {
  std::vector<cukiln::Job> jobs;
  for (int i = 1; i <= count; ++i) {
    jobs.push_back({{"k.cu", text}, {.defines = {{"VARIANT", i}}}});
    if (const char* more = std::getenv("BENCH_INCLUDE")) {
      jobs.back().options.include_dirs = {more};
      jobs.back().options.nvrtc_options = {"-default-device"};
    }
  }
  compiler.emplace().compile_all(jobs, target);
}

void compare(const std::string& kind, int count, int rounds, bool is_seen) {
  static int serial = 0;
  const auto time = [&](const char* side) {
    return bench::numbers_from(
        {"/proc/self/exe", side, kind, std::to_string(count), std::to_string(++serial)})[0];
  };
  // The headers are precompiled in the background, which must not disturb the next measurement.
  const auto time_first = [&] {
    cukiln::clear_cache();
    const double first = time("ours");
    for (int step = 0; kind != "saxpy" && step < 100; ++step) {
      if (cukiln::cache_info().headers >= (kind.ends_with("struct") ? 2 : 1)) break;
      std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(first / 10));
    }
    return first;
  };
  if (is_seen) time_first();
  std::vector<double> raw;
  std::vector<double> ours;
  for (int round = 0; round < rounds; ++round) {
    raw.push_back(time("raw"));
    ours.push_back(is_seen ? time("ours") : time_first());
  }
  std::printf("%3d x %-12s %-16s %10.1f %10.1f %8.2f\n", count, kind.c_str(),
              is_seen ? "headers seen" : "empty cache", bench::median(raw), bench::median(ours),
              bench::median(raw) / bench::median(ours));
  std::fflush(stdout);
}

}  // namespace

int main(int count, char** words) try {
  if (count == 5) {
    const auto text = variant_source(words[2], std::atoi(words[4]));
    const int variants = std::atoi(words[3]);
    std::optional<cukiln::Compiler> compiler;
    std::printf("%f\n", bench::milliseconds([&] {
                  words[1] == std::string("raw") ? compile_alone(text, variants)
                                                 : compile_with_cukiln(text, variants, compiler);
                }));
    return 0;
  }
  std::string directory = std::filesystem::temp_directory_path() / "cukiln-bench-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) throw std::runtime_error("cannot make a folder");
  setenv("CUKILN_CACHE_DIR", directory.c_str(), 1);
  bench::RawNvrtc::find();
  std::printf("%-35s %10s %10s %8s\n", "", "NVRTC ms", "cukiln ms", "faster");
  compare("saxpy", 1, 31, false);
  compare("CUB", 1, 5, false);
  for (const char* kind : {"CUB", "CUB+struct", "XORWOW"}) compare(kind, 1, 7, true);
  compare("CUB", 32, 1, true);
  if (count == 2) {
    setenv("BENCH_INCLUDE", words[1], 1);
    compare("CuTe", 1, 7, true);
  }
  std::filesystem::remove_all(directory);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
