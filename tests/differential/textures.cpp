#include <fmt/core.h>

#include <bit>
#include <random>

#include "differential/operands.hpp"

namespace test::differential {
namespace {

using cukiln::AddressMode;
using cukiln::Filter;
using cukiln::TextureOptions;

const cukiln::Source lookups{"lookups.cu", R"(
template <class Texel>
__global__ void look(cudaTextureObject_t t, int dimensions, const float* at, void* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = at[2 * i], y = at[2 * i + 1];
  static_cast<Texel*>(out)[i] = dimensions == 0   ? tex1Dfetch<Texel>(t, int(x))
                                : dimensions == 1 ? tex1D<Texel>(t, x) : tex2D<Texel>(t, x, y);
})"};

constexpr std::array mode_names{"clamp", "border", "wrap", "mirror"};

class TextureQuestions {
 public:
  TextureQuestions(const cukiln::Engine& engine, const Listener& listener)
      : engine_(engine),
        listener_(listener),
        module_(engine.module(lookups, {.kernels = {"look<float4>", "look<uint4>"}})) {}

  /// With each filter and address mode that the options allow.
  template <class T>
  void ask_all(std::string_view type, TextureOptions options) {
    const auto texels = draw_texels<T>(options, type == "edges");
    const bool yields_floats = std::is_same_v<T, float> || options.normalized_values;
    const auto name =
        fmt::format("texture of {} x {} x {} {}{}", options.width, options.height, options.channels,
                    options.normalized_values ? "normalized " : "", type);
    const auto kernel = module_.kernel(yields_floats ? "look<float4>" : "look<uint4>");
    if (options.height == 0) {
      const auto memory = engine_.upload(texels);
      ask(name + ", fetched", kernel, engine_.fetch_texture(memory, options), options, 0);
    }
    for (const auto filter : {Filter::point, Filter::linear}) {
      if (filter == Filter::linear && !yields_floats) continue;
      for (int mode = 0; mode < 6; ++mode) {
        options.filter = filter;
        options.normalized_coordinates = mode >= 2;
        options.address = static_cast<AddressMode>(mode >= 2 ? mode - 2 : mode);
        for (auto& value : options.border)
          value = yields_floats ? fraction() * 2.5F - 1.25F
                                : static_cast<float>(static_cast<T>(random_() % 256));
        ask(fmt::format("{}, {}, {}{}", name, filter == Filter::point ? "point" : "linear",
                        mode_names.at(static_cast<std::size_t>(options.address)),
                        mode >= 2 ? " from 0 to 1" : ""),
            kernel, engine_.texture(texels, options), options, options.height == 0 ? 1 : 2);
      }
    }
  }

 private:
  float fraction() { return static_cast<float>(random_() >> 40) * 0x1p-24F; }

  float edge_or_random_float() {
    return std::bit_cast<float>(
        static_cast<std::uint32_t>(operands(Kind::f32, 0)[random_() % thread_count]));
  }

  template <class T>
  std::vector<T> draw_texels(const TextureOptions& options, bool with_edges) {
    std::vector<T> texels(options.width * std::max<std::size_t>(options.height, 1) *
                          options.channels);
    for (auto& texel : texels) {
      if constexpr (std::is_same_v<T, float>) {
        texel = with_edges ? edge_or_random_float() : fraction() - 0.25F;
      } else {
        texel = static_cast<T>(operands(Kind::b32, 0)[random_() % thread_count]);
      }
    }
    return texels;
  }

  /// In and around the texture, often where a weight is about to change, and at times anywhere.
  float draw_coordinate(std::size_t size, bool normalized) {
    const auto choice = random_() % 8;
    if (choice == 0) return edge_or_random_float();
    const auto extent = static_cast<float>(size);
    float place = (choice < 3 ? fraction() * 4 - 1.5F : fraction()) * extent;
    if (choice % 2 == 1) place = std::floor(place * 512) / 512;
    if (choice == 7) place = std::floor(place * 2) / 2;
    return normalized ? place / extent : place;
  }

  void ask(std::string name, const cukiln::Kernel& kernel, const cukiln::Texture& texture,
           const TextureOptions& options, int dimensions) {
    constexpr std::size_t count = 1024;
    std::vector<float> at;
    while (at.size() < 2 * count) {
      at.push_back(draw_coordinate(at.size() % 2 == 0 ? options.width : options.height + 1,
                                   options.normalized_coordinates));
    }
    const auto out = engine_.zeros<std::uint32_t>(4 * count);
    kernel({.grid = count / 256, .block = 256}, texture, dimensions, engine_.upload(at), out);
    const auto words = out.download();
    listener_({std::move(name), {words.begin(), words.end()}, [&at](std::size_t index) {
                 return fmt::format("channel {} at ({}, {})", index % 4, at[index / 4 * 2],
                                    at[index / 4 * 2 + 1]);
               }});
  }

  const cukiln::Engine& engine_;
  const Listener& listener_;
  cukiln::Module module_;
  std::mt19937_64 random_{1};
};

}  // namespace

void ask_textures(const cukiln::Engine& engine, const Listener& listener) {
  TextureQuestions questions(engine, listener);
  for (auto options :
       std::initializer_list<TextureOptions>{{.width = 1, .channels = 4},
                                             {.width = 100, .channels = 2},
                                             {.width = 7, .height = 5, .channels = 4},
                                             {.width = 64, .height = 33}}) {
    questions.ask_all<float>("f32", options);
    questions.ask_all<float>("edges", options);
    questions.ask_all<std::uint32_t>("u32", options);
    questions.ask_all<std::int32_t>("s32", options);
    for (const bool normalized : {false, true}) {
      options.normalized_values = normalized;
      questions.ask_all<std::uint8_t>("u8", options);
      questions.ask_all<std::int8_t>("s8", options);
      questions.ask_all<std::uint16_t>("u16", options);
      questions.ask_all<std::int16_t>("s16", options);
    }
  }
  // The precision of a normalized coordinate depends on the size.
  for (const std::size_t width :
       {8191, 8193, 16'383, 16'385, 32'767, 32'769, 65'535, 65'537, 131'071})
    questions.ask_all<float>("f32", {.width = width});
  for (const auto& [width, height] :
       {std::pair<std::size_t, std::size_t>(101, 8193), {8193, 101}, {19, 40'001}, {70'001, 19}})
    questions.ask_all<float>("f32", {.width = width, .height = height});
}

}  // namespace test::differential
