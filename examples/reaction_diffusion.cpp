// Draws a simulation in the terminal, and keeps its state while its kernels are edited.
// Usage: reaction_diffusion [FRAMES [FILE]]. With 0 frames it runs until it is interrupted.
#include <cukiln/cukiln.hpp>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <span>
#include <string>
#include <thread>

#include "kernels.hpp"

namespace {

constexpr int width = 78;
constexpr int height = 36;
constexpr std::size_t cells = std::size_t{width} * height;
constexpr int steps_a_frame = 16;
constexpr auto frame_time = std::chrono::milliseconds(33);

/// What came of the last edit. The callback writes it on another thread.
class News {
 public:
  void hear(const cukiln::Reload& reload) {
    const std::lock_guard lock(mutex_);
    text_ = reload.image ? "The edit is in.\n" : cukiln::to_text(reload.diagnostics.front());
  }
  std::string text() {
    const std::lock_guard lock(mutex_);
    return text_;
  }

 private:
  std::mutex mutex_;
  std::string text_;
};

std::string color_code(int layer, unsigned color) {
  return "\033[" + std::to_string(layer) + ";2;" + std::to_string(color >> 16 & 255) + ";" +
         std::to_string(color >> 8 & 255) + ";" + std::to_string(color & 255) + "m";
}

/// A character is two cells: its upper half, and its background.
std::string picture_of(std::span<const unsigned> colors) {
  std::string picture = "\033[H";
  for (int y = 0; y < height; y += 2) {
    for (int x = 0; x < width; ++x) {
      picture += color_code(38, colors[y * width + x]);
      picture += color_code(48, colors[(y + 1) * width + x]) + "▀";
    }
    picture += "\033[0m\033[K\n";
  }
  return picture + "\033[J";
}

}  // namespace

int main(int count, char** words) try {
  const int frames = count > 1 ? std::atoi(words[1]) : 0;
  const auto source = count > 2 ? cukiln::Source::file(words[2]) : kernels::reaction_diffusion_cu();
  const char* chosen = std::getenv("CUKILN_DEVICE");
  News news;
  const cukiln::Engine engine(
      {.device = chosen != nullptr && *chosen != 0 ? chosen : "auto",
       .reload = {.enabled = true,
                  .manual = true,
                  .callback = [&news](const cukiln::Reload& reload) { news.hear(reload); }}});
  const auto module = engine.module(source);
  const auto step = module.kernel("step");
  const auto shade = module.kernel("shade");
  const auto steps_taken = module.variable<unsigned>("steps_taken");

  const auto field = engine.allocate<float>(2 * cells);
  const auto colors = engine.allocate<unsigned>(cells);
  module.kernel("seed")(cukiln::threads(width, height), field.as<std::byte>(), width, height);
  const auto before = engine.texture(field, {.width = width,
                                             .height = height,
                                             .channels = 2,
                                             .filter = cukiln::Filter::linear,
                                             .address = cukiln::AddressMode::wrap,
                                             .normalized_coordinates = true});

  for (int frame = 0; frames == 0 || frame < frames; ++frame) {
    const auto next_frame = std::chrono::steady_clock::now() + frame_time;
    for (int i = 0; i < steps_a_frame; ++i) {
      step(cukiln::threads(width, height), before, field.as<std::byte>(), width, height);
      before.copy_from_async(field);
    }
    shade(cukiln::threads(cells), field.as<std::byte>(), colors, cells);
    std::printf("%sStep %u on %s. Edit %s.\n%s", picture_of(colors.download()).c_str(),
                steps_taken.get(), engine.device().name.c_str(), source.name().c_str(),
                news.text().c_str());
    std::fflush(stdout);
    engine.apply_reloads();  // So no frame mixes old code with new.
    std::this_thread::sleep_until(next_frame);
  }
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
