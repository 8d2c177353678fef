#include "support/live.hpp"

TEST_CASE("dropped memory goes back to the driver") {
  const auto engine = test::gpu();
  engine.zeros<int>(1);
  engine.release_memory();
  const auto at_first = test::free_device_memory(engine);
  const auto total = static_cast<long>(engine.device().memory_bytes);
  const auto lost = [&] { return at_first - test::free_device_memory(engine); };

  const auto stream = engine.stream();
  long most = 0;
  for (int i = 0; i < 300; ++i) {
    const auto buffer = engine.allocate<char>(total / 400 + i * 100'000);
    buffer.zero_async(stream);
    if (i % 2 == 0) buffer.data();
    most = std::max(most, lost());
  }
  CHECK(most <= total / 5);

  // One that is held does not stand in the way of the next.
  for (int i = 0; i < 2; ++i) CHECK(engine.allocate<char>(at_first / 10 * 9).data() != nullptr);
  engine.synchronize();
  CHECK(lost() <= total / 16 + (64 << 20));

  // The host gets the spare memory too.
  engine.allocate<char>(total / 40);
  void* address = nullptr;
  CHECK(test::call_driver("cuMemAlloc_v2", &address, at_first - total / 100) == 0);
  test::call_driver("cuMemFree_v2", address);

  engine.allocate<char>(total / 40).data();
  engine.release_memory();
  CHECK(lost() <= 4 << 20);
}

TEST_CASE("memory that is not from the pool has a handle for other processes") {
  const auto engine = test::device({.device = "0", .memory_pool = false});
  const auto buffer = engine.allocate<char>(4 << 20);
  std::array<char, 64> handle{};
  REQUIRE(test::call_driver("cuCtxSetCurrent", engine.context()) == 0);
  CHECK(test::call_driver("cuIpcGetMemHandle", handle.data(), buffer.data()) == 0);
}
