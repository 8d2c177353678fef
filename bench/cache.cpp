// From a source string to a loaded kernel with a warm disk cache, against CuPy's RawKernel.
#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <filesystem>
#include <fstream>

#include "measure.hpp"
#include "waiting.hpp"

namespace {

namespace fs = std::filesystem;

constexpr std::array kinds{"saxpy", "XORWOW", "Philox"};
constexpr int kernels_each = 9;

fs::path source_path(const fs::path& folder, const std::string& kind, int serial) {
  return folder / (kind + std::to_string(serial) + ".cu");
}

/// In a new process: the time of each file, as cupy_hits.py gives it.
void time_hits(const std::vector<std::string>& paths) {
  const cukiln::Engine engine;
  engine.synchronize();
  std::vector<cukiln::Kernel> kernels;
  for (const auto& path : paths) {
    const cukiln::Source source("k.cu", cukiln::Source::file(path).content());
    std::printf("%f\n",
                bench::milliseconds([&] { kernels.push_back(engine.kernel(source, "k")); }));
  }
  if (engine.cache_counts().disk_hits != paths.size()) throw std::runtime_error("a kernel missed");
}

/// The first kernel, then the median of the later ones of each kind; each a median over processes.
std::vector<double> summary(const std::vector<std::string>& command, int processes) {
  std::vector<std::vector<double>> columns(1 + kinds.size());
  for (int process = 0; process < processes; ++process) {
    const auto times = bench::numbers_from(command);
    columns[0].push_back(times[0]);
    for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
      const auto first = times.begin() + static_cast<int>(kind) * kernels_each;
      columns[1 + kind].push_back(bench::median({first, first + kernels_each}));
    }
  }
  std::vector<double> medians(columns.size());
  std::transform(columns.begin(), columns.end(), medians.begin(), bench::median);
  return medians;
}

/// Copies of one entry under other names, up to 10,000 files.
void crowd_cache() {
  const auto info = cukiln::cache_info();
  fs::path smallest;
  for (const auto& entry : fs::directory_iterator(info.directory)) {
    if (entry.path().has_extension() &&
        (smallest.empty() || entry.file_size() < file_size(smallest)))
      smallest = entry;
  }
  for (auto i = info.entries; i < 10'000; ++i) {
    std::array<char, 40> name{};
    std::snprintf(name.data(), name.size(), "%032zx.0", i * 0x9E3779B97F4A7C15);
    fs::copy_file(smallest, fs::path(info.directory) / name.data());
  }
}

void compare(const fs::path& folder) {
  std::vector<std::string> ours{"/proc/self/exe"};
  std::vector<std::string> cupy{"python3", CUPY_HITS};
  std::vector<cukiln::Job> jobs;
  for (const char* kind : kinds) {
    for (int serial = 1; serial <= kernels_each; ++serial) {
      jobs.push_back({{"k.cu", bench::kernel_source(kind, serial)}, {.kernels = {"k"}}});
      const auto path = source_path(folder, kind, serial);
      std::ofstream(path) << jobs.back().source.content();
      ours.push_back(path);
      cupy.push_back(path);
    }
  }
  cukiln::Engine().compile_all(jobs);
  bench::numbers_from(cupy);
  const auto peer = summary(cupy, 5);
  const auto sparse = summary(ours, 5);
  crowd_cache();
  const auto crowded = summary(ours, 5);
  std::printf("%-16s %9s %10s %7s %24s\n", "", "CuPy ms", "cukiln ms", "faster",
              "with 10,000 entries");
  for (std::size_t i = 0; i < peer.size(); ++i) {
    std::printf("%-5s %-10s %9.3f %10.3f %7.2f %16.3f %7.2f\n", i == 0 ? "first" : "later",
                kinds[i == 0 ? 0 : i - 1], peer[i], sparse[i], peer[i] / sparse[i], crowded[i],
                peer[i] / crowded[i]);
  }
}

}  // namespace

int main(int count, char** words) try {
  if (count > 1) {
    time_hits({words + 1, words + count});
    return 0;
  }
  const auto folder = fs::temp_directory_path() / ("cukiln-bench-" + std::to_string(getpid()));
  fs::create_directory(folder);
  setenv("CUKILN_CACHE_DIR", (folder / "cukiln").c_str(), 1);
  setenv("CUPY_CACHE_DIR", (folder / "cupy").c_str(), 1);
  setenv("CUDA_CACHE_DISABLE", "1", 1);
  compare(folder);
  fs::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
