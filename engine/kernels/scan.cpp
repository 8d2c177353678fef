#include "cukiln/kernels/scan.hpp"

#include <fmt/core.h>

#include <array>

#include "kernels/shipped.hpp"
#include "kernels/workspaces.hpp"

namespace cukiln::detail {

struct ScanTile {
  int warps;
  int rows;
  int resident_blocks;

  std::size_t bytes() const { return std::size_t{512} * warps * rows; }
};

namespace {

/// Small tiles spread a short array over the multiprocessors. Large ones fill the registers, which
/// hides the wait for earlier tiles. Four such blocks fit without spills only for floats.
std::array<ScanTile, 2> scan_tiles(Type element) {
  return {ScanTile{8, 4, 4}, ScanTile{4, 24, element == Type{TypeKind::floating, 4} ? 4 : 3}};
}

/// The ticket's words, and the entries of Board in scan.cu.
std::size_t scan_workspace_bytes(std::size_t tiles, std::size_t element_size) {
  std::size_t entries = 0;
  for (; tiles > 0; tiles /= 32) entries += (tiles / 32 + 1) * 32;
  return 32 * 8 + entries * 2 * element_size;
}

}  // namespace

class UntypedScan::State {
 public:
  State(const Engine& engine, Type element)
      : size_(element.size),
        tiles_(scan_tiles(element)),
        long_from_(tiles_[1].bytes() * 2 * engine.device().multiprocessors),
        workspaces_(engine) {
    std::vector<Job> jobs;
    for (const auto& [warps, rows, resident] : tiles_) {
      for (const bool inclusive : {false, true}) {
        jobs.push_back(shipped_job("scan.cu", {instance("scan", {summed_type(element), inclusive,
                                                                 warps, rows, resident})}));
      }
    }
    const auto images = engine.compile_all(jobs);
    for (std::size_t i = 0; i < jobs.size(); ++i)
      kernels_[i / 2][i % 2] = engine.load(images[i]).kernel(jobs[i].options.kernels[0]);
  }

  void queue(const View<const std::byte>& input, const View<std::byte>& output, bool inclusive,
             StreamRef stream) {
    if (input.size() != output.size()) {
      refuse_call(fmt::format("a scan of {} elements has an output of {}", input.size() / size_,
                              output.size() / size_),
                  "pass views of the same length");
    }
    if (MemoryAccess::address_of(input) != MemoryAccess::address_of(output) &&
        overlap(input, output)) {
      refuse_call("the input and the output of a scan overlap in part",
                  "pass the same memory, or separate memory");
    }
    if (input.empty()) return;
    const std::size_t kind = input.size() >= long_from_ ? 1 : 0;
    const auto tiles = parts_of(input.size(), tiles_[kind].bytes());
    const auto workspace = workspaces_.lease(stream, scan_workspace_bytes(tiles, size_));
    workspace.memory.zero_async(stream);
    const Kernel& kernel = kernels_[kind][inclusive ? 1 : 0];
    kernel({.grid = tiles, .block = 32 * tiles_[kind].warps, .stream = stream}, input, output,
           input.size() / size_, workspace.memory);
  }

 private:
  const std::size_t size_;
  const std::array<ScanTile, 2> tiles_;
  const std::size_t long_from_;  // In bytes.
  Workspaces workspaces_;
  std::array<std::array<Kernel, 2>, 2> kernels_;  // For each tile: exclusive, inclusive.
};

UntypedScan::UntypedScan(const Engine& engine, Type element)
    : state_(std::make_shared<State>(engine, element)) {}

void UntypedScan::queue(const View<const std::byte>& input, const View<std::byte>& output,
                        bool inclusive, StreamRef stream) const {
  state_->queue(input, output, inclusive, stream);
}

}  // namespace cukiln::detail
