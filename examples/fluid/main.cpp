// Draws smoke in the terminal. Each step is one Graph, which follows the edits of fluid.cu.
// Usage: fluid [FRAMES], where 0 is for ever; or fluid bench [STEPS].
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "fluid.hpp"
#include "kernels.hpp"

namespace {

using Clock = std::chrono::steady_clock;

void draw(const cukiln::Engine& engine, int frames) {
  constexpr std::string_view shades = " .:-=+*#%@";
  Fluid fluid(engine, kernels::fluid_cu());
  for (int frame = 0; frames == 0 || frame < frames; ++frame) {
    const auto next_frame = Clock::now() + std::chrono::milliseconds(33);
    fluid.step_as_graph();
    std::string picture = "\033[H";
    for (int cell = 0; const float smoke : fluid.smoke()) {
      picture += shades[static_cast<std::size_t>(smoke > 0 ? std::min(10 * smoke, 9.0F) : 0)];
      if (++cell % Fluid::width == 0) picture += '\n';
    }
    std::printf("%sStep %u on %s. Edit examples/fluid/fluid.cu.\n", picture.c_str(),
                fluid.steps_taken(), engine.device().name.c_str());
    std::fflush(stdout);
    std::this_thread::sleep_until(next_frame);
  }
}

template <class Step>
double microseconds_each(const cukiln::Engine& engine, int steps, const Step& step) {
  const auto start = Clock::now();
  for (int i = 0; i < steps; ++i) step();
  engine.synchronize();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count() / steps;
}

/// Runs the same simulation both ways, and edits it half way. Returns whether they agree.
bool compare(const cukiln::Engine& engine, int steps) {
  const auto source = kernels::fluid_cu();
  auto edited = source.content();
  edited.insert(edited.find("buoyancy * smoke"), "3 * ");
  Fluid by_launches(engine, source);
  Fluid as_graph(engine, source);
  Fluid unedited(engine, source);
  for (const bool is_edited : {false, true}) {
    if (is_edited) {
      for (const auto* fluid : {&by_launches, &as_graph}) fluid->module().reload(edited).get();
    }
    by_launches.step_by_launches();
    const double first = microseconds_each(engine, 1, [&] { as_graph.step_as_graph(); });
    const double plain = microseconds_each(engine, steps, [&] { by_launches.step_by_launches(); });
    const double graph = microseconds_each(engine, steps, [&] { as_graph.step_as_graph(); });
    std::printf("%s: launches %.1f us a step, graph %.1f us, %.2fx; its first step %.0f us\n",
                is_edited ? "after an edit" : engine.device().name.c_str(), plain, graph,
                plain / graph, first);
    for (int i = 0; i <= steps; ++i) unedited.step_as_graph();
  }
  const bool agrees =
      as_graph.smoke() == by_launches.smoke() && as_graph.smoke() != unedited.smoke();
  std::printf("%u steps; the graph %s\n", as_graph.steps_taken(),
              agrees ? "followed the edit, bit for bit" : "went astray");
  return agrees;
}

}  // namespace

int main(int count, char** words) try {
  const char* chosen = std::getenv("CUKILN_DEVICE");
  const cukiln::Engine engine({.device = chosen != nullptr && *chosen != 0 ? chosen : "auto",
                               .log = {.level = cukiln::LogLevel::warning},
                               .reload = {.enabled = true}});
  if (count > 1 && std::string(words[1]) == "bench")
    return compare(engine, count > 2 ? std::max(std::atoi(words[2]), 1) : 2000) ? 0 : 1;
  draw(engine, count > 1 ? std::atoi(words[1]) : 0);
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
