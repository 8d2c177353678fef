#include <unistd.h>

#include <atomic>

#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

struct HostInterrupt {};

int interrupt_checks = 0;

void interrupt_at_third_check() {
  if (++interrupt_checks % 3 == 0) throw HostInterrupt();
}

}  // namespace

TEST_CASE("an interrupt ends a compile, a batch and tuning, and no callback comes after it") {
  const cukiln::Engine engine(
      {.device = "emulator", .cache = {.enabled = false}, .workers = {.timeout_seconds = 0}});
  const cukiln::Source endless{"k.cu", "#include <h>\n" + test::macro_bomb()};
  std::atomic<int> asked = 0;
  const cukiln::Options options{.find_header = [&asked](std::string_view) { return ++asked, ""; }};
  const auto is_interrupted = [](const std::function<void()>& call) {
    const cukiln::InterruptCheck check(&interrupt_at_third_check);
    CHECK_THROWS_AS(call(), HostInterrupt);
  };
  is_interrupted([&] { engine.compile(endless, options); });
  is_interrupted([&] { engine.compile_all(std::vector<cukiln::Job>(40, {endless, options})); });
  is_interrupted([&] {
    cukiln::tune(engine, endless, "k",
                 {.candidates = cukiln::combinations({{"N", {1, 2, 3}}}),
                  .launch = [](const cukiln::Candidate&) { return cukiln::threads(1); },
                  .compile = options});
  });
  CHECK(test::workers_of(getpid()).size() <= 3);
  const int asked_so_far = asked;
  CHECK(test::stored_number(engine.compile(test::storing("7"))) == 7);
  CHECK(asked == asked_so_far);
}

TEST_CASE("an interrupt ends an emulated kernel on whichever thread it runs") {
  const cukiln::Engine engine({.device = "emulator"});
  const auto kernel = engine.kernel({"k.cu",
                                     "__global__ void k(volatile int* x, int block) { while "
                                     "(blockIdx.x == block && *x == 0) {} }"},
                                    "k");
  const auto x = engine.zeros<int>(1);
  for (const int block : {0, 1000, 1999}) {
    const cukiln::InterruptCheck check(&interrupt_at_third_check);
    CHECK_THROWS_AS(kernel({.grid = 2000, .block = 32}, x, block), HostInterrupt);
  }
  CHECK(x.download() == std::vector{0});
}

TEST_CASE("a check is made neither in a call that does not wait nor where it is turned off") {
  const cukiln::Compiler compiler({.cache = {.disk_bytes = 0}});
  interrupt_checks = 0;
  const cukiln::InterruptCheck check(&interrupt_at_third_check);
  {
    const cukiln::InterruptCheck none(nullptr);
    compiler.compile(test::storing("1"), "sm_90");
  }
  CHECK(compiler.compile(test::storing("1"), "sm_90").cache() == cukiln::CacheUse::hit);
  CHECK(interrupt_checks == 0);
}
