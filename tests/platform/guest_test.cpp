#include <sys/resource.h>
#include <csignal>
#include <thread>

#include "support/command.hpp"

namespace {

void on_signal(int, siginfo_t*, void*) {}

const cukiln::Source trivial_source{"k.cu", "__global__ void k(int* x) { int unused; *x = 1; }"};

struct sigaction action_of(int signal) {
  struct sigaction action {};
  sigaction(signal, nullptr, &action);
  return action;
}

}  // namespace

// NVRTC disturbs the handlers on a process's first compile.
TEST_CASE("alone: first compiles on several threads" * doctest::skip()) {
  struct sigaction ours {};
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO;
  sigaction(SIGTERM, &ours, nullptr);
  std::signal(SIGINT, SIG_DFL);
  std::vector<struct sigaction> before;
  for (int signal = 1; signal < 32; ++signal) before.push_back(action_of(signal));

  std::vector<std::size_t> kernels(4);
  std::vector<std::thread> threads;
  threads.reserve(kernels.size());
  for (auto& count : kernels)
    threads.emplace_back([&count, name = std::to_string(threads.size())] {
      count = test::compile({name, trivial_source.content()}).kernels().size();
    });
  for (auto& thread : threads) thread.join();
  test::compile(test::ptx(".visible .entry k() { ret; }"));

  CHECK(kernels == std::vector<std::size_t>(4, 1));
  constexpr int meaningful = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER;
  for (int signal = 1; signal < 32; ++signal) {
    INFO("signal ", signal);
    CHECK((action_of(signal).sa_handler == before[signal - 1].sa_handler));
    CHECK((action_of(signal).sa_flags & meaningful) == (before[signal - 1].sa_flags & meaningful));
  }
}

TEST_CASE("compiling leaves the host's signal handlers as they were, and prints nothing") {
  for (const char* workers : {"CUKILN_WORKERS=0", "CUKILN_WORKERS=2"}) {
    CHECK(test::run_alone("alone: first compiles on several threads", {workers, "CUKILN_CACHE=0"})
              .err.empty());
  }
}

TEST_CASE("the log goes to the host's sink, from the level that it chose") {
  std::vector<std::pair<cukiln::LogLevel, std::string>> heard;
  const auto sink = [&heard](cukiln::LogLevel level, std::string_view text) {
    heard.emplace_back(level, text);
  };
  cukiln::Compiler({.log = {.level = cukiln::LogLevel::warning, .sink = sink}})
      .compile(trivial_source, "sm_90");
  REQUIRE(heard.size() == 1);
  CHECK(heard[0].first == cukiln::LogLevel::warning);
  CHECK(test::has(heard[0].second, "\"unused\" was declared but never referenced"));

  heard.clear();
  cukiln::Compiler({.log = {.sink = sink}, .cache = {.enabled = false}})
      .compile(trivial_source, "sm_90");
  REQUIRE(heard.size() == 3);
  CHECK(test::has(heard[1].second, "compiled k.cu for sm_90"));
}

TEST_CASE("a sink that throws does not fail the compile") {
  const auto sink = [](cukiln::LogLevel, std::string_view) { throw std::runtime_error("full"); };
  CHECK(
      cukiln::Compiler({.log = {.sink = sink}}).compile(trivial_source, "sm_90").kernels().size() ==
      1);
}

TEST_CASE("a compile in the host that fails leaves the limit on the stack as it was") {
  rlimit before{};
  rlimit after{};
  getrlimit(RLIMIT_STACK, &before);
  REFUSAL(cukiln::Compiler({.workers = {.count = 0}}).compile({"k.cu", "#error\n"}, "sm_90"))
      .is("compile-error");
  getrlimit(RLIMIT_STACK, &after);
  CHECK(after.rlim_cur == before.rlim_cur);
}
