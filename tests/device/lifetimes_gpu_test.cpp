#include <thread>

#include "support/blocker.hpp"
#include "support/command.hpp"
#include "support/graph.hpp"
#include "support/kernels.hpp"

namespace {

/// A stream that is held up, and one that is not. Neither waits for the default stream.
struct HeldStream {
  HeldStream() {
    REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
    for (auto* stream : {&held, &other})
      REQUIRE(test::call_driver("cuStreamCreate", stream, 1U) == 0);
  }
  ~HeldStream() {
    blocker.release();
    engine.synchronize();
    for (auto* stream : {held, other}) test::call_driver("cuStreamDestroy_v2", stream);
  }

  static cukiln::Launch in(CUstream_st* stream) {
    return {.grid = 1, .block = 1, .stream = stream};
  }
  /// Writes over whatever memory the pool gives out.
  void churn() const {
    std::vector<cukiln::Buffer<int>> buffers(50);
    for (auto& buffer : buffers) buffer = engine.zeros<int>(1);
  }
  std::vector<int> finish() const {
    churn();
    CHECK(blocker.is_holding());
    blocker.release();
    engine.synchronize();
    return out.download();
  }

  const cukiln::Engine engine = test::gpu();
  const test::Blocker blocker{engine};
  const std::string text = R"(
__global__ void copy(int* out, int place, const int* x) { out[place] = *x; }
__global__ void keep(const int** table, const int* x) { *table = x; }
__global__ void copy_kept(int* out, int place, const int** table) { out[place] = **table; }
__global__ void sample(int* out, int place, cudaTextureObject_t t) { out[place] = tex1D<int>(t, 0); })";
  const cukiln::Source counting{
      "c.cu",
      "__device__ int n = 40; __global__ void k(int* out, int place) { out[place] = ++n; }"};
  const cukiln::Buffer<int> out = engine.zeros<int>(6);
  CUstream_st* held = nullptr;
  CUstream_st* other = nullptr;
};

}  // namespace

TEST_CASE_FIXTURE(HeldStream,
                  "dropping objects under queued work does not wait, and the work is safe") {
  cukiln::Options options;
  SUBCASE("plain") {}
  SUBCASE("checked") {
    options.checked = true;
  }
  const auto module = engine.module({"k.cu", text}, options);
  const auto copy = module.kernel("copy");
  auto counter = engine.kernel(counting, "k", options);
  for (const char* name : {"keep", "copy_kept", "sample"}) module.kernel(name);
  blocker.hold(held);
  copy(in(held), out, 0, engine.upload(std::vector{10}));
  copy(in(held), out, 1, engine.upload(std::vector{11}).data());
  {
    const auto table = engine.allocate<const int*>(1);
    const auto x = engine.upload(std::vector{12});
    module.kernel("keep")(in(other), table, x);
    engine.stream(other).synchronize();
    module.kernel("copy_kept")(in(held), out, 2, table);
    const auto host = engine.allocate_host<int>(1);
    host[0] = 13;
    out.subview(3, 1).upload_async(host, held);
  }
  module.kernel("sample")(in(held), out, 4, engine.texture(std::vector{14}));
  counter(in(held), out, 5);
  counter = {};
  engine.module({"k.cu", text}, options).kernel("copy");
  CHECK(finish() == std::vector{10, 11, 12, 13, 14, 41});
}

TEST_CASE_FIXTURE(HeldStream, "a temporary's memory is used again while other work is queued") {
  const auto copy = engine.kernel({"k.cu", text}, "copy");
  blocker.hold(held);
  // Together they are more than the GPU has.
  for (int i = 0; i < 400; ++i) {
    auto x = engine.allocate<int>(1 << 27);
    if (i % 2 == 0) {
      copy(in(other), out, 0, x);
    } else {
      copy(in(other), out, 0, x.data());
      x.free_async(other);
    }
    engine.stream(other).synchronize();
  }
  CHECK(blocker.is_holding());
}

TEST_CASE_FIXTURE(HeldStream,
                  "the host may destroy its stream before a buffer that was used in it") {
  const auto copy = engine.kernel({"k.cu", text}, "copy");
  auto x = engine.upload(std::vector{7});
  CUstream_st* brief = nullptr;
  REQUIRE(test::call_driver("cuStreamCreate", &brief, 1U) == 0);
  blocker.hold(brief);
  copy(in(brief), out, 0, x);
  REQUIRE(test::call_driver("cuStreamDestroy_v2", brief) == 0);
  REQUIRE(test::call_driver("cuStreamCreate", &brief, 1U) == 0);  // It may get the same handle.
  copy(in(brief), out, 1, x);
  engine.stream(brief).synchronize();
  test::call_driver("cuStreamDestroy_v2", brief);
  x = {};
  CHECK(finish() == std::vector{7, 7, 0, 0, 0, 0});
}

TEST_CASE_FIXTURE(HeldStream,
                  "objects come and go during a capture, and its graph keeps those that it uses") {
  cukiln::Options options;
  SUBCASE("plain") {}
  SUBCASE("checked") {
    options.checked = true;
  }
  test::Capture capture(other);
  {
    const auto module = engine.module({"k.cu", text}, options);
    module.kernel("copy")(in(other), out, 0, engine.upload(std::vector{10}));
    module.kernel("sample")(in(other), out, 1, engine.texture(std::vector{11}));
    engine.kernel(counting, "k", options)(in(other), out, 2);
    out.subview(3, 1).copy_from_async(engine.upload(std::vector{13}), other);
    const auto table = engine.allocate<const int*>(1);
    const auto x = engine.upload(std::vector{14});
    module.kernel("keep")(in(other), table, x);
    module.kernel("copy_kept")(in(other), out, 4, table);
    module.kernel("copy")(in(other), out, 5, engine.upload(std::vector{15}).data());
  }
  std::thread([&] {
    engine.allocate_host<int>(1);
    engine.kernel(counting, "k");
    for (int i = 0; i < 3; ++i) engine.allocate<char>(engine.device().memory_bytes / 12).data();
  }).join();
  capture.end();
  for (const int count : {41, 42}) {
    engine.release_memory();
    churn();
    REQUIRE(test::call_driver("cuGraphLaunch", capture.executable, other) == 0);
    engine.synchronize();
    CHECK(out.download() == std::vector{10, 11, count, 13, 14, 15});
  }
  test::call_driver("cuGraphExecDestroy", capture.executable);
}

TEST_CASE_FIXTURE(HeldStream, "the wait at the bound covers a raw pointer that the host uses") {
  auto x = engine.upload(std::vector{9});
  blocker.hold(held);
  REQUIRE(test::call_driver("cuMemcpyDtoDAsync_v2", out.data(), x.data(), sizeof(int), held) == 0);
  x = {};
  engine.allocate<char>(engine.device().memory_bytes / 12).data();
  std::thread releaser([this] {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    blocker.release();
  });
  churn();
  CHECK(!blocker.is_holding());
  releaser.join();
  engine.synchronize();
  CHECK(out.download()[0] == 9);
}

TEST_CASE_FIXTURE(HeldStream, "a copy from another context keeps its source until it has run") {
  void* context = nullptr;
  REQUIRE(test::call_driver("cuCtxCreate_v2", &context, 0U, 0) == 0);
  {
    const cukiln::Engine second({.device = ""});
    REQUIRE(second.context() != engine.context());
    test::call_driver("cuCtxSetCurrent", engine.context());
    out.subview(1, 1).copy_from(second.upload(std::vector{6}));
    auto source = second.upload(std::vector{5});
    blocker.hold(held);
    out.subview(0, 1).copy_from_async(source, held);
    source = {};
    std::vector<cukiln::Buffer<int>> buffers(10);
    for (auto& buffer : buffers) buffer = second.zeros<int>(1);
    CHECK(finish() == std::vector{5, 6, 0, 0, 0, 0});
  }
  test::call_driver("cuCtxDestroy_v2", context);
  test::call_driver("cuCtxSetCurrent", engine.context());
}

TEST_CASE("a tracker is done once the work of all its streams is, and its graphs are gone") {
  const HeldStream streams;
  const auto tracker = streams.engine.track_work();
  CHECK(tracker.done());
  streams.blocker.hold(streams.held);
  for (auto* stream : {streams.held, streams.other}) tracker.note(stream);
  streams.engine.stream(streams.other).synchronize();
  CHECK(!tracker.done());
  streams.blocker.release();
  tracker.wait();
  CHECK(tracker.done());

  void* graph = nullptr;
  REQUIRE(test::call_driver("cuStreamBeginCapture_v2", streams.other, 0) == 0);
  CHECK((streams.engine.is_capturing(streams.other) && !streams.engine.is_capturing(streams.held)));
  CHECK(tracker.done());
  tracker.note(streams.other);
  REQUIRE(test::call_driver("cuStreamEndCapture", streams.other, &graph) == 0);
  CHECK(!tracker.done());
  test::call_driver("cuGraphDestroy", graph);
  CHECK(test::eventually([&] { return tracker.done(); }));
}
