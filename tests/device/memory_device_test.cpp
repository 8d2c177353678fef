#include <numeric>

#include "support/support.hpp"

namespace {

/// `slow(x, cycles)` doubles *x after spinning.
const cukiln::Source slow_source{"slow.cu",
                                 "__global__ void slow(int* x, long long cycles) { for (auto end = "
                                 "clock64() + cycles; clock64() < end;) {} *x *= 2; }"};
constexpr long long a_while = 100'000'000;

}  // namespace

TEST_CASE("views copy parts of buffers") {
  const auto engine = test::device();
  const auto a = engine.upload(std::array{1, 2, 3, 4, 5});
  const auto b = engine.zeros<int>(4);
  b.subview(1, 2).copy_from(a.subview(3, 2));
  a.subview(0, 2).zero();
  CHECK(b.download() == std::vector{0, 4, 5, 0});
  CHECK(engine.view(a.data() + 1, 2).download() == std::vector{0, 3});
  REFUSAL(engine.allocate<char>(std::size_t{1} << 45)).is("out-of-memory").says("free of");
}

TEST_CASE("asynchronous copies take their turn in a stream, and a plain copy waits for it") {
  const auto engine = test::device();
  const auto slow = engine.kernel(slow_source, "slow");
  const auto stream = engine.stream();
  const auto host = engine.allocate_host<int>(2);
  const auto x = engine.allocate<int>(1);
  host[0] = 3;
  x.upload_async({host.data(), 1}, stream);
  slow({.threads = 1, .stream = stream}, x, a_while);
  x.download_async({host.data() + 1, 1}, stream);
  slow({.threads = 1, .stream = stream}, x, a_while);
  CHECK(x.download()[0] == 12);
  CHECK(host[1] == 6);
  CHECK(stream.done());
}

TEST_CASE("events order streams and time them") {
  const auto engine = test::device();
  const auto slow = engine.kernel(slow_source, "slow");
  const auto first = engine.stream();
  const auto second = engine.stream();
  const auto x = engine.upload(std::vector{1});
  const auto copy = engine.zeros<int>(1);
  const auto start = first.record();
  slow({.threads = 1, .stream = first}, x, a_while);
  const auto end = first.record();
  second.wait(end);
  copy.copy_from_async(x, second);
  second.synchronize();
  CHECK(end.done());
  CHECK(copy.download()[0] == 2);
  CHECK(end.milliseconds_since(start) > 10);  // No GPU runs at 10 GHz.
}

TEST_CASE("a kernel that is dropped still runs") {
  const auto engine = test::device();
  const auto x = engine.upload(std::vector{21});
  const auto stream = engine.stream();
  engine.kernel(slow_source, "slow")({.threads = 1, .stream = stream}, x, a_while);
  CHECK(x.download()[0] == 42);
}
