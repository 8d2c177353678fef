// The time from a save until the new code has run, against one compile of the same kernel.
// The unrolled kernel is reloaded with the quick tier.
#include <cukiln/cukiln.hpp>
#include <filesystem>
#include <fstream>
#include <semaphore>
#include <thread>

#include "measure.hpp"
#include "raw_nvrtc.hpp"
#include "waiting.hpp"

namespace {

constexpr int edit_rounds = 11;

/// The benchmark's kernel, and one that tells which edit is running.
std::string edited_source(const std::string& kind, int serial) {
  return bench::kernel_source(kind, serial) +
         "\n__global__ void serial(int* out) { *out = " + std::to_string(serial) + "; }\n";
}

void time_saves(const std::string& kind, const std::filesystem::path& directory) {
  const bool is_quick = kind == "unrolled";
  std::counting_semaphore<> full_builds(0);
  const auto count = [&](const cukiln::Reload& reload) {
    if (!reload.quick) full_builds.release();
  };
  const cukiln::Engine engine({.cache = {.directory = directory / "cache"},
                               .reload = {.enabled = true, .callback = count, .quick = is_quick}});
  const auto path = directory / (kind + ".cu");
  int serial = 1;
  std::ofstream(path) << edited_source(kind, serial);
  const auto first = bench::milliseconds([&] { engine.compile(cukiln::Source::file(path)); });
  const auto module = engine.module(cukiln::Source::file(path));
  const auto kernel = module.kernel("k");
  const auto tell_serial = module.kernel("serial");
  const auto data = engine.zeros<float>(512);
  const auto out = engine.zeros<int>(1);
  const bench::RawNvrtc nvrtc;
  // A person takes longer to make an edit, and meanwhile the headers are precompiled.
  std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(500 + 3 * first));

  std::vector<double> saves;
  std::vector<double> compiles;
  std::vector<double> raw;
  for (int round = 0; round < (is_quick ? 3 : edit_rounds); ++round) {
    const auto text = edited_source(kind, ++serial);
    saves.push_back(bench::milliseconds([&] {
      std::ofstream(path) << text;
      do {
        std::this_thread::sleep_for(std::chrono::microseconds(100));
        tell_serial(cukiln::threads(1), out);
      } while (out.download()[0] != serial);
      kernel({.grid = 1, .block = 256}, data, 256);
      engine.synchronize();
    }));
    full_builds.acquire();
    const cukiln::Source next(path, edited_source(kind, ++serial));
    compiles.push_back(bench::milliseconds([&] { engine.compile(next); }));
    if (round < 3)
      raw.push_back(bench::milliseconds([&] { nvrtc.compile(text, module.image().target()); }));
  }
  const double save = bench::median(saves);
  std::printf("%-8s %10.1f %10.1f %10.1f %10.1f %10.1f %10.3f\n", kind.c_str(), save,
              *std::max_element(saves.begin(), saves.end()), bench::median(compiles),
              save - bench::median(compiles), bench::median(raw), save / bench::median(raw));
}

}  // namespace

int main() try {
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  bench::RawNvrtc::find();
  std::string directory = std::filesystem::temp_directory_path() / "cukiln-bench-XXXXXX";
  if (mkdtemp(directory.data()) == nullptr) throw std::runtime_error("cannot make a folder");
  std::printf("%-8s %10s %10s %10s %10s %10s %10s\n", "ms", "save", "slowest", "compile", "beyond",
              "NVRTC", "of NVRTC");
  for (const char* kind : {"saxpy", "XORWOW", "Philox", "unrolled"}) time_saves(kind, directory);
  std::filesystem::remove_all(directory);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
