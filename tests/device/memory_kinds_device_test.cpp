#include "support/kernels.hpp"

TEST_CASE("pitched rows are copied without their gaps") {
  const auto engine = test::device();
  const auto rows = engine.allocate_pitched<int>(3, 2);
  CHECK(rows.pitch() == 128);
  CHECK(engine.allocate_pitched<std::array<char, 12>>(129, 1).pitch() == 256);
  rows.memory().zero();
  rows.upload(std::vector{1, 2, 3, 4, 5, 6});
  engine.kernel(
      {"k.cu",
       "__global__ void k(int* x, size_t pitch) { x[threadIdx.y * pitch + threadIdx.x] *= 10; }"},
      "k")({.grid = 1, .block = {3, 2}}, rows.memory(), rows.pitch());
  CHECK(rows.download() == std::vector{10, 20, 30, 40, 50, 60});
  CHECK(rows.memory().subview(127, 5).download() == std::vector{0, 40, 50, 60, 0});

  const auto dense = engine.zeros<int>(8);
  const auto stream = engine.stream();
  cukiln::PitchedView<int>(dense.subview(1, 7), 3, 2, 4).copy_from_async(rows, stream);
  const auto column = [&](int first) {
    return cukiln::PitchedView<int>(dense.subview(first, 5), 1, 2, 4);
  };
  column(0).copy_from(column(3));
  CHECK(dense.download() == std::vector{30, 10, 20, 30, 60, 40, 50, 60});

  REFUSAL(rows.upload(std::vector{1, 2})).says("3 x 2");
  REFUSAL(rows.copy_from(column(0))).says("1 x 2");
  REFUSAL(cukiln::PitchedView<int>(dense, 3, 3, 3)).says("view of 8");
  REFUSAL(cukiln::PitchedView<int>(dense, 3, 2, 2)).says("at least the width");
  REFUSAL(cukiln::PitchedView<int>(dense, 2, 2, 4)
              .copy_from(cukiln::PitchedView<int>(dense.subview(1, 7), 2, 2, 4)))
      .says("overlap");
  REFUSAL(engine.allocate_pitched<int>(1, SIZE_MAX / 64)).says("more than can be addressed");
  CHECK(engine.allocate_pitched<int>(0, 5).download().empty());
}

TEST_CASE("the host and kernels share managed memory") {
  const auto engine = test::device();
  const auto x = engine.allocate_managed<int>(2);
  const auto stream = engine.stream();
  x.data()[0] = 20;
  x.prefetch_async(stream);
  engine.kernel({"k.cu", "__global__ void k(int* x) { x[1] = x[0] + 1; }"}, "k")(
      {.threads = 1, .stream = stream}, x);
  x.prefetch_to_host_async(stream);
  stream.synchronize();
  CHECK(x.data()[1] == 21);
  CHECK(x.download() == std::vector{20, 21});
  REFUSAL(engine.zeros<int>(1).prefetch_async()).says("only managed memory");
}

TEST_CASE("a buffer is copied from another device") {
  const auto engine = test::device();
  const cukiln::Engine other({.device = "emulator:sm_80"});
  const auto here = engine.zeros<int>(2);
  const auto there = other.zeros<int>(2);
  here.copy_from_async(other.upload(std::vector{1, 2}), engine.stream());
  there.copy_from(here);
  CHECK(there.download() == std::vector{1, 2});
}

TEST_CASE("a texture of any kind gives its texels back") {
  const auto engine = test::device();
  const auto round_trip = [&](int count, const cukiln::TextureOptions& options) {
    const auto texels = test::tabulate(count, [](int i) { return static_cast<short>(i); });
    const auto texture = engine.texture(texels, options);
    std::vector<short> back(count);
    texture.download(back);
    CHECK(back == texels);
    const auto buffer = engine.zeros<short>(count);
    texture.copy_to(buffer);
    CHECK(buffer.download() == texels);
  };
  round_trip(5 * 3 * 2 * 2, {.height = 3, .channels = 2, .depth = 2});
  round_trip(5 * 4, {.layers = 4});
  round_trip(5 * 3 * 4, {.height = 3, .layers = 4, .writable = true});
  round_trip(5 + 2 + 1, {.width = 5, .normalized_coordinates = true, .levels = 3});
  round_trip(2 * (5 * 3 + 2),
             {.width = 5, .height = 3, .normalized_coordinates = true, .layers = 2, .levels = 2});
  round_trip(4 * 2 * 6 + 2 * 3 + 1,
             {.width = 4, .height = 2, .normalized_coordinates = true, .depth = 6, .levels = 3});
}

TEST_CASE("textures that CUDA would refuse or misread are explained") {
  const auto engine = test::device();
  const auto refusal = [&](std::size_t count, const cukiln::TextureOptions& options) {
    return REFUSAL(engine.texture(std::vector<float>(count), options)).is("invalid-argument");
  };
  refusal(8, {.depth = 2}).says("no height");
  refusal(8, {.height = 2, .depth = 2, .layers = 2}).says("cannot have layers");
  refusal(9, {.height = 2, .depth = 2}).says("2 x 2 x 2");
  refusal(7, {.normalized_coordinates = true, .levels = 3}).says("width");
  refusal(7, {.width = 4, .levels = 3}).says("normalized");
  refusal(8, {.width = 4, .normalized_coordinates = true, .levels = 4}).says("at most 3");
  refusal(8, {.width = 4, .normalized_coordinates = true, .levels = 3}).says("in 3 levels");
  refusal(8, {.level_filter = cukiln::Filter::linear}).says("only one");
  refusal(20'000, {.height = 1, .depth = 20'000})
      .says("1 x 1 x 20000")
      .says("16384 x 16384 x 16384");
  refusal(3000, {.layers = 3000}).says("x 2048");
  refusal(1, {.height = SIZE_MAX, .depth = SIZE_MAX}).says("do not fill");
  struct bfloat16 {
    std::uint16_t bits;
  };
  REFUSAL(engine.texture(std::vector<bfloat16>(4))).says("bfloat16");

  const auto memory = engine.zeros<float>(64);
  REFUSAL(engine.pitched_texture(cukiln::PitchedView<float>(memory, 3, 2, 3)))
      .says("12 bytes")
      .says("multiples of 32");
  REFUSAL(engine.pitched_texture(cukiln::PitchedView<float>(memory, 3, 2, 8), {.channels = 2}))
      .says("2 channels");
  REFUSAL(engine.fetch_texture(memory, {.writable = true})).says("in place");
  REFUSAL(engine.texture(memory).surface()).says("not writable");

  const auto texture = engine.texture(memory, {.writable = true});
  REFUSAL(texture.surface(1)).says("no level 1");
  const auto module = engine.module({"k.cu", R"(
__global__ void store(cudaSurfaceObject_t s) { surf1Dwrite(1.0f, s, 0); }
__global__ void sample(float* x, cudaTextureObject_t t) { *x = tex2D<float>(t, 0, 0); })"});
  const auto one = cukiln::threads(1);
  REFUSAL(module.kernel("store")(one, texture)).says("as a surface");
  REFUSAL(module.kernel("store")(one, cukiln::Surface())).is("invalid-handle");
  REFUSAL(module.kernel("sample")(one, memory, texture.surface())).says("pass the Texture");
}
