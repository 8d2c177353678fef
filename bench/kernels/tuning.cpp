// Tunes the shipped scan and multiply, to show what tuning costs and how far the defaults are from
// its winner.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "../measure.hpp"
#include "bench.hpp"

namespace bench {
namespace {

void report_tuning(const Gpu& gpu, const cukiln::Source& source, const std::string& kernel,
                   cukiln::TuneOptions options, const std::string& shipped) {
  const auto folder =
      std::filesystem::temp_directory_path() / ("cukiln-tuning-" + std::to_string(getpid()));
  options.file = folder / "tuning.json";
  options.budget_seconds = 0;
  const auto start = [&](cukiln::Tuning& tuning) {
    return milliseconds([&] {
      const cukiln::Engine engine({.device = "0", .cache = {.directory = folder}});
      tuning = cukiln::tune(engine, source, kernel, options);
    });
  };
  cukiln::Tuning first;
  cukiln::Tuning next;
  const double cold = start(first);
  const double warm = start(next);
  std::filesystem::remove_all(folder);
  const auto own =
      std::find_if(first.ranking.begin(), first.ranking.end(),
                   [&](const cukiln::Trial& trial) { return to_text(trial.candidate) == shipped; });
  require(next.from_file && own != first.ranking.end(), "the tuning");
  const double best = first.ranking[0].microseconds;
  std::printf(
      "tuning %s on %s: %zu candidates in %.1f s, %zu rejected; the next start %.1f ms\n"
      "  best %s; the default takes %.3fx its time, and the slowest %.2fx\n",
      kernel.c_str(), gpu.engine.device().name.c_str(), options.candidates.size(), cold / 1e3,
      first.rejected.size(), warm, to_text(first.best).c_str(), own->microseconds / best,
      first.ranking.back().microseconds / best);
}

}  // namespace

void measure_tuning(const Gpu& gpu) {
  using cukiln::Candidate;
  constexpr std::size_t count = Gpu::count / 4;
  const auto input = gpu.input.subview(0, 2 * count).as<unsigned>();
  const auto output = gpu.output.subview(0, 2 * count).as<unsigned>();
  output.zero();
  const auto workspace = gpu.engine.zeros<unsigned long long>(1 << 18);
  report_tuning(
      gpu, source_at("kernel_sources/scan.cu"), "scan<unsigned, false, WARPS, ROWS, BLOCKS>",
      {.candidates = cukiln::combinations(
           {{"WARPS", {2, 4, 8, 16}}, {"ROWS", {4, 8, 16, 24, 32}}, {"BLOCKS", {1, 2, 3, 4, 5, 6}}},
           [](const Candidate& c) {  // The blocks fill most of the registers.
             const auto registers = c["BLOCKS"] * c["WARPS"] * 32 * (4 * c["ROWS"] + 24);
             return registers > 40'000 && registers <= 65'536;
           }),
       .launch =
           [](const Candidate& c) {
             return cukiln::Launch{.threads = (count + 4 * c["ROWS"] - 1) / (4 * c["ROWS"]),
                                   .block = 32 * c["WARPS"]};
           },
       .arguments = {input, output.subview(0, count), count, workspace},
       .scratch = {3}},
      "WARPS=4 ROWS=24 BLOCKS=3");
  report_tuning(
      gpu, source_at("kernel_sources/multiply.cu"), "multiply<32, LANES, THREADS, BLOCKS>",
      {.candidates = cukiln::combinations(
           {{"LANES", {1, 2, 4, 8}}, {"THREADS", {64, 128}}, {"BLOCKS", {3, 5, 6, 8}}}),
       .launch =
           [](const Candidate& c) {
             return cukiln::Launch{.threads = count / 32 * c["LANES"], .block = c["THREADS"]};
           },
       .arguments = {input, input.subview(count, count), output, count / 32}},
      "LANES=2 THREADS=128 BLOCKS=5");
}

}  // namespace bench
