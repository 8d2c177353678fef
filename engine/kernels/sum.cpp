#include "cukiln/kernels/sum.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "kernels/shipped.hpp"
#include "kernels/workspaces.hpp"

namespace cukiln::detail {

class UntypedSum::State {
 public:
  State(const Engine& engine, Type element)
      : engine_(engine),
        size_(element.size),
        most_blocks_(waves * engine.device().multiprocessors *
                     std::max(engine.device().max_threads_per_multiprocessor / threads, 1)),
        workspaces_(engine) {
    const auto name = instance("sum", {summed_type(element), threads, rows});
    kernel_ = shipped_module(engine, "sum.cu", {name}).kernel(name);
  }

  void queue(const View<const std::byte>& values, const View<std::byte>& result, StreamRef stream) {
    if (result.size() != size_) {
      refuse_call(fmt::format("the result of a sum has {} elements", result.size() / size_),
                  "pass a view of one, such as buffer.subview(i, 1)");
    }
    launch(values, result, lease(stream).memory, stream);
  }

  void fetch(const View<const std::byte>& values, void* result, StreamRef stream) {
    const auto workspace = lease(stream);
    const auto on_device = workspace.memory.subview(result_offset, size_);
    launch(values, on_device, workspace.memory, stream);
    on_device.download_async({static_cast<std::byte*>(result), size_}, stream);
    engine_.stream(stream.handle()).synchronize();
  }

 private:
  static constexpr int threads = 512;
  static constexpr int rows = 4;
  static constexpr int waves = 2;
  // A workspace is the count of arrivals, a result, and the partial sums.
  static constexpr std::size_t result_offset = 8;
  static constexpr std::size_t partials_offset = 128;

  Workspaces::Lease lease(StreamRef stream) {
    return workspaces_.lease(stream, partials_offset + most_blocks_ * size_);
  }

  void launch(const View<const std::byte>& values, const View<std::byte>& result,
              const View<std::byte>& workspace, StreamRef stream) {
    const auto blocks =
        std::clamp<std::size_t>(parts_of(values.size(), threads * rows * 16), 1, most_blocks_);
    kernel_({.grid = blocks, .block = threads, .stream = stream}, values, values.size() / size_,
            result, workspace.subview(partials_offset, blocks * size_), workspace, ++launches_);
  }

  const Engine engine_;
  const std::size_t size_;
  const std::size_t most_blocks_;
  Workspaces workspaces_;
  Kernel kernel_;
  std::atomic<unsigned> launches_{0};
};

UntypedSum::UntypedSum(const Engine& engine, Type element)
    : state_(std::make_shared<State>(engine, element)) {}

void UntypedSum::queue(const View<const std::byte>& values, const View<std::byte>& result,
                       StreamRef stream) const {
  state_->queue(values, result, stream);
}

void UntypedSum::fetch(const View<const std::byte>& values, void* result, StreamRef stream) const {
  state_->fetch(values, result, stream);
}

}  // namespace cukiln::detail
