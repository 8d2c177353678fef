#include <cmath>

#include "support/support.hpp"

namespace {

const cukiln::Source samplers{"sample.cu", R"(
__global__ void flat(cudaTextureObject_t t, float x, float* out) { *out = tex1D<float>(t, x); }
__global__ void plane(cudaTextureObject_t t, float x, float y, float* out) { *out = tex2D<float>(t, x, y); }
__global__ void fetch(cudaTextureObject_t t, int i, int* out) { *out = tex1Dfetch<short2>(t, i).y; })"};

constexpr int texture_width = 4;
constexpr int texture_height = 2;
const std::vector<float> texels{1, 2, 4, 8, 16, 32, 64, 128};

/// The programming guide's texture fetching, on the host. -1 is the border.
int address(int index, int size, cukiln::AddressMode mode) {
  const int twice = ((index % (2 * size)) + 2 * size) % (2 * size);
  switch (mode) {
    case cukiln::AddressMode::clamp: return std::clamp(index, 0, size - 1);
    case cukiln::AddressMode::wrap: return twice % size;
    case cukiln::AddressMode::mirror: return twice < size ? twice : 2 * size - 1 - twice;
    default: return index >= 0 && index < size ? index : -1;
  }
}

float sample_on_host(float x, float y, const cukiln::TextureOptions& options) {
  const auto at = [&options](float column, float row) {
    const int i = address(static_cast<int>(std::floor(column)), texture_width, options.address);
    const int j = address(static_cast<int>(std::floor(row)), texture_height, options.address);
    return i < 0 || j < 0 ? options.border[0] : texels[j * texture_width + i];
  };
  if (options.filter == cukiln::Filter::point) return at(x, y);
  x -= 0.5F;
  y -= 0.5F;
  const float a = x - std::floor(x);
  const float b = y - std::floor(y);
  return std::lerp(std::lerp(at(x, y), at(x + 1, y), a),
                   std::lerp(at(x, y + 1), at(x + 1, y + 1), a), b);
}

}  // namespace

TEST_CASE("a 2D texture filters and addresses as the programming guide says") {
  using enum cukiln::AddressMode;
  const auto engine = test::device();
  const auto plane = engine.kernel(samplers, "plane");
  const auto out = engine.zeros<float>(1);
  for (const auto filter : {cukiln::Filter::point, cukiln::Filter::linear}) {
    for (const auto& [mode, normalized] :
         {std::pair(clamp, false), {clamp, true}, {border, false}, {wrap, true}, {mirror, true}}) {
      const cukiln::TextureOptions options{.width = texture_width,
                                           .height = texture_height,
                                           .filter = filter,
                                           .address = mode,
                                           .border = {-8},
                                           .normalized_coordinates = normalized};
      const auto texture = engine.texture(texels, options);
      for (const float x : {-1.25F, 0.25F, 1.75F, 3.75F, 6.25F}) {
        for (const float y : {-0.75F, 0.75F, 2.25F}) {
          plane(cukiln::threads(1), texture, normalized ? x / texture_width : x,
                normalized ? y / texture_height : y, out);
          CHECK(out.download()[0] == sample_on_host(x, y, options));
        }
      }
    }
  }
}

TEST_CASE("a 1D texture takes new texels from the host and the device, and normalizes bytes") {
  const auto engine = test::device();
  const auto flat = engine.kernel(samplers, "flat");
  const auto out = engine.zeros<float>(1);
  const auto sample = [&](const cukiln::Texture& texture, float x) {
    flat(cukiln::threads(1), texture, x, out);
    return out.download()[0];
  };
  const auto texture =
      engine.texture(engine.upload(std::vector<float>{0, 10}), {.filter = cukiln::Filter::linear});
  CHECK(sample(texture, 1.0F) == 5);
  texture.upload(std::vector<float>{0, 20});
  CHECK(sample(texture, 1.0F) == 10);
  texture.copy_from(engine.upload(std::vector<float>{0, 40}));
  CHECK(sample(texture, 1.0F) == 20);
  REFUSAL(texture.upload(std::vector<float>(3))).is("invalid-argument");
  CHECK(sample(engine.texture(std::vector<std::uint8_t>{0, 255}, {.normalized_values = true}),
               1.5F) == 1);
  REFUSAL(engine.texture(std::vector<float>(1 << 20))).says("1048576 x 1").says("fetch_texture");
}

TEST_CASE("a fetch texture reads a buffer in place, and its handle is refused once destroyed") {
  const auto engine = test::device();
  const auto fetch = engine.kernel(samplers, "fetch");
  const auto pairs = engine.zeros<short>(4);
  const auto out = engine.zeros<int>(1);
  auto texture = engine.fetch_texture(pairs, {.channels = 2});
  const auto handle = texture.handle();
  pairs.upload(std::vector<short>{1, 2, 3, -4});
  fetch(cukiln::threads(1), handle, 1, out);
  CHECK(out.download()[0] == -4);
  REFUSAL(engine.fetch_texture(pairs.subview(1, 2))).says("aligned");
  texture = {};
  REFUSAL(fetch(cukiln::threads(1), handle, 1, out)).is("invalid-handle").says("destroyed texture");
}

TEST_CASE("a 1D texture blends with the border at its ends only") {
  const auto engine = test::device();
  const auto flat = engine.kernel(samplers, "flat");
  const auto out = engine.zeros<float>(1);
  const auto texture = engine.texture(
      std::vector<float>{2, 4},
      {.filter = cukiln::Filter::linear, .address = cukiln::AddressMode::border, .border = {100}});
  for (const auto& [x, expected] : {std::pair(0.5F, 2.0F), {1.0F, 3.0F}, {2.0F, 52.0F}}) {
    flat(cukiln::threads(1), texture, x, out);
    CHECK(out.download()[0] == expected);
  }
}

TEST_CASE("the border of an integer texture is that integer, and must be one") {
  const auto engine = test::device();
  const auto kernel = engine.kernel(
      {"k.cu", "__global__ void k(cudaTextureObject_t t, int* out) { *out = tex1D<short>(t, 9); }"},
      "k");
  const auto out = engine.zeros<int>(1);
  const auto with_border = [&engine](float value) {
    return engine.texture(std::vector<short>{1, 2},
                          {.address = cukiln::AddressMode::border, .border = {value}});
  };
  kernel(cukiln::threads(1), with_border(-7), out);
  CHECK(out.download()[0] == -7);
  REFUSAL(with_border(0.5F)).says("border");
  REFUSAL(with_border(40'000)).says("border");
}
