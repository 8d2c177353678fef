// What a host may do around a compile, none of which may hang it or harm it.
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include "support/command.hpp"
#include "support/live.hpp"
#include "support/numbers.hpp"

namespace {

namespace fs = std::filesystem;

/// A compile of the bomb ends only if something stops it.
cukiln::Compiler patient(unsigned count = 1, cukiln::LogOptions log = {}) {
  return cukiln::Compiler({.log = std::move(log),
                           .cache = {.enabled = false},
                           .workers = {.count = count, .timeout_seconds = 0}});
}

cukiln::Source bomb(int serial = 0) {
  return {fmt::format("bomb{}.cu", serial), test::macro_bomb()};
}

bool gives(const cukiln::Compiler& compiler, int number) {
  return test::stored_number(compiler.compile(test::storing(std::to_string(number)), "sm_90")) ==
         number;
}

cukiln::Options asking(const std::function<void()>& action) {
  return {.find_header = [action](std::string_view) {
    action();
    return "";
  }};
}

bool holds_in_child(const std::function<bool()>& condition) {
  const int child = fork();
  if (child == 0) {
    alarm(120);
    _exit(condition() ? 0 : 1);
  }
  return test::finish(child) == 0;
}

std::string code_thrown_by(const std::function<void()>& action) try {
  action();
  return "";
} catch (const cukiln::Error& error) {
  return std::string(error.code());
}

std::string text_in_proc(int process, const char* file) {
  std::string text;
  std::getline(std::ifstream(fmt::format("/proc/{}/{}", process, file)), text, '\0');
  return text;
}

int compiling_worker_of(int host) {
  std::vector<int> workers;
  REQUIRE(test::eventually([&] {
    workers = test::workers_of(host);
    return !workers.empty() && test::has(text_in_proc(workers[0], "maps"), "libnvrtc");
  }));
  return workers[0];
}

int start_compile(const test::Scratch& scratch, const std::string& text,
                  const std::string& timeout) {
  return test::start({test::build_path("bin/cukiln"), "compile", "--arch", "sm_90", "--timeout",
                      timeout, scratch.write("k.cu", text)},
                     {"CUKILN_CACHE_DIR=" + scratch.path("cache")}, "/dev/null",
                     scratch.write("errors", ""));
}

}  // namespace

#define IN_OWN_PROCESS(name)         \
  TEST_CASE(name) {                  \
    test::run_alone("alone: " name); \
  }                                  \
  TEST_CASE("alone: " name* doctest::skip())

IN_OWN_PROCESS("descriptors that the host has closed and opened again are left alone") {
  std::vector<int> sockets;
  std::vector<int> counters;
  {
    const test::Live live({.device = "emulator", .cache = {.enabled = false}});
    const auto module = live.open(test::kernel_storing("1"));
    const auto compiler = patient();
    CHECK(gives(compiler, 1));
    CHECK(module.reload(test::kernel_storing("2")).get().image);
    closefrom(3);
    for (int i = 0; i < 8; ++i) {
      std::array<int, 2> ends{};
      REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends.data()) == 0);
      sockets.insert(sockets.end(), ends.begin(), ends.end());
      counters.push_back(eventfd(7, EFD_NONBLOCK));
    }
    CHECK(gives(compiler, 2));
    const auto kernel = module.kernel("k");
    live.save("k.cu", test::kernel_storing("3"));
    CHECK(test::eventually([&] { return live.run(kernel) == 3; }));
  }
  for (const int socket : sockets) {
    char byte = 0;
    CHECK((read(socket, &byte, 1) == -1 && errno == EAGAIN));
  }
  for (const int counter : counters) {
    eventfd_t value = 0;
    CHECK((eventfd_read(counter, &value) == 0 && value == 7));
  }
}

IN_OWN_PROCESS("a child of fork has its parent's results and does not wait for the rest") {
  const auto compiler = patient(2);
  const auto ended = compiler.compile_async(test::storing("1"), "sm_90");
  ended.get();
  const auto pending = compiler.compile_async(bomb(), "sm_90");
  compiling_worker_of(getpid());
  CHECK(holds_in_child([&] {
    return test::stored_number(ended.get()) == 1 && pending.done() &&
           code_thrown_by([&] { pending.get(); }) == "forked-process";
  }));
  CHECK(pending.cancel());
}

IN_OWN_PROCESS("a child of fork emulates though another thread was in a launch") {
  const cukiln::Source source{"k.cu", R"(#include <cuda_fp16.h>
__global__ void spin(volatile int* flags, __half* sum) {
  while (flags[1] == 0) atomicAdd(sum, __half(0)), flags[0] = 1;
}
__global__ void count(__half* sums) { atomicAdd(sums + threadIdx.x, __half(2)); })"};
  const cukiln::Engine engine({.device = "emulator"});
  const auto module = engine.module(source, {.checked = false});
  auto flags = engine.allocate_managed<int>(2);
  auto sum = engine.zeros<std::uint16_t>(1);
  const std::atomic_ref started(flags.data()[0] = 0);
  const std::atomic_ref stop(flags.data()[1] = 0);
  std::jthread spinner(
      [kernel = module.kernel("spin"), at = flags.data(), to = static_cast<void*>(sum.data())] {
        kernel({.grid = 1, .block = 32}, at, to);
      });
#ifndef __SANITIZE_ADDRESS__  // A child could inherit a lock of ASan's malloc.
  const std::jthread allocator([&stop] {
    const cukiln::Engine other({.device = "emulator:sm_80"});
    while (stop == 0) other.allocate<int>(1);
  });
#endif
  CHECK(test::eventually([&] { return started == 1; }));
  for (int round = 0; round < 8; ++round) {
    CHECK(holds_in_child([&] {
      if (code_thrown_by([&] { sum.download(); }) != "forked-process") return false;
      sum = {};
      const cukiln::Engine own({.device = "emulator"});
      const auto sums = own.zeros<std::uint16_t>(1024);
      own.load(module.image())
          .kernel("count")({.grid = 1, .block = 1024}, static_cast<void*>(sums.data()));
      return sums.download() == std::vector<std::uint16_t>(1024, 0x4000);
    }));
  }
  stop = 1;
}

IN_OWN_PROCESS("the cache's lock goes with its holder though a fork of that lives on") {
  const test::Scratch scratch;
  const auto source = test::storing("1", "#include <h>");
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  CHECK(holds_in_child([&] {
    test::compiler_in(scratch).compile(
        source, "sm_90", asking([&] {
          char byte = 0;
          close(ends[1]);
          const int lasting = fork();
          if (lasting == 0) _exit(static_cast<int>(read(ends[0], &byte, 1)));
          test::eventually([lasting] { return test::has(text_in_proc(lasting, "stat"), ") S "); });
          _exit(0);
        }));
    return false;
  }));
  std::string log;
  const cukiln::Compiler compiler(
      {.log = {.sink = [&log](auto, std::string_view text) { log += text; }},
       .cache = {.directory = scratch.path("cache")},
       .workers = {.timeout_seconds = 20}});
  compiler.compile(source, "sm_90", asking([] {}));
  CHECK((test::has(log, "compiled k.cu") && !test::has(log, "waiting")));
}

IN_OWN_PROCESS("a child that is forked while another thread logs can compile") {
  std::atomic<int> stage = 0;
  const auto compiler = patient(1, {.sink = [&stage, parent = getpid()](auto, auto) {
                                  if (getpid() != parent || stage.exchange(1) != 0) return;
                                  test::eventually([&stage] { return stage == 2; });
                                }});
  const auto logging = compiler.compile_async(test::storing("1"), "sm_90");
  REQUIRE(test::eventually([&stage] { return stage == 1; }));
  CHECK(holds_in_child([&] { return gives(compiler, 2); }));
  stage = 2;
}

IN_OWN_PROCESS("a child that is forked inside NVRTC is refused it and may use workers") {
  const auto compiler = patient(0);
  CHECK(gives(compiler, 1));
  CHECK(holds_in_child([&] { return gives(compiler, 2); }));
  const auto slow =
      compiler.compile_async(test::storing("1", "#include <cuda/std/complex>"), "sm_90");
  bool was_refused = false;
  while (!was_refused && !slow.done(0.1)) {
    was_refused = holds_in_child([&] {
      return code_thrown_by([&] { gives(compiler, 3); }) == "forked-process" && gives(patient(), 4);
    });
  }
  CHECK(was_refused);
}

TEST_CASE("a worker's crash is seen at once though another process has its end of the socket") {
  const test::Scratch scratch;
  const auto program = scratch.write("worker", fmt::format(R"(#!/bin/sh
exec 3<&0
(while [ -e "$0" ]; do sleep 0.1; done) <&3 &
exec "{}" "$@"
)",
                                                           test::build_path("lib/cukiln-worker")));
  fs::permissions(program, fs::perms::owner_all);
  const cukiln::Compiler compiler(
      {.cache = {.enabled = false}, .workers = {.timeout_seconds = 60, .program = program}});
  const auto others = test::workers_of(getpid());
  const auto crash = [&others] {
    for (const int worker : test::workers_of(getpid())) {
      if (std::count(others.begin(), others.end(), worker) == 0) kill(worker, SIGUSR1);
    }
  };
  REFUSAL(compiler.compile(test::storing("1", "#include <h>"), "sm_90", asking(crash)))
      .is("compiler-crash");
}

TEST_CASE("find_header may wait for any compile, its own request's too") {
  const test::Scratch scratch;
  const cukiln::CompilerOptions options{.cache = {.directory = scratch.path("cache")},
                                        .workers = {.count = 1, .timeout_seconds = 1e6}};
  const cukiln::Compiler compiler(options);
  std::atomic<int> serial = 100;
  std::vector<cukiln::Job> jobs;  // More than it has threads.
  for (int number = 1; number <= 6; ++number) {
    jobs.push_back(
        {test::storing(std::to_string(number), "#include <h>"), asking([&] {
           compiler.compile_async(test::storing(std::to_string(++serial)), "sm_90").get();
         })});
  }
  CHECK(test::stored_number(compiler.compile_all(jobs, "sm_90").back()) == 6);

  for (const auto& inner : {compiler, cukiln::Compiler(options)}) {
    const auto source = test::storing(std::to_string(++serial), "#include <h>");
    const auto same = [&] {
      std::thread([&] { inner.compile(source, "sm_90", asking([] {})); }).join();
    };
    CHECK(test::stored_number(compiler.compile(source, "sm_90", asking(same))) == serial);
  }
}

TEST_CASE("a log's sink may wait for any compile") {
  std::optional<cukiln::Compiler> compiler;
  std::atomic<bool> has_waited = false;
  int inner = 0;
  compiler = patient(
      1, {.sink = [&](auto, auto) {
        if (has_waited.exchange(true)) return;
        inner = test::stored_number(compiler->compile_async(test::storing("1"), "sm_90").get());
      }});
  CHECK((gives(*compiler, 1) && inner == 1));
}

TEST_CASE("a slow sink has one thread at a time, and every message") {
  std::atomic<int> inside = 0;
  std::atomic<int> overlaps = 0;
  std::atomic<int> compiled = 0;
  const auto sink = [&](auto, std::string_view text) {
    overlaps += inside++;
    usleep(30'000);
    compiled += text.starts_with("compiled") ? 1 : 0;
    --inside;
  };
  std::vector<cukiln::Job> jobs;
  for (int number = 1; number <= 8; ++number)
    jobs.push_back({test::storing(std::to_string(number))});
  patient(4, {.sink = sink}).compile_all(jobs, "sm_90");
  CHECK((overlaps == 0 && compiled == 8));
}

TEST_CASE("whatever find_header throws under a watch is a diagnostic") {
  const cukiln::Engine engine({.device = "emulator"});
  std::atomic<bool> is_explained = false;
  const auto watch = engine.watch(test::storing("1", "#include <h>"), asking([] { throw 7; }),
                                  [&](const cukiln::Reload& outcome) {
                                    is_explained = test::has(outcome.diagnostics.at(0).message,
                                                             "an exception ended");
                                  });
  CHECK(test::eventually([&] { return is_explained.load(); }));
}

IN_OWN_PROCESS("compiles that nobody can read end with their compiler") {
  // The child comes first, or the leak checker reports the parent's state that it abandons.
  CHECK(holds_in_child([] {
    static const auto compiler = patient();
    static std::vector<cukiln::Future<cukiln::Image>>* const futures =
        new std::vector<cukiln::Future<cukiln::Image>>;
    for (int serial = 0; serial < 4; ++serial)
      futures->push_back(compiler.compile_async(bomb(serial), "sm_90"));
    std::exit(0);
    return false;
  }));

  {
    const auto compiler = patient();
    for (int serial = 0; serial < 4; ++serial) compiler.compile_async(bomb(serial), "sm_90");
    compiling_worker_of(getpid());
  }
  CHECK(test::workers_of(getpid()).empty());
}

IN_OWN_PROCESS("a future is cancelled whether it runs or waits") {
  const auto compiler = patient();
  std::vector<cukiln::Future<cukiln::Image>> futures;
  for (const int serial : {0, 0, 1, 2, 3, 4, 5})
    futures.push_back(compiler.compile_async(bomb(serial), "sm_90"));
  compiling_worker_of(getpid());
  for (auto future = futures.rbegin(); future != futures.rend(); ++future) {
    CHECK((!future->done() && future->cancel() && future->done()));
    REFUSAL(future->get()).is("cancelled");
  }
  const auto ended = compiler.compile_async(test::storing("1"), "sm_90");
  ended.get();
  CHECK((!ended.cancel() && test::stored_number(ended.get()) == 1));
}

IN_OWN_PROCESS("a large source for a stopped worker times out") {
  const cukiln::Compiler compiler({.cache = {.enabled = false}, .workers = {.timeout_seconds = 3}});
  CHECK(gives(compiler, 1));
  kill(compiling_worker_of(getpid()), SIGSTOP);
  REFUSAL(compiler.compile(test::storing("2", "//" + std::string(1 << 20, '.')), "sm_90"))
      .is("timeout");
}

TEST_CASE("a wait for a stopped process names it, and can be cancelled") {
  const test::Scratch scratch;
  const int holder = start_compile(scratch, test::macro_bomb(), "60");
  const int worker = compiling_worker_of(holder);
  kill(holder, SIGSTOP);
  kill(worker, SIGSTOP);
  std::atomic<bool> is_named = false;
  {
    const auto listen = [&](auto, std::string_view text) {
      if (test::has(text, fmt::format("waiting for process {},", holder))) is_named = true;
    };
    const cukiln::Compiler compiler({.log = {.sink = listen},
                                     .cache = {.directory = scratch.path("cache")},
                                     .workers = {.timeout_seconds = 1e6}});
    const auto waiting =
        compiler.compile_async(cukiln::Source::file(scratch.path("k.cu")), "sm_90");
    CHECK(test::eventually([&] { return is_named.load(); }));
    CHECK(waiting.cancel());
  }
  kill(worker, SIGKILL);
  kill(holder, SIGKILL);
  test::finish(holder);
}

IN_OWN_PROCESS("a worker keeps to its limits while its host is stopped") {
  // An argument is expanded in memory, here at hundreds of megabytes a second.
  auto explosion = "#include <h>\n#define SAME(x) x\n" + test::macro_bomb();
  explosion.replace(explosion.rfind("__device__"), std::string::npos, "SAME(MORE)\n");
  explosion.replace(explosion.find("1 +"), 3, '"' + std::string(60'000, 'x') + '"');
  for (const auto& [limits, code] :
       {std::pair{cukiln::WorkerOptions{.timeout_seconds = 1.5, .memory_bytes = 0}, "timeout"},
        {{.timeout_seconds = 0, .memory_bytes = 400 << 20}, "resource-limit"}}) {
    const int host = fork();
    if (host == 0) {
      const auto stop_soon = [] {
        std::thread([] {
          usleep(5'000);
          raise(SIGSTOP);
        }).detach();
      };
      const auto thrown = code_thrown_by([&, limits = limits] {
        cukiln::Compiler({.cache = {.enabled = false}, .workers = limits})
            .compile({"k.cu", explosion}, "sm_90", asking(stop_soon));
      });
      _exit(thrown == code ? 0 : 1);
    }
    const auto is_stopped = [host] { return test::has(text_in_proc(host, "stat"), ") T "); };
    REQUIRE(test::eventually(is_stopped));
    const int worker = test::workers_of(host).at(0);
    const bool has_ended =
        test::eventually([worker] { return test::has(text_in_proc(worker, "stat"), ") Z "); });
    CHECK(has_ended);
    if (!has_ended) kill(worker, SIGKILL);
    kill(host, SIGCONT);
    CHECK(test::finish(host) == 0);
  }
}

TEST_CASE("an upgrade of the worker's program does not reach a compiler that is there") {
  const test::Scratch scratch;
  const auto program = scratch.path("cukiln-worker");
  scratch.link("cukiln-worker", test::build_path("lib/cukiln-worker"));
  const cukiln::CompilerOptions options{.cache = {.enabled = false},
                                        .workers = {.program = program}};
  const cukiln::Compiler compiler(options);
  fs::rename(scratch.write("new", "#!/bin/sh\necho another build\n"), program);
  fs::permissions(program, fs::perms::owner_all);
  CHECK(compiler.compile(test::storing("1"), "sm_90").warnings().empty());
  test::Refusal{cukiln::Compiler(options).compile(test::storing("1"), "sm_90").warnings().at(0)}
      .says("ends at once: another build");
}

IN_OWN_PROCESS("relative paths in the environment keep their meaning") {
  const test::Scratch scratch;
  for (const auto& [topic, text] : cukiln::doctor().facts) {
    if (topic != "NVRTC") continue;
    const auto prefix = fs::path(text.substr(text.find('/'))).parent_path().parent_path();
    scratch.link("toolkit",
                 prefix.filename() == "cuda_nvrtc" ? prefix.parent_path().parent_path() : prefix);
  }
  fs::current_path(scratch.path());
  setenv("CUKILN_TOOLKIT", "toolkit", 1);
  setenv("CUKILN_CACHE_DIR", "cache", 1);
  const cukiln::Compiler compiler;
  fs::current_path("/");
  CHECK(gives(compiler, 1));
  CHECK(cukiln::cache_info({.directory = scratch.path("cache")}).entries == 1);
}

#ifndef __SANITIZE_ADDRESS__  // It needs files and addresses of its own.
TEST_CASE("a limit on files or on address space is named as the cause") {
  const test::Scratch scratch;
  const auto path = scratch.write("k.cu", "__global__ void k() {}");
  int refusals = 0;
  for (const char* limit :
       {"--nofile=4", "--nofile=5", "--nofile=6", "--nofile=7", "--nofile=8", "--nofile=10",
        "--as=60000000", "--as=120000000", "--as=200000000", "--as=300000000"}) {
    const auto outcome = test::run({"/usr/bin/prlimit", limit, test::build_path("bin/cukiln"),
                                    "compile", "--no-cache", "--arch", "sm_90", path});
    INFO(std::string(limit), " ", outcome.err);
    if (outcome.status == 0 || outcome.status == 127) continue;  // That is the loader's own.
    ++refusals;
    CHECK(test::has(outcome.err, "error[resource-limit]"));
    CHECK(test::has(outcome.err, test::has(limit, "nofile") ? "ulimit -n" : "ulimit -v"));
  }
  CHECK(refusals >= 2);
}
#endif
