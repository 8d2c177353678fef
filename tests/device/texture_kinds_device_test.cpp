#include "support/kernels.hpp"

namespace {

using cukiln::Filter;

/// What an expression in the texture `t` gives.
template <class Object>
float read_in_kernel(const Object& object, const std::string& expression) {
  const auto engine = test::device();
  const auto out = engine.zeros<float>(1);
  engine.kernel({"k.cu", "__global__ void k(float* out, unsigned long long t) { *out = " +
                             expression + "; }"},
                "k")(cukiln::threads(1), out, object);
  return out.download()[0];
}

std::vector<float> counting_texels(int count) {
  return test::tabulate(count, [](int i) { return static_cast<float>(i); });
}

}  // namespace

// Texel (x, y, z) holds its place, so a linear filter gives that function of the coordinates, less
// a half.
TEST_CASE("3D and layered textures") {
  const auto engine = test::device();
  const auto texels = counting_texels(4 * 3 * 2);
  CHECK(read_in_kernel(engine.texture(texels, {.height = 3, .depth = 2}),
                       "tex3D<float>(t, 1, 2, 1)") == 1 + 8 + 12);
  const auto volume = engine.texture(texels, {.height = 3,
                                              .filter = Filter::linear,
                                              .address = cukiln::AddressMode::border,
                                              .border = {100},
                                              .depth = 2});
  CHECK(read_in_kernel(volume, "tex3D<float>(t, 1.75f, 1, 1.25f)") == 1.25 + 4 * 0.5 + 12 * 0.75);
  CHECK(read_in_kernel(volume, "tex3D<float>(t, 1, 1, 9)") == 100);
  CHECK(read_in_kernel(engine.texture(texels, {.height = 3, .filter = Filter::linear, .layers = 2}),
                       "tex2DLayered<float>(t, 1, 1.5f, 1)") == 0.5 + 4 + 12);
  CHECK(read_in_kernel(engine.texture(texels, {.filter = Filter::linear,
                                               .address = cukiln::AddressMode::border,
                                               .layers = 6}),
                       "tex1DLayered<float>(t, 2, 5)") == 21.5);
}

TEST_CASE("mipmaps") {
  const auto engine = test::device();
  cukiln::TextureOptions options{
      .width = 4, .height = 4, .normalized_coordinates = true, .levels = 3};
  const auto texels = counting_texels(16 + 4 + 1);
  const auto nearest = engine.texture(texels, options);
  CHECK(read_in_kernel(nearest, "tex2DLod<float>(t, 0.6f, 0.3f, 0)") == 6);
  CHECK(read_in_kernel(nearest, "tex2DLod<float>(t, 0.6f, 0.3f, 1.25f)") == 17);
  CHECK(read_in_kernel(nearest, "tex2DLod<float>(t, 0.6f, 0.3f, 7)") == 20);
  options.level_filter = Filter::linear;
  CHECK(read_in_kernel(engine.texture(texels, options), "tex2DLod<float>(t, 0.6f, 0.3f, 1.125f)") ==
        17 + 3 * 0.125);
}

TEST_CASE("half and pitched textures") {
  const auto engine = test::device();
  struct float16 {
    std::uint16_t bits;
  };
  const std::vector<float16> halves{{0x3C00}, {0xC000}, {0x4200}, {0x4400}};  // 1, -2, 3, 4
  CHECK(read_in_kernel(engine.texture(halves, {.channels = 2, .filter = Filter::linear}),
                       "tex1D<float2>(t, 0.75f).y") == -0.5);
  CHECK(read_in_kernel(
            engine.texture(halves, {.address = cukiln::AddressMode::border, .border = {2.5F}}),
            "tex1D<float>(t, -3)") == 2.5);
  CHECK(read_in_kernel(engine.fetch_texture(engine.upload(halves)), "tex1Dfetch<float>(t, 2)") ==
        3);

  auto rows = engine.allocate_pitched<float>(6, 2);
  const auto texture = engine.pitched_texture(rows, {.channels = 2, .filter = Filter::linear});
  rows.upload(counting_texels(12));
  rows = {};
  engine.release_memory();
  CHECK(read_in_kernel(texture, "tex2D<float2>(t, 2.5f, 1).y") == 8);
}

TEST_CASE("surfaces are read and written") {
  const auto engine = test::device();
  const auto volume =
      engine.texture(counting_texels(8), {.height = 2, .depth = 2, .writable = true});
  CHECK(read_in_kernel(volume.surface(),
                       "(surf3Dwrite(50.0f, t, 4, 0, 1), surf3Dread<float>(t, 0, 1, 1))") == 6);
  CHECK(read_in_kernel(volume, "tex3D<float>(t, 1, 0, 1)") == 50);
  const auto mipmap = engine.texture(
      counting_texels(5),
      {.width = 2, .height = 2, .normalized_coordinates = true, .levels = 2, .writable = true});
  read_in_kernel(mipmap.surface(1), "(surf2Dwrite(9.0f, t, 0, 0), 0)");
  std::vector<float> texels(5);
  mipmap.download(texels);
  CHECK(texels == std::vector<float>{0, 1, 2, 3, 9});
  CHECK(read_in_kernel(engine.texture(counting_texels(4), {.writable = true}).surface(),
                       "surf1Dread<float>(t, 12)") == 3);
}
