// cukiln-worker: compiles for the host that spawned it.
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>

#include "compile/build/build.hpp"
#include "platform/child.hpp"
#include "platform/files.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"
#include "service/workers/addresses.hpp"
#include "service/workers/header_heap.hpp"
#include "service/workers/shared_headers.hpp"
#include "service/workers/watchdog.hpp"

namespace {
constinit cukiln::detail::HeaderHeap header_heap;
}  // namespace

#ifndef __SANITIZE_THREAD__  // It calls mmap before instrumented code can run.
extern "C" [[gnu::visibility("default")]] void* mmap(void* addr, size_t len, int prot, int flags,
                                                     int fd, off_t offset) noexcept {
  return header_heap.map(addr, len, prot, flags, fd, offset);
}
#endif

// NVRTC removes a precompiled header's file before it writes one, and gives up if it cannot. With
// this in place of the C library's function, the file can be one that has no name.
extern "C" [[gnu::visibility("default")]] int remove(const char* filename) noexcept {
  if (std::string_view(filename).starts_with("/proc/self/fd/")) return 0;
  return unlink(filename) == 0 ? 0 : rmdir(filename);
}

// NVRTC reads headers a byte at a time. With a second thread, the watchdog's, the C library would
// lock the file for each.
extern "C" [[gnu::visibility("default")]] int getc(FILE* stream) {
  return getc_unlocked(stream);
}

namespace cukiln::detail {
namespace {

/// Page faults are a large part of a small compile. So the heap grows in large steps, which get
/// huge pages, and keeps what NVRTC frees at the end of each stage.
void tune_heap() {
  constexpr int heap_bytes = 64 << 20;
  mallopt(M_MMAP_THRESHOLD, heap_bytes / 2);
  mallopt(M_TRIM_THRESHOLD, heap_bytes * 2);
  mallopt(M_TOP_PAD, heap_bytes);
}

/// A fork waits for the watchdog's thread, which allocates. Its child would otherwise inherit a
/// lock of an allocator that, like ASan's, is not safe across a fork.
constinit std::mutex fork_mutex;

void guard_forks() {
  const auto unlock = [] { fork_mutex.unlock(); };
  pthread_atfork([] { fork_mutex.lock(); }, unlock, unlock);
}

class WorkerLoop {
 public:
  [[noreturn]] void run() {
    host_.send(message::ready);
    for (;;) {
      const auto next = receive();
      if (next.kind == message::precompile) {
        nvrtc_.follow_plan();
        host_.send(message::ready);
      } else {
        host_.send(message::report, work(decode<WorkOrder>(next.body).value()));
      }
      change_directory("/");  // So as to keep no file system busy.
    }
  }

 private:
  Channel::Message receive() const {
    auto next = host_.receive();
    if (!next) _exit(0);
    return std::move(*next);
  }

  std::string work(const WorkOrder& order) {
    const auto task = receive();
    change_directory(order.directory);
    auto& tools = tools_ ? *tools_ : start_tools(order);
    if (task.kind == message::trial)
      return try_input(tools.toolkit(), decode<HeaderTrial>(task.body).value());

    auto request = decode<BuildRequest>(task.body).value();
    if (request.options.find_header)
      request.options.find_header = [this](std::string_view name) { return ask_for_header(name); };
    headers_.serve(order, header_heap.start());
    nvrtc_.use_store(order.headers ? &headers_ : nullptr);
    const int heavy_runs = nvrtc_.heavy_runs();
    watchdog_.start(order);
    auto result = build(request, tools, nvrtc_);
    nvrtc_.leave_plans_to_store();  // The host may end this process once it has the report.
    watchdog_.pause();
    return encode(WorkReport{std::move(result), nvrtc_.heavy_runs() > heavy_runs,
                             nvrtc_.has_plan()  ? Precompiled::planned
                             : nvrtc_.has_any() ? Precompiled::something
                                                : Precompiled::nothing});
  }

  LazyToolkit& start_tools(const WorkOrder& order) {
    auto& tools = tools_.emplace(order.tools);
    if (!order.headers) return tools;
    header_heap.place_at(load_at_fixed_address([&tools] {
      try {
        tools.toolkit();
      } catch (const Error&) {  // The build tries again, and reports it.
      }
    }));
    return tools;
  }

  static std::string try_input(const Toolkit& toolkit, const HeaderTrial& trial) {
    set_header_heap(toolkit);
    Dependencies unused;
    HeaderListing listing;
    auto output = listing.run(toolkit, trial.input, unused);
    output.log.insert(0, trial.log);
    return listing.last().has_built_in ? "" : digest_of_output(output);
  }

  std::optional<std::string> ask_for_header(std::string_view name) {
    watchdog_.pause();
    host_.send(message::ask_header, name);
    auto answer = receive();
    watchdog_.resume();
    return answer.kind == message::header ? std::optional(std::move(answer.body)) : std::nullopt;
  }

  void announce_header(const std::string& path) {
    watchdog_.pause();
    host_.send(message::reads_header, path);
    watchdog_.resume();
  }

  void keep_to_limits() {
    const std::lock_guard no_fork(fork_mutex);
    if (const auto passed = watchdog_.check()) {
      host_.send(*passed);
      _exit(1);
    }
  }

  Watchdog watchdog_;
  const Channel& host_ = attach_to_host([this] { keep_to_limits(); });
  SharedHeaders headers_{[this](const std::string& path) { announce_header(path); }};
  std::optional<LazyToolkit> tools_;
  NvrtcRunner nvrtc_{true};
};

}  // namespace
}  // namespace cukiln::detail

int main(int count, char** words) {
  if (count != 2 || words[1] != cukiln::detail::build_id()) {
    std::fputs("cukiln-worker serves only the build of the cukiln library that it came with\n",
               stderr);
    return 2;
  }
  prctl(PR_SET_NAME, "cukiln-worker");  // It may have been started by its descriptor.
  cukiln::detail::tune_heap();
  cukiln::detail::guard_forks();
  cukiln::detail::WorkerLoop().run();
}
