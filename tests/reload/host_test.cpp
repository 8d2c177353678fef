// What the host program sees of reloading, apart from the code that runs.
#include <atomic>
#include <thread>

#include "support/command.hpp"
#include "support/live.hpp"
#include "support/numbers.hpp"

TEST_CASE("alone: threads and reloading" * doctest::skip()) {
  const bool is_on = std::string_view(std::getenv("CUKILN_RELOAD")) == "1";
  const test::Scratch scratch;
  const auto path = scratch.write("k.cu", test::kernel_storing("1"));
  {
    const cukiln::Engine engine({.device = "emulator", .workers = {.count = 0}});
    const auto image = engine.compile(cukiln::Source::file(path));
    const auto threads = test::count_in("/proc/self/task");
    const auto module = engine.load(image);
    CHECK(test::count_in("/proc/self/task") == threads + (is_on ? 1 : 0));
    if (is_on) CHECK(module.reload(test::kernel_storing("2")).get().image);
    if (is_on) CHECK(!module.reload("oops").get().image);
    if (!is_on) REFUSAL(module.reload("")).is("invalid-option").says("CUKILN_RELOAD=1");
  }
  CHECK(test::eventually([] { return test::count_in("/proc/self/task") == 1; }));
}

TEST_CASE("CUKILN_RELOAD=1 starts a thread that ends with the engine, and prints nothing") {
  for (const char* setting : {"CUKILN_RELOAD=0", "CUKILN_RELOAD=1"})
    CHECK(test::run_alone("alone: threads and reloading", {setting}).err.empty());
}

TEST_CASE("alone: edits that nobody listens to" * doctest::skip()) {
  const test::Scratch scratch;
  const auto path = scratch.write("k.cu", "__device__ int total;");
  const cukiln::Engine engine({.device = "emulator", .reload = {.enabled = true}});
  const auto module = engine.module(cukiln::Source::file(path));
  const auto has_said = [](const char* phrase) {
    return test::eventually([phrase] { return test::has(test::read("/proc/self/fd/2"), phrase); });
  };
  scratch.write("k.cu", "\noops");
  CHECK(has_said("k.cu:2:"));
  scratch.write("k.cu", "__device__ float total;");
  CHECK(has_said("warning[lost-value]"));
}

TEST_CASE(
    "with CUKILN_RELOAD=1 and no callback, a broken save and a lost value go to standard error") {
  const auto outcome = test::run_alone("alone: edits that nobody listens to", {"CUKILN_RELOAD=1"});
  CHECK(test::has(outcome.err, "error[compile-error]"));
}

TEST_CASE("a broken edit reaches the log") {
  std::string logged;
  test::Live live(
      {.device = "emulator",
       .log = {cukiln::LogLevel::warning,
               [&logged](cukiln::LogLevel, std::string_view text) { logged += text; }}});
  const auto module = live.open(test::kernel_storing("1"));
  live.save("k.cu", test::kernel_storing("oops"));
  live.refuse();
  CHECK((test::has(logged, "k.cu:2:") && test::has(logged, "last good code")));
}

TEST_CASE("a callback may throw, launch, and drop the module and the engine") {
  const test::Scratch scratch;
  std::optional<cukiln::Engine> engine;
  cukiln::Kernel kernel;
  std::atomic<int> calls = 0;
  std::atomic<int> stored = 0;
  std::mutex setting_up;
  const auto callback = [&](const cukiln::Reload&) {
    const std::lock_guard lock(setting_up);
    if (++calls == 1) throw std::runtime_error("from the host");
    const auto out = engine->zeros<int>(1);
    kernel(cukiln::threads(1), out);
    kernel = {};
    engine.reset();
    stored = out.download()[0];
  };
  {
    const std::lock_guard lock(setting_up);
    engine =
        test::device({.device = "emulator", .reload = {.enabled = true, .callback = callback}});
    const auto path = scratch.write("k.cu", test::kernel_storing("1"));
    kernel = engine->kernel(cukiln::Source::file(path), "k");
  }
  scratch.write("k.cu", test::kernel_storing("2"));
  REQUIRE(test::eventually([&] { return calls == 1; }));
  scratch.write("k.cu", test::kernel_storing("3"));
  CHECK(test::eventually([&] { return stored == 3; }));
  const std::lock_guard callback_has_ended(setting_up);
}

TEST_CASE("the log's sink may drop the module and the engine during a reload") {
  for (const std::string phrase : {"k.cu for", "unused", "reloading k.cu"}) {
    INFO(phrase);
    std::optional<cukiln::Module> module;
    std::mutex setting_up;
    std::atomic<int> callbacks = 0;
    auto life = std::make_shared<int>();
    const std::weak_ptr sink_life = life;
    std::atomic<bool> is_armed = false;
    auto sink = [&, life = std::move(life)](cukiln::LogLevel, std::string_view message) {
      if (!is_armed || !test::has(message, phrase)) return;
      const std::lock_guard lock(setting_up);
      module.reset();
    };
    {
      const std::lock_guard lock(setting_up);
      const cukiln::Engine engine(
          {.device = "emulator",
           .log = {cukiln::LogLevel::debug, std::move(sink)},
           .reload = {.enabled = true, .callback = [&](const cukiln::Reload&) { ++callbacks; }}});
      module = engine.module({"k.cu", "__global__ void k() {}"});
      is_armed = true;
      module->reload("__global__ void k() { int unused; }");
    }
    REQUIRE(test::eventually([&] { return sink_life.expired(); }));
    const std::lock_guard sink_has_ended(setting_up);
    CHECK(callbacks == 0);
  }
}

TEST_CASE("a module may be dropped while its edit compiles, and leaves no file open") {
  test::Live live({.device = "emulator", .workers = {.count = 1}});
  std::ptrdiff_t open_files = 0;
  for (int round = 0; round < 12; ++round) {
    const auto module = live.open(test::kernel_storing("1"));
    if (round == 0) CHECK(module.reload(test::kernel_storing("2")).get().image);
    if (round == 0) open_files = test::count_in("/proc/self/fd");
    module.reload(test::kernel_storing("oops"));
    std::this_thread::sleep_for(std::chrono::milliseconds(round));
  }
  // The one worker may have been started since.
  CHECK(test::eventually([&] { return test::count_in("/proc/self/fd") <= open_files + 3; }));
}

TEST_CASE("a watch compiles at once, even what is broken, and ends with its handle") {
  const test::Scratch scratch;
  const auto engine = test::device({.device = "emulator"});
  std::atomic<int> failures = 0;
  std::atomic<int> images = 0;
  auto watch =
      engine.watch(cukiln::Source::file(scratch.write("k.cu", "oops")), {},
                   [&](const cukiln::Reload& reload) { ++(reload.image ? images : failures); });
  REQUIRE(test::eventually([&] { return failures == 1; }));
  scratch.write("k.cu", test::kernel_storing("1"));
  REQUIRE(test::eventually([&] { return images == 1; }));
  watch = {};
  scratch.write("k.cu", "oops again");
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  CHECK(failures + images == 2);
}

TEST_CASE("the future of a reload says so if its module has gone") {
  const cukiln::Engine engine({.device = "emulator", .reload = {.enabled = true}});
  const auto outcome =
      engine.module({"k.cu", test::kernel_storing("1")}).reload(test::macro_bomb());
  REFUSAL(outcome.get()).is("invalid-handle").says("module went away");
}
