#include "support/fake_driver.hpp"
#include "support/support.hpp"

namespace {

constexpr std::size_t most_held = FakeDriver::memory_bytes / 16;

/// A stream whose work does not end, and one whose work ends at once.
struct BusyFake {
  BusyFake() {
    fake.busy = {busy.handle()};
    fake.waits = 0;
  }
  ~BusyFake() {
    fake.busy = {};
    fake.captured = nullptr;
    fake.end_graphs();
  }

  cukiln::Buffer<int> used_in(const cukiln::Stream& stream, std::size_t bytes = 64) const {
    auto buffer = engine.allocate<int>(bytes / 4);
    use({.threads = 1, .stream = stream}, buffer);
    return buffer;
  }
  int held() const { return fake.allocations - at_first; }
  /// As any later call does.
  int held_after_looking() const {
    for (int i = 0; i < 4; ++i) idle.synchronize();
    return held();
  }

  FakeDriver& fake = fake_driver();
  const cukiln::Engine engine;
  const cukiln::Source source{"k.cu", R"(
__global__ void use(int* x) { *x = 1; }
__global__ void keep(int** table, int* x) { *table = x; }
__global__ void sample(float* x, cudaTextureObject_t t) { *x = tex1Dfetch<float>(t, 0); })"};
  const cukiln::Kernel use = engine.kernel(source, "use");
  const cukiln::Kernel keep = engine.kernel(source, "keep");
  const cukiln::Kernel sample = engine.kernel(source, "sample");
  const cukiln::Stream busy = engine.stream();
  const cukiln::Stream idle = engine.stream();
  const int at_first = fake.allocations;
};

}  // namespace

TEST_CASE_FIXTURE(BusyFake,
                  "a buffer is freed after the work on it in every stream, and no other") {
  engine.zeros<int>(4);
  engine.upload(std::vector{1, 2});
  used_in(idle);
  CHECK(held() == 0);
  use({.threads = 1, .stream = idle}, used_in(busy).subview(1, 2));
  engine.allocate<int>(16).copy_from_async(engine.allocate<int>(16), busy);
  for (int i = 0; i < 100; ++i) used_in(idle);
  CHECK(held_after_looking() == 3);
  fake.busy = {};
  CHECK(held_after_looking() == 0);
  CHECK(fake.waits == 0);
}

TEST_CASE_FIXTURE(BusyFake,
                  "a buffer that cannot be followed is freed after all the device's work") {
  const auto table = engine.allocate<int*>(1);
  auto buffer = used_in(idle);
  SUBCASE("its pointer") {
    static_cast<void>(buffer.subview(1, 1).data());
  }
  SUBCASE("a kernel stores its pointer") {
    keep({.threads = 1, .stream = idle}, table, buffer);
  }
  SUBCASE("many uses") {
    for (int i = 0; i < 300; ++i) use({.threads = 1, .stream = idle}, buffer);
  }
  SUBCASE("a graph, whatever the caller vouches for") {
    const auto graph = engine.graph();
    graph.add(use, cukiln::threads(1), buffer);
    buffer.free_async(idle);
  }
  SUBCASE("a tensor map's bytes") {
    engine.tensor_map(buffer, {.sizes = {16}, .box = {4}}).as();
  }
  buffer = {};
  CHECK(held_after_looking() == 2);
  CHECK(fake.waits == 0);
  engine.synchronize();
  CHECK(held() == 1);
}

TEST_CASE_FIXTURE(BusyFake,
                  "free_async frees in a stream's order, and forgets no use that was seen") {
  auto buffer = used_in(idle);
  buffer.data();
  buffer.free_async(idle);
  CHECK(buffer.empty());
  CHECK(held() == 0);
  used_in(idle).free_async(busy);
  used_in(busy).free_async(idle);
  CHECK(held_after_looking() == 2);
  CHECK(fake.waits == 0);
}

TEST_CASE_FIXTURE(BusyFake, "what is held stays within its bound") {
  constexpr std::size_t size = most_held / 4;
  bool is_exposed = false;
  SUBCASE("followed") {}
  SUBCASE("not followed") {
    is_exposed = true;
  }
  for (int i = 0; i < 40; ++i) {
    const auto buffer = used_in(busy, size);
    fake.busy = {busy.handle()};
    if (is_exposed) buffer.data();
    CHECK(fake.allocated_bytes <= most_held + size);
    CHECK(fake.waits == i / 5);
  }
}

TEST_CASE_FIXTURE(BusyFake, "what is held goes back when an allocation would fail") {
  used_in(busy, most_held / 2);
  used_in(idle, most_held / 2).data();
  CHECK(engine.allocate<char>(FakeDriver::memory_bytes - 16).size() > 0);
  CHECK(fake.waits == 1);
}

TEST_CASE_FIXTURE(BusyFake, "the host's graph keeps what it captured") {
  const cukiln::Source counting{"c.cu", "__device__ int n; __global__ void k(int*) { ++n; }"};
  const int modules = fake.modules;
  {
    const auto kernel = engine.kernel(counting, "k");
    const auto old = used_in(idle);
    old.data();
    fake.captured = idle.handle();
    kernel({.threads = 1, .stream = idle}, old);
    used_in(idle);
    use({.threads = 1, .stream = idle}, engine.allocate<int>(4).data() + 1);
    engine.view(engine.allocate<int>(4).data(), 4).zero_async(idle);
    sample({.threads = 1, .stream = idle}, nullptr,
           engine.fetch_texture(engine.allocate<float>(4)));
    fake.captured = nullptr;
  }
  CHECK(fake.waits == 0);
  engine.release_memory();
  CHECK(held() == 5);
  CHECK(fake.modules == modules + 1);
  fake.end_graphs();
  engine.synchronize();
  CHECK(held() == 0);
  CHECK(fake.modules == modules);
}

TEST_CASE_FIXTURE(BusyFake, "asking again loads nothing, unless the module has variables") {
  const test::Scratch scratch;
  cukiln::Compiler().write_bundle(scratch.path("k.bundle"), source, {"sm_90"});
  const std::vector sources{source, cukiln::Source::file(scratch.path("k.bundle")),
                            cukiln::Source("k.cubin", engine.compile(source).cubin())};
  for (const auto& each : {engine, cukiln::Engine({.reload = {.enabled = true}})}) {
    for (const auto& text : sources) each.kernel(text, "use");
    const int modules = fake.modules;
    std::vector<cukiln::Kernel> kernels;
    kernels.reserve(sources.size() + 2);
    for (const auto& text : sources) kernels.push_back(each.kernel(text, "use"));
    CHECK(fake.modules == modules);
    const cukiln::Source counting{"c.cu", "__global__ void k() { static int n; ++n; }"};
    for (int i = 0; i < 2; ++i) kernels.push_back(each.kernel(counting, "k"));
    CHECK(fake.modules == modules + 2);
    kernels.clear();
    for (int i = 0; i < 50; ++i) each.kernel(counting, "k");
    CHECK(fake.modules == modules + 1);
    each.synchronize();
  }
}

TEST_CASE_FIXTURE(BusyFake,
                  "a variable keeps modules apart wherever it is, and in any form of code") {
  const std::string head = "__device__ int next(); __global__ void k(int* x) { *x = next(); }\n";
  const auto check_apart = [&](const cukiln::Image& image) {
    engine.synchronize();
    const int modules = fake.modules;
    const std::array both{engine.load(image), engine.load(image)};
    CHECK(fake.modules == modules + 2);
  };
  for (const std::string next :
       {"__device__ int next() { static int n; return ++n; }",
        "static __device__ int n; __device__ int next() { return ++n; }",
        "__device__ const int t[2] = {1, 2}; __device__ int next() { return t[threadIdx.x]; }"}) {
    const auto whole = engine.compile({"k.cu", head + next});
    check_apart(whole);
    check_apart(engine.compile({"k.cubin", whole.cubin()}));
    check_apart(engine.compile({"k.ptx", whole.ptx().at(0)}));
    for (const bool lto : {false, true})
      check_apart(engine.compile({"k.cu", head}, {.link = {{"next.cu", next}}, .lto = lto}));
    const auto saved = engine.compile({"next.cu", next}, {.lto = true}).lto_ir();
    check_apart(engine.compile({"k.cu", head}, {.link = {{"next.ltoir", saved}}, .lto = true}));
  }
}

TEST_CASE_FIXTURE(BusyFake, "a texture that is dropped is refused at once, and destroyed later") {
  const auto handle = engine.texture(std::vector{1.0F}).handle();
  CHECK(fake.waits == 0);
  REFUSAL(sample(cukiln::threads(1), nullptr, handle)).is("invalid-handle");
}

TEST_CASE("without a pool, a buffer is freed after all the device's work") {
  cukiln::EngineOptions options{.device = "1"};
  SUBCASE("by choice") {
    options.memory_pool = false;
  }
  SUBCASE("on a GPU that has none") {
    setenv("FAKE_POOLS", "0", 1);
  }
  const cukiln::Engine engine(options);
  unsetenv("FAKE_POOLS");
  const int before = fake_driver().allocations;
  engine.allocate<int>(1);
  CHECK(fake_driver().allocations == before + 1);
  engine.synchronize();
  CHECK(fake_driver().allocations == before);
}

TEST_CASE_FIXTURE(BusyFake, "a copy between GPUs names both contexts") {
  const cukiln::Engine second({.device = "1"});
  const auto target = second.allocate<int>(2);
  target.copy_from_async(engine.upload(std::vector{3, 4}), second.stream());
  CHECK(target.download() == std::vector{3, 4});
  REFUSAL(target.copy_from_async(engine.zeros<int>(2), idle)).is("wrong-device");
}

TEST_CASE_FIXTURE(BusyFake, "launch attributes reach the driver") {
  use({.threads = 1, .dependent = true, .priority = -3, .carveout_bytes = 51200}, nullptr);
  CHECK(fake.attributes[6] == 1);
  CHECK(static_cast<int>(fake.attributes[8]) == -3);
  CHECK(fake.attributes[14] == 50);
  use({.grid = 12, .block = 32, .cluster = 12}, nullptr);
  CHECK(fake.attributes[4] == 12);
  CHECK(fake.attributes[6] == 0);
  REFUSAL(use({.grid = 16, .block = 32, .cluster = 16}, nullptr)).says("16 blocks exceeds the 12");
  REFUSAL(use({.threads = 1, .priority = -4}, nullptr)).says("-4").says("0 to -3");
}
