// Compiles a cuRAND kernel for the device that is found, runs it, and shows two diagnostics.
#include <cukiln/cukiln.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <string>

#include "kernels.hpp"

namespace {

using Clock = std::chrono::steady_clock;

void print_time(const std::string& stage, double milliseconds) {
  std::printf("  %-9s%9.2f ms\n", stage.c_str(), milliseconds);
}

void print_time_since(const std::string& stage, Clock::time_point start) {
  print_time(stage, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

void estimate_pi(const cukiln::Engine& engine, const cukiln::Image& image) {
  const int threads = engine.device().emulated ? 1 << 12 : 1 << 18;
  constexpr int points_each = 1 << 10;
  auto start = Clock::now();
  const auto count_hits = engine.load(image).kernel("count_hits");
  print_time_since("load", start);

  const auto hits = engine.zeros<unsigned long long>(1);
  start = Clock::now();
  count_hits(cukiln::threads(threads), 2026, threads, points_each, hits);
  const double points = 1.0 * threads * points_each;
  const double share = static_cast<double>(hits.download()[0]) / points;
  print_time_since("run", start);

  std::printf("\npi = %.6f +/- %.6f from %.0f points (off by %.6f)\n", 4 * share,
              4 * std::sqrt(share * (1 - share) / points), points,
              std::abs(4 * share - std::numbers::pi));
}

void show_refusal(const cukiln::Engine& engine, const char* title, const std::string& target,
                  const char* parameters) {
  const auto ptx = ".version 8.0\n.target " + target +
                   "\n.address_size 64\n.visible .entry clear(" + parameters + ")\n{\n  ret;\n}\n";
  try {
    engine.compile({"clear.ptx", ptx});
  } catch (const cukiln::Error& error) {
    std::printf("\n%s:\n%s", title, error.what());
  }
}

}  // namespace

int main() try {
  const auto start = Clock::now();
  const char* chosen = std::getenv("CUKILN_DEVICE");
  const cukiln::Engine engine({.device = chosen != nullptr && *chosen != 0 ? chosen : "auto"});
  const auto& device = engine.device();
  std::printf("Device: %s (%s)\n", device.name.c_str(), device.architecture.c_str());
  if (device.emulated) std::puts("This run emulates: the same PTX executes on the CPU.");
  print_time_since("context", start);

  const auto asked = Clock::now();
  const auto image = engine.compile(kernels::monte_carlo_pi_cu());
  if (image.cache() == cukiln::CacheUse::hit) {
    print_time_since("cache", asked);
  } else {
    for (const auto& [stage, milliseconds] : image.times()) print_time(stage, milliseconds);
  }
  std::printf("  (monte_carlo_pi.cu with cuRAND, for %s)\n", image.target().c_str());
  estimate_pi(engine, image);

  show_refusal(engine, "What invalid PTX looks like", "sm_50", ".param .u64 out,");
  show_refusal(engine, "What an architecture mismatch looks like",
               image.target() == "sm_100a" ? "sm_90a" : "sm_100a", ".param .u64 out");
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
