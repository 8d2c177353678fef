// Races and undefined values that go through textures and surfaces.
#include "support/kernels.hpp"

namespace {

struct Images {
  /// `body` starts on line 2. It has the texture or surface `image`, `x`, and the thread's index
  /// `t`.
  cukiln::Kernel kernel(const std::string& body) const {
    return engine.kernel(
        {"k.cu",
         "__global__ void k(unsigned long long image, float* x) { const int t = threadIdx.x;\n" +
             body + "}"},
        "k", {.checked = true});
  }
  template <class Image>
  test::Refusal run(const std::string& body, const Image& image, int threads = 1) const {
    return REFUSAL(kernel(body)({.grid = 1, .block = threads}, image, x), x.download());
  }
  /// 2 x 2 texels of two channels, of which only the elements in `defined` are.
  cukiln::Buffer<float> partly_written(std::initializer_list<int> defined) const {
    auto texels = engine.allocate<float>(8);
    for (const int index : defined) texels.subview(index, 1).upload(std::vector{1.0F});
    return texels;
  }

  cukiln::Engine engine = test::emulator();
  cukiln::Buffer<float> x = engine.zeros<float>(64);
  cukiln::Texture canvas = engine.texture(std::vector<float>(128), {.height = 2, .writable = true});
};

}  // namespace

TEST_CASE_FIXTURE(Images, "threads race on a surface as on a buffer") {
  const auto on_surface = [&](const std::string& body) { return run(body, canvas.surface(), 64); };
  on_surface("surf2Dwrite(float(t), image, t / 2 * 4, 1);")
      .is("data-race")
      .says("offset 256 of a texture (512 bytes)");
  on_surface(
      "x[t] = surf2Dread<float>(image, (t ^ 32) * 4, 0);\nsurf2Dwrite(1.0f, image, t * 4, 0);")
      .is("data-race");
  on_surface("surf2Dwrite(float(t), image, t * 8, 0, cudaBoundaryModeClamp);").is("data-race");
  CHECK(is_silent(on_surface("surf2Dwrite(float(t), image, t * 8, 0, cudaBoundaryModeZero);")));
  CHECK(
      is_silent(on_surface("x[t] = surf2Dread<float>(image, (t ^ 32) * 4, 0); __syncthreads(); "
                           "surf2Dwrite(1.0f, image, t * 4, 0);")));
}

TEST_CASE_FIXTURE(Images,
                  "a lookup races with a write to the texels that it takes, and to no others") {
  const auto in_place = engine.fetch_texture(x);
  run("x[t] = tex1Dfetch<float>(image, t ^ 32) + 1;", in_place, 64)
      .is("data-race")
      .says("argument 1");
  CHECK(is_silent(run("x[t] = tex1Dfetch<float>(image, t) + 1;", in_place, 64)));
  CHECK(is_silent(run("x[t] = tex1Dfetch<float>(image, t + 32) + 1;", in_place, 32)));
}

TEST_CASE_FIXTURE(Images, "streams race on a texture") {
  const auto first = engine.stream();
  const auto second = engine.stream();
  const auto paint = kernel("surf2Dwrite(1.0f, image, 12, 1);");
  const auto look = kernel("*x = tex2D<float>(image, 3.5f, 1.5f);");
  const auto in = [](cukiln::StreamRef stream) {
    return cukiln::Launch{.grid = 1, .block = 1, .stream = stream};
  };
  paint(in(first), canvas.surface(), x);
  look(in(second), canvas, x);
  REFUSAL(engine.synchronize()).is("data-race").says("a texture").says("in another stream");

  const auto texels = engine.zeros<float>(128);
  engine.synchronize();
  canvas.copy_from_async(texels, first);
  look(in(second), canvas, x);
  REFUSAL(engine.synchronize()).is("data-race").says("a copy to a texture");

  paint(in(first), canvas.surface(), x);
  first.synchronize();
  look(in(second), canvas, x);
  second.synchronize();
  CHECK(x.download()[0] == 1);
}

TEST_CASE_FIXTURE(Images, "a lookup is undefined in the channels that take an undefined element") {
  const auto with = [&](std::initializer_list<int> defined, const std::string& lookup,
                        cukiln::Filter filter) {
    return run(
        "*x = 2 * " + lookup + ";",
        engine.texture(partly_written(defined), {.height = 2, .channels = 2, .filter = filter}));
  };
  using enum cukiln::Filter;
  with({0}, "tex2D<float2>(image, 0.5f, 0.5f).y", point)
      .is("uninitialized-read")
      .at("k.cu", 2)
      .says("offset 4 of a texture");
  CHECK(is_silent(with({0}, "tex2D<float2>(image, 0.9f, 0.9f).x", point)));
  CHECK(is_silent(with({0}, "tex2D<float2>(image, 0.5f, 0.5f).x", linear)));
  CHECK(is_silent(with({0, 2}, "tex2D<float2>(image, 0.9f, 0.5f).x", linear)));
  with({0, 2, 4}, "tex2D<float2>(image, 0.9f, 0.9f).x", linear)
      .is("uninitialized-read")
      .says("offset 24");
  // A gather gives the texels at (0, 1), (1, 1), (1, 0) and (0, 0).
  CHECK(is_silent(with({3}, "tex2Dgather<float4>(image, 1, 1, 1).z", point)));
  with({0, 1, 2, 4, 5, 6, 7}, "tex2Dgather<float4>(image, 1, 1, 1).z", point)
      .is("uninitialized-read");

  const auto in_place = engine.fetch_texture(partly_written({0}));
  CHECK(is_silent(
      run("if (tex1Dfetch<float>(image, 0) + tex1Dfetch<float>(image, 8) > 0) *x = 1;", in_place)));
  run("if (tex1Dfetch<float>(image, 1) > 0) *x = 1;", in_place).is("uninitialized-read");
  CHECK(is_silent(run("*x = tex1Dfetch<float>(image, 1);", in_place)));  // It may be padding.
}

TEST_CASE_FIXTURE(Images, "a surface holds an undefined value until it is used") {
  const auto fresh = partly_written({});
  const auto store = [&](const std::string& value) {
    kernel("surf2Dwrite(" + value + ", image, 8, 0);")({.grid = 1, .block = 1}, canvas.surface(),
                                                       fresh);
  };
  std::vector<float> texels(128);
  store("x[5]");
  CHECK_NOTHROW(canvas.download(texels));
  CHECK(is_silent(run("if (surf2Dread<float>(image, 4, 0) > 0) *x = 1;", canvas.surface())));
  run("if (surf2Dread<float>(image, 8, 0) > 0) *x = 1;", canvas.surface())
      .is("uninitialized-read")
      .says("offset 20");
  store("x[5] + 1");
  REFUSAL(canvas.download(texels)).is("uninitialized-read");
  canvas.upload(texels);
  CHECK(is_silent(run("if (tex2D<float>(image, 2, 0) > 0) *x = 1;", canvas)));
}
