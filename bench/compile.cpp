// The wait for a compile, and the speed of its code, against NVRTC alone. Every cache is off.
#include <dlfcn.h>

#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <thread>

#include "measure.hpp"
#include "waiting.hpp"

namespace {

using bench::kernel_source;
using bench::median;
using bench::milliseconds;

constexpr auto target = "sm_90a";

/// The toolkit that cukiln uses, with nothing in between. `main` names it in the environment.
class RawNvrtc {
 public:
  std::string compile(const std::string& text, const std::string& architecture = target) const {
    std::vector<std::string> words{"-arch=" + architecture, "--no-cache"};
    std::istringstream directories(std::getenv("BENCH_HEADERS"));
    for (std::string directory; std::getline(directories >> std::ws, directory, ',');)
      words.push_back("-I" + directory);
    std::vector<const char*> options(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) options[i] = words[i].c_str();
    void* program = nullptr;
    call("nvrtcCreateProgram", &program, text.c_str(), "k.cu", 0, nullptr, nullptr);
    call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
    std::size_t size = 0;
    call("nvrtcGetCUBINSize", program, &size);
    std::string cubin(size, '\0');
    call("nvrtcGetCUBIN", program, cubin.data());
    call("nvrtcDestroyProgram", &program);
    return cubin;
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...) != 0)
      throw std::runtime_error(std::string(name) + " failed");
  }

  void* library_ = dlopen(std::getenv("BENCH_NVRTC"), RTLD_LAZY);
};

/// In a new process. Both sides pay for loading NVRTC; the second number is without that.
void time_cold(const std::string& side, const std::string& kind, int count) {
  if (side == "raw") {
    std::optional<RawNvrtc> nvrtc;
    const double loading = milliseconds([&] { nvrtc.emplace(); });
    const double compiling = milliseconds([&] {
      if (count == 1) return static_cast<void>(nvrtc->compile(kernel_source(kind, 1)));
      std::vector<std::jthread> threads(count);
      for (int i = 0; i < count; ++i)
        threads[i] = std::jthread([&, i] { nvrtc->compile(kernel_source(kind, i + 1)); });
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
    raw.push_back(milliseconds([&] { nvrtc.compile(kernel_source(kind, serial)); }));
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
  for (const auto& [topic, text] : cukiln::doctor().facts) {
    const auto paths = text.substr(text.find(' ') + 1);
    if (topic == "NVRTC") setenv("BENCH_NVRTC", paths.c_str(), 1);
    if (topic == "headers") setenv("BENCH_HEADERS", paths.c_str(), 1);
  }
  std::printf("%-52s %10s %10s %8s %8s\n", "", "NVRTC ms", "cukiln ms", "faster", "time");
  compare_cold("saxpy", 1, 31);
  compare_cold("XORWOW", 1, 5);
  compare_cold("Philox", 1, 5);
  compare_cold("CUB", 1, 3);
  compare_cold("XORWOW", 16, 1);
  const RawNvrtc nvrtc;
  for (const char* kind : {"XORWOW", "Philox", "CUB"}) compare_edits(nvrtc, kind);
  const cukiln::Engine engine;
  for (const char* kind : {"saxpy", "XORWOW", "Philox", "CUB"})
    compare_run_time(engine, nvrtc, kind);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
