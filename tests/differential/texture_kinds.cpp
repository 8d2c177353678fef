// Textures that are 3D, layered, mipmapped, pitched or of halves; gathers; and surfaces.
#include <fmt/core.h>

#include <cmath>
#include <random>

#include "differential/matrix_operands.hpp"

namespace test::differential {
namespace {

using cukiln::AddressMode;
using cukiln::Filter;
using cukiln::TextureOptions;

constexpr std::size_t lookup_count = 1024;

/// `lookup` is an expression in the texture t, the coordinates x, y and z, a layer and a level.
std::string lookup_kernel(std::string_view lookup) {
  return fmt::format(R"(__global__ void k(unsigned long long t, const float* at, void* out) {{
  const int i = blockIdx.x * blockDim.x + threadIdx.x, layer = at[4 * i + 2];
  const float x = at[4 * i], y = at[4 * i + 1], z = at[4 * i + 2], level = at[4 * i + 3];
  auto value = {};
  static_cast<decltype(value)*>(out)[i] = value;
}})",
                     lookup);
}

std::size_t texels_in(const TextureOptions& options) {
  std::size_t count = 0;
  for (int level = 0; level < options.levels; ++level) {
    const auto halved = [level](std::size_t size) {
      return std::max<std::size_t>(size >> level, 1);
    };
    count += halved(options.width) * halved(options.height) *
             std::max(options.layers, halved(options.depth));
  }
  return count * options.channels;
}

class KindQuestions {
 public:
  KindQuestions(const cukiln::Engine& engine, const Listener& listener)
      : engine_(engine), listener_(listener) {}

  /// `lookup` has {} for the type of the result.
  void ask_types(const std::string& kind, const std::string& lookup, TextureOptions options) {
    ask_modes<float>(kind + " of f32", lookup, options, draw<float>("f32", options, 2));
    ask_modes<float>(kind + " of any f32", lookup, options,
                     draw<float>("f32", options, trial_count));
    ask_modes<float16>(kind + " of f16", lookup, options, draw<float16>("f16", options, 2));
    ask_modes<float16>(kind + " of any f16", lookup, options,
                       draw<float16>("f16", options, trial_count));
    ask_modes<std::int16_t>(kind + " of s16", lookup, options,
                            draw<std::int16_t>("u8", options, 1));
    options.normalized_values = true;
    ask_modes<std::uint8_t>(kind + " of normalized u8", lookup, options,
                            draw<std::uint8_t>("u8", options, 1));
    ask_modes<std::int16_t>(kind + " of normalized s16", lookup, options,
                            draw<std::int16_t>("u8", options, 1));
    ask_modes<std::int8_t>(kind + " of normalized s8", lookup, options,
                           draw<std::int8_t>("u8", options, 1));
    ask_modes<std::uint16_t>(kind + " of normalized u16", lookup, options,
                             draw<std::uint16_t>("u8", options, 1));
  }

  void ask_floats(const std::string& kind, const std::string& lookup,
                  const TextureOptions& options) {
    ask_modes<float>(
        fmt::format("{} of {} x {} x {}", kind, options.width, options.height, options.depth),
        lookup, options, draw<float>("f32", options, 2));
  }

  void ask_surface(const std::string& kind, const std::string& coordinates,
                   TextureOptions options) {
    options.writable = true;
    options.channels = 2;
    const auto texels = draw<std::uint32_t>("u8", options, 1);
    for (const std::string mode : {"Clamp", "Zero"}) {
      const auto texture = engine_.texture(texels, options);
      const auto at = fmt::format("t, int(floorf(x)) * 8{}, cudaBoundaryMode{}", coordinates, mode);
      ask(fmt::format("surf{}read, {}", kind, mode), fmt::format("surf{}read<uint2>({})", kind, at),
          texture.surface(), options);
      ask("", fmt::format("i % 16 != 0 ? 0 : (surf{}write(make_uint2(7, 9), {}), 0)", kind, at),
          texture.surface(), options);
      auto after = texels;
      texture.download(after);
      listener_({fmt::format("surf{}write, {}", kind, mode),
                 {after.begin(), after.end()},
                 [](std::size_t index) { return fmt::format("element {}", index); }});
    }
  }

 private:
  /// From the first `ways` in which the operands of products are drawn.
  template <class T>
  std::vector<T> draw(std::string_view type, const TextureOptions& options, std::size_t ways) {
    const auto words = matrix_registers(type, Role::sum, 512);
    std::vector<T> texels(texels_in(options));
    for (auto& texel : texels) std::memcpy(&texel, &words[random_() % (512 * ways)], sizeof(T));
    return texels;
  }

  template <class T>
  void ask_modes(const std::string& name, const std::string& lookup, TextureOptions options,
                 const std::vector<T>& texels) {
    const bool yields_floats = !std::is_integral_v<T> || options.normalized_values;
    const auto expression = fmt::format(fmt::runtime(lookup), yields_floats ? "float4" : "int4");
    for (int filters = 0; filters < (!yields_floats ? 1 : options.levels > 1 ? 4 : 2); ++filters) {
      for (int mode = options.levels > 1 ? 2 : 0; mode < 6; ++mode) {
        options.filter = static_cast<Filter>(filters % 2);
        options.level_filter = static_cast<Filter>(filters / 2);
        options.normalized_coordinates = mode >= 2;
        options.address = static_cast<AddressMode>(mode >= 2 ? mode - 2 : mode);
        for (auto& value : options.border) value = yields_floats ? fraction() * 2.5F - 1.25F : 77;
        const auto whole_name = fmt::format("{}, filters {}, mode {}", name, filters, mode);
        if (!name.starts_with("pitched")) {
          ask(whole_name, expression, engine_.texture(texels, options), options);
          continue;
        }
        const auto rows =
            engine_.allocate_pitched<T>(options.width * options.channels, options.height);
        rows.upload(texels);
        ask(whole_name, expression, engine_.pitched_texture(rows, options), options);
      }
    }
  }

  float fraction() { return static_cast<float>(random_() >> 40) * 0x1p-24F; }

  /// In and around the range, and often where a weight is about to change.
  float draw_place(std::size_t size) {
    constexpr std::array far{NAN, INFINITY, -INFINITY, 65'537.0F, -1e-9F, 3e9F};
    if (random_() % 64 == 0) return far.at(random_() % far.size());
    const auto choice = random_() % 8;
    const float place =
        (choice < 2 ? fraction() * 4 - 1.5F : fraction()) * static_cast<float>(size);
    return choice == 7       ? std::floor(place * 2) / 2
           : choice % 2 == 1 ? std::floor(place * 512) / 512
                             : place;
  }

  /// Without a name, nothing is told.
  template <class Image>
  void ask(const std::string& name, const std::string& lookup, const Image& image,
           const TextureOptions& options) {
    const std::array<std::size_t, 4> sizes{options.width, options.height,
                                           std::max(options.depth, options.layers),
                                           static_cast<std::size_t>(options.levels)};
    std::vector<float> at(4 * lookup_count);
    for (std::size_t i = 0; i < at.size(); ++i) {
      const auto size = std::max<std::size_t>(sizes.at(i % 4), 1);
      const bool is_normalized =
          options.normalized_coordinates && i % 4 < (options.depth > 0 ? 3 : 2);
      at[i] = draw_place(size) / static_cast<float>(is_normalized ? size : 1);
    }
    const auto out = engine_.zeros<std::uint32_t>(4 * lookup_count);
    engine_.kernel({"lookup.cu", lookup_kernel(lookup)}, "k")(
        {.grid = lookup_count / 256, .block = 256}, image, engine_.upload(at), out);
    const auto words = out.download();
    if (name.empty()) return;
    listener_({name, {words.begin(), words.end()}, [&at](std::size_t index) {
                 const auto* place = &at[index / 4 * 4];
                 return fmt::format("channel {} at ({}, {}, {}), level {}", index % 4, place[0],
                                    place[1], place[2], place[3]);
               }});
  }

  const cukiln::Engine& engine_;
  const Listener& listener_;
  std::mt19937_64 random_{2};
};

}  // namespace

std::vector<Ask> texture_kind_questions() {
  struct Row {
    const char* kind;
    const char* code;
    TextureOptions options;
    int channels = 4;
  };
  std::vector<Ask> questions;
  for (const auto& row : std::initializer_list<Row>{
           {"line", "tex1D<{}>(t, x)", {.width = 21}},
           {"plane", "tex2D<{}>(t, x, y)", {.width = 7, .height = 5}},
           {"pitched plane", "tex2D<{}>(t, x, y)", {.width = 7, .height = 5}},
           {"gathered plane", "tex2Dgather<{}>(t, x, y, 2)", {.width = 7, .height = 5}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 7, .height = 5, .depth = 6}},
           {"layered line", "tex1DLayered<{}>(t, x, layer)", {.width = 9, .layers = 3}},
           {"layered plane",
            "tex2DLayered<{}>(t, x, y, layer)",
            {.width = 7, .height = 5, .layers = 3}},
           {"deep volume", "tex3D<{}>(t, x, y, z)", {.width = 1, .height = 1, .depth = 9001}},
           {"long mipmapped line", "tex1DLod<{}>(t, x, level)", {.width = 9001, .levels = 3}},
           {"mipmapped line", "tex1DLod<{}>(t, x, level)", {.width = 21, .levels = 5}},
           {"mipmapped plane",
            "tex2DLod<{}>(t, x, y, level)",
            {.width = 13, .height = 6, .levels = 4}},
           {"mipmapped volume",
            "tex3DLod<{}>(t, x, y, z, level)",
            {.width = 8, .height = 5, .depth = 4, .levels = 3}},
           {"mipmapped layers",
            "tex2DLayeredLod<{}>(t, x, y, layer, level)",
            {.width = 8, .height = 5, .layers = 2, .levels = 3}},
           {"plane of pairs", "tex2D<{}>(t, x, y)", {.width = 7, .height = 5}, 2},
           {"mipmapped volume of scalars",
            "tex3DLod<{}>(t, x, y, z, level)",
            {.width = 9, .height = 4, .depth = 11, .levels = 3},
            1},
           {"wide mipmapped plane",
            "tex2DLod<{}>(t, x, y, level)",
            {.width = 17'001, .height = 6, .levels = 3},
            1}}) {
    questions.emplace_back([row](const cukiln::Engine& engine, const Listener& listener) {
      auto options = row.options;
      options.channels = row.channels;
      KindQuestions(engine, listener).ask_types(row.kind, row.code, options);
    });
  }
  // The precision of a normalized coordinate depends on the size, and on the kind.
  for (const auto& row : std::initializer_list<Row>{
           {"mipmapped line", "tex1DLod<{}>(t, x, level)", {.width = 16'383, .levels = 3}},
           {"mipmapped line", "tex1DLod<{}>(t, x, level)", {.width = 16'385, .levels = 3}},
           {"mipmapped line", "tex1DLod<{}>(t, x, level)", {.width = 32'767, .levels = 4}},
           {"mipmapped plane",
            "tex2DLod<{}>(t, x, y, level)",
            {.width = 13, .height = 16'383, .levels = 3}},
           {"mipmapped plane",
            "tex2DLod<{}>(t, x, y, level)",
            {.width = 13, .height = 32'767, .levels = 4}},
           {"mipmapped volume",
            "tex3DLod<{}>(t, x, y, z, level)",
            {.width = 3, .height = 5, .depth = 16'383, .levels = 3}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 3, .height = 5, .depth = 2300}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 3, .height = 5, .depth = 2301}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 3, .height = 5, .depth = 8191}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 2049, .height = 3, .depth = 5}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 3, .height = 8191, .depth = 5}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 3, .height = 8193, .depth = 5}},
           {"volume", "tex3D<{}>(t, x, y, z)", {.width = 16'383, .height = 3, .depth = 5}},
           {"mipmapped volume",
            "tex3DLod<{}>(t, x, y, z, level)",
            {.width = 3, .height = 5, .depth = 9001, .levels = 7}},
           {"mipmapped volume",
            "tex3DLod<{}>(t, x, y, z, level)",
            {.width = 9001, .height = 5, .depth = 3, .levels = 5}},
           {"mipmapped layers",
            "tex2DLayeredLod<{}>(t, x, y, layer, level)",
            {.width = 17'001, .height = 5, .layers = 2, .levels = 3}},
           {"one level", "tex2DLod<{}>(t, x, y, level)", {.width = 17'001, .height = 5}},
           {"first level", "tex2D<{}>(t, x, y)", {.width = 17'001, .height = 5, .levels = 2}},
           {"layered line", "tex1DLayered<{}>(t, x, layer)", {.width = 32'767, .layers = 2}},
           {"layered plane",
            "tex2DLayered<{}>(t, x, y, layer)",
            {.width = 5, .height = 17'001, .layers = 2}},
           {"gathered plane", "tex2Dgather<{}>(t, x, y, 0)", {.width = 32'767, .height = 5}},
           {"pitched plane", "tex2D<{}>(t, x, y)", {.width = 17'001, .height = 5}},
           {"pitched plane", "tex2D<{}>(t, x, y)", {.width = 70'001, .height = 5}}}) {
    questions.emplace_back([row](const cukiln::Engine& engine, const Listener& listener) {
      KindQuestions(engine, listener).ask_floats(row.kind, row.code, row.options);
    });
  }
  for (const auto& row : std::initializer_list<Row>{
           {"1D", "", {.width = 90}},
           {"2D", ", int(y)", {.width = 17, .height = 9}},
           {"3D", ", int(y), int(z)", {.width = 7, .height = 5, .depth = 6}},
           {"1DLayered", ", layer", {.width = 40, .layers = 3}},
           {"2DLayered", ", int(y), layer", {.width = 11, .height = 5, .layers = 3}}}) {
    questions.emplace_back([row](const cukiln::Engine& engine, const Listener& listener) {
      KindQuestions(engine, listener).ask_surface(row.kind, row.code, row.options);
    });
  }
  return questions;
}

}  // namespace test::differential
