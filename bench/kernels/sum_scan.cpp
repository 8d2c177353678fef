#include <algorithm>
#include <cmath>
#include <cstdio>

#include "../measure.hpp"
#include "bench.hpp"
#include "peers.hpp"

namespace bench {
namespace {

bool is_near(float a, float b) {
  return std::abs(a / b - 1) < 1e-3;
}

template <class T>
void report_scan_of(const Gpu& gpu, const char* name) {
  const cukiln::Scan<T> scan(gpu.engine);
  const auto input = gpu.input.subview(0, Gpu::count).as<T>();
  const auto output = gpu.output.subview(0, Gpu::count).as<T>();
  const double time = gpu.time({[&] { scan.inclusive(input, output); }}, 4)[0];
  std::printf("  inclusive, the same bytes as %s: %.2f of a copy's bandwidth\n", name,
              gpu.of_copy(8.0 * Gpu::count, time));
}

}  // namespace

void measure_sum(const Gpu& gpu) {
  const cukiln::Sum<float> sum(gpu.engine);
  const auto workspace = gpu.engine.allocate<char>(peers::cub_workspace_bytes(Gpu::count));
  const auto results = gpu.engine.zeros<float>(2);
  for (const auto& [power, start] : {std::pair{28, 0}, {28, 1}, {20, 0}}) {
    const auto values = gpu.input.subview(start, std::size_t{1} << power);
    const std::vector<std::function<void()>> works{
        [&] {
          peers::cub_sum(workspace.data(), workspace.size(), values.data(), results.data(),
                         static_cast<int>(values.size()));
        },
        [&] { sum(values, results.subview(1, 1)); }};
    const auto times = gpu.time(works, power == 20 ? 200 : 4);
    require(is_near(results.download()[0], results.download()[1]), "the sum");
    std::printf("sum of 2^%d%s: CUB %.1f us, cukiln %.1f us, %.3fx; %.2f of a copy's bandwidth\n",
                power, start > 0 ? ", unaligned" : "", times[0], times[1], times[0] / times[1],
                gpu.of_copy(4.0 * values.size(), times[1]));
    if (power != 20) continue;
    std::array<std::vector<double>, 2> waits;
    for (int call = 0; call < 2000; ++call)
      waits[call % 2].push_back(1000 *
                                milliseconds([&] { works[call % 2](), gpu.engine.synchronize(); }));
    std::printf("  one call and a wait: CUB %.1f us, cukiln %.1f us, %.3fx\n", median(waits[0]),
                median(waits[1]), median(waits[0]) / median(waits[1]));
  }
}

void measure_scan(const Gpu& gpu) {
  const cukiln::Scan<float> scan(gpu.engine);
  const auto workspace = gpu.engine.allocate<char>(
      std::max(peers::cub_workspace_bytes(Gpu::count), std::size_t{1} << 21));
  const auto last_of = [](const cukiln::View<float>& view) {
    return view.subview(view.size() - 1, 1).download()[0];
  };
  double specialized = 0;
  for (const auto& [power, start] : {std::pair{20, 0}, {24, 0}, {28, 1}, {28, 0}}) {
    const auto input = gpu.input.subview(start, std::size_t{1} << power);
    const auto output = gpu.output.subview(start, input.size());
    const auto by_cub = [&] {
      peers::cub_exclusive_scan(workspace.data(), workspace.size(), input.data(), output.data(),
                                static_cast<int>(input.size()));
    };
    const auto times =
        gpu.time({by_cub, [&] { scan.exclusive(input, output); }}, power < 28 ? 100 : 4);
    const float total = last_of(output);
    by_cub();
    require(is_near(total, last_of(output)), "the scan");
    specialized = times[1];
    std::printf("scan of 2^%d%s: CUB %.1f us, cukiln %.1f us, %.3fx; %.2f of a copy's bandwidth\n",
                power, start > 0 ? ", unaligned" : "", times[0], times[1], times[0] / times[1],
                gpu.of_copy(8.0 * input.size(), times[1]));
  }

  const auto scan_any = gpu.engine.kernel(source_at("bench/kernels/run_time_sizes.cu"), "scan_any");
  const auto output = gpu.output.subview(0, Gpu::count);
  const float total = last_of(output);
  double best = HUGE_VAL;
  for (const auto& tile : {std::pair{4, 32}, {8, 8}, {16, 4}, {8, 4}, {16, 2}}) {
    const auto work = [&] {
      workspace.subview(0, std::size_t{1} << 20).zero_async();
      scan_any({.grid = Gpu::count / (128 * tile.first * tile.second), .block = 32 * tile.first},
               tile.second, gpu.input, output, Gpu::count, workspace.as<std::byte>());
    };
    output.zero();
    best = std::min(best, gpu.time({work}, 1)[0]);
    require(is_near(total, last_of(output)), "the scan with run-time sizes");
  }
  std::printf("  with run-time sizes: %.1f us, %.2fx the time\n", best, best / specialized);
  report_scan_of<double>(gpu, "double");
  report_scan_of<int>(gpu, "int");
  report_scan_of<long long>(gpu, "long long");
}

}  // namespace bench
