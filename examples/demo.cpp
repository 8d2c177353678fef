// Compiles a cuRAND kernel for the GPU that is found, runs it, and shows two diagnostics.
#include <cukiln/cukiln.hpp>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <optional>
#include <string>

#include "demo_sources.hpp"

namespace {

using Clock = std::chrono::steady_clock;

void print_time(const std::string& stage, double milliseconds) {
  std::printf("  %-9s%9.2f ms\n", stage.c_str(), milliseconds);
}

void print_time_since(const std::string& stage, Clock::time_point start) {
  print_time(stage, std::chrono::duration<double, std::milli>(Clock::now() - start).count());
}

/// Compiles for the GPU or, without one, for sm_90.
cukiln::Image compile(const std::optional<cukiln::Engine>& engine, const cukiln::Source& source) {
  return engine ? engine->compile(source) : cukiln::Compiler().compile(source, "sm_90");
}

void estimate_pi(const cukiln::Engine& engine, const cukiln::Image& image) {
  constexpr int threads = 1 << 18;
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

void show_refusal(const std::optional<cukiln::Engine>& engine, const char* title,
                  const std::string& target, const char* parameters) {
  const auto ptx = ".version 8.0\n.target " + target +
                   "\n.address_size 64\n.visible .entry clear(" + parameters + ")\n{\n  ret;\n}\n";
  try {
    compile(engine, {"clear.ptx", ptx});
  } catch (const cukiln::Error& error) {
    std::printf("\n%s:\n%s", title, error.what());
  }
}

}  // namespace

int main() try {
  std::optional<cukiln::Engine> engine;
  const auto start = Clock::now();
  try {
    engine.emplace();
    std::printf("Device: %s (%s)\n", engine->device().name.c_str(),
                engine->device().architecture.c_str());
    print_time_since("context", start);
  } catch (const cukiln::Error& error) {
    std::printf("There is no GPU to run on, so this only compiles.\n%s\n", error.what());
  }

  const auto image =
      compile(engine, {"monte_carlo_pi.cu", std::string(demo_sources::monte_carlo_pi_cu)});
  for (const auto& [stage, milliseconds] : image.times()) print_time(stage, milliseconds);
  std::printf("  (monte_carlo_pi.cu with cuRAND, for %s)\n", image.target().c_str());
  if (engine) estimate_pi(*engine, image);

  show_refusal(engine, "What invalid PTX looks like", "sm_75", ".param .u64 out,");
  show_refusal(engine, "What an architecture mismatch looks like",
               image.target() == "sm_100a" ? "sm_90a" : "sm_100a", ".param .u64 out");
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
