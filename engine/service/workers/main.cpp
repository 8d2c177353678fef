// cukiln-worker: compiles for the host that spawned it.
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "compile/build/build.hpp"
#include "platform/child.hpp"
#include "platform/files.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"
#include "service/workers/protocol.hpp"

// NVRTC removes a precompiled header's file before it writes one, and gives up if it cannot. With
// this in place of the C library's function, the file can be one that has no name.
extern "C" [[gnu::visibility("default")]] int remove(const char* filename) noexcept {
  if (std::string_view(filename).starts_with("/proc/self/fd/")) return 0;
  return unlink(filename) == 0 ? 0 : rmdir(filename);
}

namespace cukiln::detail {
namespace {

/// Page faults are a large part of a small compile. So the heap starts large and in huge pages, and
/// keeps what NVRTC frees at the end of each stage.
void tune_heap() {
  constexpr int heap_bytes = 64 << 20;
  mallopt(M_MMAP_THRESHOLD, heap_bytes / 2);
  mallopt(M_TRIM_THRESHOLD, heap_bytes * 2);
  mallopt(M_TOP_PAD, heap_bytes);
  auto* start = static_cast<char*>(sbrk(0));
  void* volatile block = std::malloc(1 << 20);  // It makes the heap grow.
  std::free(block);
  madvise(start, static_cast<char*>(sbrk(0)) - start, MADV_HUGEPAGE);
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
        host_.send(message::report, encode(work(decode<WorkOrder>(next.body).value())));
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

  WorkReport work(const WorkOrder& order) {
    auto request = decode<BuildRequest>(receive().body).value();
    if (request.options.find_header) {
      request.options.find_header = [this](std::string_view name) {
        host_.send(message::ask_header, name);
        auto answer = receive();
        return answer.kind == message::header ? std::optional(std::move(answer.body))
                                              : std::nullopt;
      };
    }
    change_directory(order.directory);
    if (!tools_) tools_.emplace(order.tools);
    const int heavy_runs = nvrtc_.heavy_runs();
    return {build(request, *tools_, nvrtc_), nvrtc_.heavy_runs() > heavy_runs,
            nvrtc_.has_plan()  ? Precompiled::planned
            : nvrtc_.has_any() ? Precompiled::something
                               : Precompiled::nothing};
  }

  const Channel& host_ = attach_to_host();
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
  cukiln::detail::tune_heap();
  cukiln::detail::WorkerLoop().run();
}
