#include "support/kernels.hpp"

namespace {

struct TwoStreams {
  cukiln::Engine engine = test::emulator();
  cukiln::Module module = engine.module(
      {"k.cu",
       "__global__ void put(int* x) { x[threadIdx.x] = threadIdx.x + 1; }\n"
       "__global__ void get(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x]; }\n"
       "__global__ void count(int* x) { atomicAdd(x, 1); }"},
      {.checked = true});
  cukiln::Stream first = engine.stream();
  cukiln::Stream second = engine.stream();
  cukiln::Buffer<int> x = engine.zeros<int>(64);
  cukiln::Buffer<int> y = engine.zeros<int>(64);

  template <class... Arguments>
  void launch(const char* name, cukiln::StreamRef stream, const Arguments&... arguments) const {
    module.kernel(name)({.grid = 1, .block = 32, .stream = stream}, arguments...);
  }
  test::Refusal outcome() const { return REFUSAL(engine.synchronize()); }
  bool is_quiet() const { return is_silent(outcome()); }
};

}  // namespace

TEST_CASE_FIXTURE(TwoStreams, "launches in two streams race, and both places are named") {
  launch("put", first, x);
  launch("get", second, x, y);
  outcome()
      .is("data-race")
      .at("k.cu", 2)
      .says("a launch of 'put' in another stream")
      .says("that write is at k.cu:1");
  launch("get", first, x, y);
  launch("put", second, x);
  outcome().is("data-race").at("k.cu", 1).says("that read is at k.cu:2");
}

TEST_CASE_FIXTURE(TwoStreams,
                  "an event, a wait of the host's and the default stream give an order") {
  const std::vector<std::function<void()>> ways{[this] { second.wait(first.record()); },
                                                [this] { first.synchronize(); },
                                                [this] { first.record().synchronize(); },
                                                [this] { CHECK(first.done()); },
                                                [this] { launch("count", {}, y); },
                                                [this] {
                                                  const auto third = engine.stream();
                                                  third.wait(first.record());
                                                  second.wait(third.record());
                                                }};
  for (const auto& order : ways) {
    launch("put", first, x);
    order();
    launch("get", second, x, y);
    CHECK(is_quiet());
  }
  const auto too_early = first.record();
  launch("put", first, x);
  second.wait(too_early);
  second.synchronize();
  launch("get", second, x, y);
  outcome().is("data-race");
}

TEST_CASE_FIXTURE(TwoStreams,
                  "streams may share what they read, what is atomic, and a buffer's parts") {
  launch("get", first, x, y.subview(0, 32));
  launch("get", second, x, y.subview(32, 32));
  launch("count", first, x.subview(40, 1));
  launch("count", second, x.subview(40, 1));
  x.subview(41, 9).zero_async(second);
  CHECK(is_quiet());
}

TEST_CASE_FIXTURE(TwoStreams,
                  "a copy races with a launch in another stream, whichever comes first") {
  std::vector<int> host(4);
  launch("put", first, x);
  x.subview(30, 4).download_async(host, second);
  outcome()
      .is("data-race")
      .at("k.cu", 1)
      .says("a copy to the host reads offset 120")
      .says("thread (30, 0, 0)");
  x.subview(30, 4).upload_async(host, second);
  launch("get", first, x, y);
  outcome()
      .is("data-race")
      .at("k.cu", 2)
      .says("a copy to the device")
      .says("16 bytes from offset 120");
  x.zero_async(first);
  y.copy_from_async(x, second);
  outcome().is("data-race").says("a fill with zeros");
}

TEST_CASE_FIXTURE(TwoStreams,
                  "a host buffer must stay as it is until its copy has been waited for") {
  auto host = engine.allocate_host<int>(64);
  host.data()[3] = 1;
  x.upload_async(host, first);
  second.synchronize();
  host.data()[3] = 2;
  outcome().is("data-race").says("the host changed a host buffer");

  x.upload_async(host, first);
  launch("put", first, x);
  x.download_async(host, first);
  first.synchronize();
  host.data()[3] = 3;
  CHECK(is_quiet());
}
