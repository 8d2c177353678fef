#include "device/launch_plan.hpp"

#include <algorithm>

#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

using Sizes = std::array<std::int64_t, 3>;

constexpr std::int64_t warp_size = 32;

Sizes sizes_of(const Dim3& size) {
  return {size.x, size.y, size.z};
}
Sizes sizes_of(const Extent& size) {
  return {size[0], size[1], size[2]};
}
Extent extent_of(const Sizes& size) {
  return {static_cast<std::uint32_t>(size[0]), static_cast<std::uint32_t>(size[1]),
          static_cast<std::uint32_t>(size[2])};
}
std::int64_t least(const Sizes& size) {
  return std::min({size[0], size[1], size[2]});
}
std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a <= b ? 1 : (a - 1) / b + 1;
}

std::string spelled(const Sizes& size) {
  if (size[2] != 1) return fmt::format("{} x {} x {}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{} x {}", size[0], size[1]) : std::to_string(size[0]);
}

/// A block of at most the advised size, a warp wide, and no larger than the work.
Sizes block_for(const Sizes& work, BlockAdvice advice, const DeviceInfo& device) {
  std::int64_t threads = advice.threads;
  // Work that cannot fill the device is better spread over more, smaller blocks.
  const auto total =
      static_cast<double>(work[0]) * static_cast<double>(work[1]) * static_cast<double>(work[2]);
  while (threads >= 256 && threads % (2 * warp_size) == 0 &&
         total < static_cast<double>(threads * advice.blocks))
    threads /= 2;
  if (work[1] == 1 && work[2] == 1) return {std::min(work[0], threads), 1, 1};

  const auto x = std::min({work[0], warp_size, threads});
  const auto y = std::min(work[1], threads / x);
  const auto z = std::min({work[2], threads / (x * y), device.max_block[2]});
  return {std::min(work[0], threads / (x * y * z) * x), y, z};
}

class LaunchPlanner {
 public:
  LaunchPlanner(std::string_view kernel, DeviceFunction& function, const DeviceInfo& device)
      : kernel_(kernel), function_(function), limits_(function.limits()), device_(device) {}

  std::optional<Shape> plan(const Launch& launch) const {
    if (launch.threads.given == launch.grid.given) {
      refuse("it must give either threads or a grid",
             "pass cukiln::threads(n), or {.grid = ..., .block = ...}");
    }
    const auto work = sizes_of(launch.threads.given ? launch.threads : launch.grid);
    if (least(work) < 0)
      refuse(fmt::format("its size of {} is negative", spelled(work)),
             "check the size for overflow");
    if (least(work) == 0) return std::nullopt;
    check_shared_memory(launch.shared_bytes);

    Shape shape{.shared_bytes = static_cast<std::uint32_t>(launch.shared_bytes),
                .cooperative = launch.cooperative};
    const auto block = choose_block(launch, work);
    check_block(block);
    shape.block = extent_of(block);

    auto grid = work;
    if (launch.threads.given) {
      for (std::size_t i = 0; i < 3; ++i) grid[i] = divide_up(work[i], block[i]);
    }
    check_extent("grid", grid, device_.max_grid);
    if (launch.cluster.given || limits_.required_cluster[0] != 0)
      shape.cluster = fit_cluster(launch, grid);
    shape.grid = extent_of(grid);
    if (launch.cooperative && !device_.cooperative_launch) {
      refuse("this device has no cooperative launch",
             "split the kernel at its grid-wide synchronization");
    }
    return shape;
  }

 private:
  [[noreturn]] void refuse(std::string_view reason, std::string_view fix) const {
    fail(code::invalid_launch, fmt::format("cannot launch '{}': {}", kernel_, reason),
         std::string(fix));
  }

  Sizes choose_block(const Launch& launch, const Sizes& work) const {
    if (launch.block.given) return sizes_of(launch.block);
    if (limits_.required_block[0] != 0) return sizes_of(limits_.required_block);
    const auto advice = function_.advise(static_cast<std::uint32_t>(launch.shared_bytes));
    return launch.threads.given ? block_for(work, advice, device_) : Sizes{advice.threads, 1, 1};
  }

  void check_shared_memory(std::size_t dynamic) const {
    const auto limit = device_.max_shared_bytes_per_block;
    if (dynamic <= limit && dynamic + limits_.shared_bytes <= limit) return;
    refuse(fmt::format(
               "{} bytes of dynamic and {} of static shared memory exceed the device's {} a block",
               dynamic, limits_.shared_bytes, limit),
           fmt::format("ask for at most {} dynamic bytes",
                       limit - std::min(limit, limits_.shared_bytes)));
  }

  void check_extent(const char* what, const Sizes& size, const Sizes& limit) const {
    if (least(size) > 0 && size[0] <= limit[0] && size[1] <= limit[1] && size[2] <= limit[2])
      return;
    refuse(fmt::format("a {} of {} is outside the device's limit of {}", what, spelled(size),
                       spelled(limit)),
           "keep each dimension between 1 and its limit; a loop in the kernel can cover more "
           "elements");
  }

  void check_block(const Sizes& block) const {
    check_extent("block", block, device_.max_block);
    if (limits_.required_block[0] != 0 && block != sizes_of(limits_.required_block)) {
      refuse(fmt::format("its block is {}, but the kernel requires {}", spelled(block),
                         to_string(limits_.required_block)),
             "leave the block out");
    }
    const auto threads = block[0] * block[1] * block[2];
    if (threads <= limits_.max_threads) return;
    const auto fix = fmt::format("use a block of at most {} threads", limits_.max_threads);
    if (threads > device_.max_threads_per_block) {
      refuse(fmt::format("a block of {} threads exceeds the device's limit of {}", threads,
                         device_.max_threads_per_block),
             fix);
    }
    // Registers are given out 8 a thread, to 4 warps at a time.
    const auto taken =
        divide_up(limits_.registers, 8) * 8 * divide_up(threads, 4 * warp_size) * 4 * warp_size;
    if (taken > device_.max_registers_per_block) {
      refuse(fmt::format("{} registers x {} threads take {} registers, but a block has {}",
                         limits_.registers, threads, taken, device_.max_registers_per_block),
             fmt::format("{}, or declare the kernel __launch_bounds__({})", fix, threads));
    }
    refuse(fmt::format("a block of {} threads exceeds the kernel's launch bounds of {}", threads,
                       limits_.max_threads),
           fix);
  }

  /// Rounds up a grid that was derived from a thread count.
  Extent fit_cluster(const Launch& launch, Sizes& grid) const {
    if (!device_.cluster_launch) {
      refuse(
          fmt::format("clusters need sm_90 or later, and this device is {}", device_.architecture),
          "leave the cluster out");
    }
    const auto required = sizes_of(limits_.required_cluster);
    const auto cluster = launch.cluster.given ? sizes_of(launch.cluster) : required;
    if (required[0] != 0 && cluster != required) {
      refuse(fmt::format("its cluster is {}, but the kernel's __cluster_dims__ are {}",
                         spelled(cluster), spelled(required)),
             "leave the cluster out");
    }
    check_extent("cluster", cluster, {16, 16, 16});
    for (std::size_t i = 0; i < 3; ++i) {
      if (launch.threads.given) grid[i] = divide_up(grid[i], cluster[i]) * cluster[i];
      if (grid[i] % cluster[i] == 0) continue;
      refuse(fmt::format("a grid of {} is no multiple of a cluster of {}", spelled(grid),
                         spelled(cluster)),
             "round the grid up");
    }
    return extent_of(cluster);
  }

  std::string_view kernel_;
  DeviceFunction& function_;
  const FunctionLimits& limits_;
  const DeviceInfo& device_;
};

}  // namespace

std::optional<Shape> plan_launch(const Launch& launch, std::string_view kernel,
                                 DeviceFunction& function, const DeviceInfo& device) {
  return LaunchPlanner(kernel, function, device).plan(launch);
}

std::string to_string(const Extent& extent) {
  return spelled(sizes_of(extent));
}

}  // namespace cukiln::detail
