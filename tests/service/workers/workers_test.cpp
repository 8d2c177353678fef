#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

using namespace std::chrono_literals;

cukiln::Compiler uncached(const cukiln::WorkerOptions& workers = {}) {
  return cukiln::Compiler({.cache = {.enabled = false}, .workers = workers});
}

bool compiles(const cukiln::Compiler& compiler, int number, const cukiln::Options& options = {}) {
  const auto source =
      test::storing(std::to_string(number), options.find_header ? "#include <h>" : "");
  return test::stored_number(compiler.compile(source, "sm_90", options)) == number;
}

/// Does something while the worker is in mid-compile.
cukiln::Options meanwhile(const std::function<void()>& action) {
  return {.find_header = [action](std::string_view) {
    action();
    return "";
  }};
}

void signal_workers(int signal) {
  for (const int worker : test::workers_of(getpid())) kill(worker, signal);
}

}  // namespace

TEST_CASE("a macro bomb and a template explosion time out, and the other compiles go on") {
  const auto compiler = uncached({.count = 3, .timeout_seconds = 2});
  auto bomb = compiler.compile_async({"bomb.cu", test::macro_bomb()}, "sm_90");
  auto explosion = compiler.compile_async(
      test::storing(
          "B<60, int>::v",
          "\ntemplate <int N, class T> struct B { enum { v = B<N - 1, T*>::v | B<N - 1, T "
          "const*>::v }; };\ntemplate <class T> struct B<0, T> { enum { v = 1 }; };"),
      "sm_90");
  CHECK(compiles(compiler, 1));
  REFUSAL(bomb.get()).is("timeout").at("bomb.cu", 42).says("2 s").says("'MORE' expands");
  REFUSAL(explosion.get()).is("timeout").at("k.cu", 2).says("'B'");
  CHECK(compiles(compiler, 2));
}

TEST_CASE("signals that cut the host's waits short do not use up a compile's time") {
  struct sigaction handler {};
  struct sigaction before {};
  handler.sa_handler = [](int) {};
  sigaction(SIGUSR1, &handler, &before);
  {
    // Were each counted as a whole step of the wait, 3,000 would end the compile.
    const std::jthread signaller([host = pthread_self()](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(20us)) pthread_kill(host, SIGUSR1);
    });
    const auto source =
        test::storing("5", "#include <cuda/std/tuple>\n#include <cuda/std/complex>");
    CHECK(test::stored_number(uncached({.timeout_seconds = 60}).compile(source, "sm_90")) == 5);
    REFUSAL(uncached({.timeout_seconds = 1}).compile({"k.cu", test::macro_bomb()}, "sm_90"))
        .is("timeout");
  }
  sigaction(SIGUSR1, &before, nullptr);
}

TEST_CASE("the command's --timeout limits a compile") {
  const test::Scratch scratch;
  test::cukiln_json(
      {"compile", scratch.write("k.cu", test::macro_bomb()), "--arch", "sm_90", "--timeout", "0.2"})
      .refusal(1)
      .is("timeout");
}

TEST_CASE("a compile that passes its limit of memory is stopped") {
  REFUSAL(uncached({.memory_bytes = 20 << 20}).compile({"k.cu", test::macro_bomb()}, "sm_90"))
      .is("resource-limit")
      .says("20 MiB of memory");
}

TEST_CASE("a worker that crashes is a diagnostic, and one that dies while idle is replaced") {
  const auto compiler = uncached();
  REFUSAL(compiles(compiler, 1, meanwhile([] { signal_workers(SIGUSR1); })))
      .is("compiler-crash")
      .says("User defined signal 1");
  REFUSAL(compiles(compiler, 1, meanwhile([] { signal_workers(SIGKILL); }))).says("was killed");
  CHECK(compiles(compiler, 2));
  signal_workers(SIGKILL);
  CHECK(compiles(compiler, 3));
}

TEST_CASE("find_header may throw, compile, and take longer than the limit") {
  const auto compiler = uncached({.count = 1, .timeout_seconds = 1.5});
  CHECK_THROWS_AS(compiles(compiler, 1, meanwhile([] { throw std::range_error("mine"); })),
                  std::range_error);
  CHECK(compiles(compiler, 2, meanwhile([&] {
                   CHECK(compiles(compiler, 3));
                   usleep(1'600'000);
                 })));
}

TEST_CASE("compiles run side by side, up to the count of workers") {
  const auto compiler = uncached({.count = 3});
  std::atomic<int> begun = 0;
  std::atomic<bool> met = true;
  std::atomic<bool> has_stalled = false;
  std::vector<cukiln::Job> jobs;
  for (int number = 1; number <= 7; ++number) {
    jobs.push_back({test::storing(std::to_string(number), "#include <h>"), meanwhile([&] {
                      ++begun;
                      const auto start = std::chrono::steady_clock::now();
                      if (!test::eventually([&] { return begun >= 3; })) met = false;
                      if (std::chrono::steady_clock::now() - start > 900ms) has_stalled = true;
                    })});
  }
  const auto others = test::workers_of(getpid()).size();
  const auto images = compiler.compile_all(jobs, "sm_90");
  CHECK(met);
  CHECK((has_stalled || test::workers_of(getpid()).size() <= others + 3));
  for (int i = 0; i < 7; ++i) CHECK(test::stored_number(images.at(i)) == i + 1);
}

TEST_CASE("equal requests in flight share one compile, also without a cache") {
  const auto compiler = uncached({.count = 4, .timeout_seconds = 1});
  const std::vector<cukiln::Job> jobs(6, {{"k.cu", test::macro_bomb()}});
  try {
    compiler.compile_all(jobs, "sm_90");
  } catch (const cukiln::Error& error) {
    CHECK(error.diagnostics().size() == 1);
  }
  const auto counts = compiler.cache_counts();
  CHECK((counts.misses == 1 && counts.memory_hits == 5));
}

TEST_CASE("requests that differ only in what find_header answers do not share") {
  std::vector<cukiln::Job> jobs;
  for (int number = 1; number <= 4; ++number) {
    jobs.push_back({test::storing("N", "#include <h>"), {.find_header = [number](std::string_view) {
                      return fmt::format("#define N {}\n", number);
                    }}});
  }
  const auto images = uncached().compile_all(jobs, "sm_90");
  for (int i = 0; i < 4; ++i) CHECK(test::stored_number(images.at(i)) == i + 1);
}

TEST_CASE("a batch reports every failure and keeps the rest") {
  const test::Scratch scratch;
  const auto compiler = test::compiler_in(scratch);
  std::string said;
  try {
    compiler.compile_all(
        {{test::storing("x", "", "a.cu")}, {test::storing("1")}, {test::storing("y", "", "b.cu")}},
        "sm_90");
  } catch (const cukiln::Error& error) {
    said = error.what();
  }
  CHECK((test::has(said, "a.cu:2") && test::has(said, "b.cu:2")));
  CHECK(compiler.compile(test::storing("1"), "sm_90").cache() == cukiln::CacheUse::hit);
}

TEST_CASE("a future tells whether it is done, and gives its outcome to each copy") {
  const auto compiler = uncached({.timeout_seconds = 1});
  const auto endless = compiler.compile_async({"bomb.cu", test::macro_bomb()}, "sm_90");
  CHECK(!endless.done());
  CHECK(endless.done(HUGE_VAL));
  for (const auto& copy : {endless, endless}) REFUSAL(copy.get()).is("timeout");
  REFUSAL(cukiln::Future<cukiln::Image>().get()).is("invalid-handle").says("the future");
  for (const double wrong : {-1.0, std::nan("")})
    REFUSAL(uncached({.timeout_seconds = wrong})).is("invalid-option").says("timeout_seconds");
}

TEST_CASE("find_header and the log's sink may drop the last copy of their compiler") {
  for (const bool is_by_sink : {false, true}) {
    std::optional<cukiln::Compiler> compiler;
    std::mutex setting_up;
    const auto drop_if = [&](bool is_turn) {
      const std::lock_guard lock(setting_up);
      if (is_turn) compiler.reset();
    };
    std::unique_lock lock(setting_up);
    compiler.emplace(cukiln::CompilerOptions{
        .log = {cukiln::LogLevel::debug, [&](auto, auto) { drop_if(is_by_sink); }}});
    const auto future =
        compiler->compile_async({"k.cu", "#include \"one.h\"\n__global__ void k() { int unused; }"},
                                "sm_80", {.find_header = [&](std::string_view) {
                                  drop_if(!is_by_sink);
                                  return "";
                                }});
    lock.unlock();
    CHECK(future.get().warnings().size() == 1);
    CHECK(!compiler);
  }
}

TEST_CASE("a future outlives its compiler, even if its own compile holds the last copy") {
  auto future = uncached().compile_async(test::storing("1"), "sm_90");
  CHECK(test::stored_number(future.get()) == 1);
  {
    const auto compiler = uncached();
    future = compiler.compile_async(test::storing("2", "#include <h>"), "sm_90",
                                    meanwhile([compiler] { compiler.cache_counts(); }));
  }
  CHECK(test::stored_number(future.get()) == 2);
}

TEST_CASE("without a worker the host compiles, with one warning unless it asked for that") {
  const test::Scratch scratch;
  for (const auto& program : {scratch.path("absent"), test::build_path("bin/cukiln")}) {
    const auto compiler = uncached({.program = program});
    const auto first = compiler.compile(test::storing("1"), "sm_90");
    REQUIRE(first.warnings().size() == 1);
    test::Refusal{first.warnings()[0]}.is("missing-worker").says(program);
    CHECK(compiler.compile(test::storing("2"), "sm_90").warnings().empty());
  }
  const auto in_process = uncached({.count = 0, .program = scratch.path("absent")});
  CHECK(in_process.compile(test::storing("1"), "sm_90").warnings().empty());
  CHECK(test::run({test::build_path("lib/cukiln-worker"), "another build"}).status == 2);
}

TEST_CASE("alone: the life of workers" * doctest::skip()) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto brief = uncached({.idle_seconds = 0.1});  // It holds the worker's program open.
  const auto before = threads();
  const auto is_clean = [&] { return test::workers_of(getpid()).empty() && threads() == before; };
  CHECK(is_clean());
  brief.compile_async(test::storing("1"), "sm_90").get();
  CHECK(test::eventually(is_clean));
  {
    const auto compiler = uncached();
    CHECK(compiles(compiler, 1));
    const auto workers = test::workers_of(getpid());
    REQUIRE(workers.size() == 1);
    CHECK(getpgid(workers[0]) != getpgrp());

    if (fork() == 0) _exit(compiles(compiler, 2) && test::workers_of(getpid()).size() == 1 ? 0 : 1);
    int status = -1;
    wait(&status);
    CHECK(status == 0);
    CHECK((compiles(compiler, 3) && test::workers_of(getpid()) == workers));
  }
  CHECK(test::workers_of(getpid()).empty());

  std::signal(SIGCHLD, SIG_IGN);
  close(STDIN_FILENO);
  CHECK(compiles(uncached(), 4));
  REFUSAL(compiles(uncached(), 5, meanwhile([] { signal_workers(SIGKILL); }))).is("compiler-crash");
}

TEST_CASE("workers start on demand, go when idle, and serve a host that forks or reaps") {
  test::run_alone("alone: the life of workers");
}

TEST_CASE("a worker in mid-compile ends with its host") {
  const test::Scratch scratch;
  const int host = test::start({test::build_path("bin/cukiln"), "compile", "--arch", "sm_90",
                                scratch.write("k.cu", test::macro_bomb())},
                               {});
  REQUIRE(test::eventually([host] { return !test::workers_of(host).empty(); }));
  const auto maps = fmt::format("/proc/{}/maps", test::workers_of(host)[0]);
  const auto has_nvrtc = [&maps] {
    std::string text;
    return std::getline(std::ifstream(maps), text, '\0') && test::has(text, "libnvrtc");
  };
  REQUIRE(test::eventually(has_nvrtc));
  kill(host, SIGKILL);
  test::finish(host);
  CHECK(test::eventually(std::not_fn(has_nvrtc)));
}
