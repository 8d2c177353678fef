#include "device/launch_plan.hpp"

#include <algorithm>

#include "device/default_block.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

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
std::int64_t divide_up(std::int64_t a, std::int64_t b) {
  return a <= b ? 1 : (a - 1) / b + 1;
}

/// Whether each size is from 1 to its limit.
bool within(const Sizes& size, const Sizes& limit) {
  const auto fits = [&](std::size_t i) {
    return static_cast<std::uint64_t>(size[i]) - 1 < static_cast<std::uint64_t>(limit[i]);
  };
  return fits(0) && fits(1) && fits(2);
}

std::string spelled(const Sizes& size) {
  if (size[2] != 1) return fmt::format("{} x {} x {}", size[0], size[1], size[2]);
  return size[1] != 1 ? fmt::format("{} x {}", size[0], size[1]) : std::to_string(size[0]);
}

// The rest of this namespace is off the path of a plain launch, and is kept out of its code.

[[noreturn, gnu::noinline]] void ask_for_block(const DeviceFunction& function, const char* doubt) {
  refuse_launch(
      function,
      fmt::format("the launch gives no block, and the kernel may be written for one size, "
                  "as {}",
                  doubt),
      "give the block that it is written for (.block = 256, or --block 256), or declare "
      "it __launch_bounds__(256)");
}

[[gnu::noinline]] void require_empty(const DeviceFunction& function, Sizes work) {
  if (std::min({work[0], work[1], work[2]}) == 0) return;
  refuse_launch(function, fmt::format("its size of {} is negative", spelled(work)),
                "check the size for overflow");
}

[[noreturn, gnu::noinline]] void refuse_extent(const DeviceFunction& function, const char* what,
                                               Sizes size, const Sizes& limit) {
  refuse_launch(
      function,
      fmt::format("a {} of {} is outside the device's limit of {}", what, spelled(size),
                  spelled(limit)),
      "keep each dimension between 1 and its limit; a loop in the kernel can cover more elements");
}

[[noreturn, gnu::noinline]] void refuse_shared_memory(const DeviceFunction& function,
                                                      std::size_t dynamic, std::size_t limit) {
  const auto fixed = function.limits().shared_bytes;
  refuse_launch(
      function,
      fmt::format(
          "{} bytes of dynamic and {} of static shared memory exceed the device's {} a block",
          dynamic, fixed, limit),
      fmt::format("ask for at most {} dynamic bytes", limit - fixed));
}

[[noreturn, gnu::noinline]] void refuse_threads(const DeviceFunction& function,
                                                std::int64_t threads, const DeviceInfo& device) {
  const auto& limits = function.limits();
  const auto fix = fmt::format("use a block of at most {} threads", limits.max_threads);
  if (threads > device.max_threads_per_block) {
    refuse_launch(function,
                  fmt::format("a block of {} threads exceeds the device's limit of {}", threads,
                              device.max_threads_per_block),
                  fix);
  }
  // Registers are given out 8 a thread, to 4 warps at a time.
  const auto taken =
      divide_up(limits.registers, 8) * 8 * divide_up(threads, 4 * warp_size) * 4 * warp_size;
  if (taken > device.max_registers_per_block) {
    refuse_launch(function,
                  fmt::format("{} registers x {} threads take {} registers, but a block has {}",
                              limits.registers, threads, taken, device.max_registers_per_block),
                  fmt::format("{}, or declare the kernel __launch_bounds__({})", fix, threads));
  }
  refuse_launch(function,
                fmt::format("a block of {} threads exceeds the kernel's launch bounds of {}",
                            threads, limits.max_threads),
                fix);
}

/// What the kernel requires, if the launch says nothing else.
[[gnu::noinline]] Sizes required_size(const DeviceFunction& function, const char* what,
                                      const Dim3& given, const Extent& required) {
  if (!given.given || sizes_of(given) == sizes_of(required)) return sizes_of(required);
  refuse_launch(function,
                fmt::format("its {} is {}, but the kernel requires {}", what,
                            spelled(sizes_of(given)), to_string(required)),
                fmt::format("leave the {} out", what));
}

/// Rounds up a grid that was derived from a thread count.
[[gnu::noinline]] void add_cluster(const Launch& launch, DeviceFunction& function,
                                   const DeviceInfo& device, Shape& shape) {
  if (!device.cluster_launch) {
    refuse_launch(
        function,
        fmt::format("clusters need sm_90 or later, and this device is {}", device.architecture),
        "leave the cluster out");
  }
  const auto& required = function.limits().required_cluster;
  const auto cluster = required[0] != 0
                           ? required_size(function, "cluster", launch.cluster, required)
                           : sizes_of(launch.cluster);
  constexpr Sizes largest{16, 16, 16};
  if (!within(cluster, largest)) refuse_extent(function, "cluster", cluster, largest);
  shape.cluster = extent_of(cluster);
  if (const auto blocks = static_cast<int>(volume(shape.cluster));
      blocks > DeviceFunction::portable_cluster && blocks > function.largest_cluster(shape)) {
    refuse_launch(function,
                  fmt::format("a cluster of {} blocks exceeds the {} of this kernel that fit in "
                              "one on this device",
                              blocks, function.largest_cluster(shape)),
                  "use a smaller cluster: 8 blocks fit on every device");
  }
  for (std::size_t i = 0; i < 3; ++i) {
    if (launch.threads.given) shape.grid[i] = divide_up(shape.grid[i], cluster[i]) * cluster[i];
    if (shape.grid[i] % shape.cluster[i] == 0) continue;
    refuse_launch(function,
                  fmt::format("a grid of {} is no multiple of a cluster of {}",
                              to_string(shape.grid), spelled(cluster)),
                  "round the grid up");
  }
}

}  // namespace

[[gnu::noinline]] void refuse_launch(const DeviceFunction& function, std::string_view reason,
                                     std::string_view fix) {
  fail(code::invalid_launch, fmt::format("cannot launch '{}': {}", function.name(), reason),
       std::string(fix));
}

[[gnu::hot, gnu::flatten]] bool plan_launch(const Launch& launch, DeviceFunction& function,
                                            const DeviceInfo& device, Shape& shape) {
  const auto& limits = function.limits();
  const bool by_count = launch.threads.given;
  if (by_count == launch.grid.given) {
    refuse_launch(function, "it must give either threads or a grid",
                  "pass cukiln::threads(n), or {.grid = ..., .block = ...}");
  }
  auto work = sizes_of(by_count ? launch.threads : launch.grid);
  if (work[0] <= 0 || work[1] <= 0 || work[2] <= 0) {
    require_empty(function, work);
    return false;
  }
  if (launch.shared_bytes > device.max_shared_bytes_per_block - limits.shared_bytes) {
    refuse_shared_memory(function, launch.shared_bytes, device.max_shared_bytes_per_block);
  }
  shape.shared_bytes = static_cast<std::uint32_t>(launch.shared_bytes);

  auto block = sizes_of(launch.block);
  if (limits.required_block[0] != 0) {
    block = required_size(function, "block", launch.block, limits.required_block);
  } else if (!launch.block.given) {
    const auto choice = choose_block(by_count ? &work : nullptr, shape.shared_bytes, limits,
                                     function.advise(shape.shared_bytes), device);
    if (choice.doubt != nullptr) ask_for_block(function, choice.doubt);
    block = choice.block;
  }
  if (!within(block, device.max_block)) refuse_extent(function, "block", block, device.max_block);
  if (const auto threads = block[0] * block[1] * block[2]; threads > limits.max_threads)
    refuse_threads(function, threads, device);
  shape.block = extent_of(block);

  if (by_count)
    work = {divide_up(work[0], block[0]), divide_up(work[1], block[1]),
            divide_up(work[2], block[2])};
  if (!within(work, device.max_grid)) refuse_extent(function, "grid", work, device.max_grid);
  shape.grid = extent_of(work);

  if (launch.cluster.given || limits.required_cluster[0] != 0)
    add_cluster(launch, function, device, shape);
  if (launch.cooperative && !device.cooperative_launch) {
    refuse_launch(function, "this device has no cooperative launch",
                  "split the kernel at its grid-wide synchronization");
  }
  shape.cooperative = launch.cooperative;
  if (!is_plain_row(launch) || volume(shape.block) != shape.block[0] || shape.cluster[0] != 0)
    return true;
  if (launch.block.given) {
    function.remember_given_block(shape.block[0]);
  } else if (by_count && launch.threads.x <= INT32_MAX) {
    function.remember_block(static_cast<std::uint32_t>(launch.threads.x), shape.block[0]);
  }
  return true;
}

Diagnostic cooperative_grid_too_large(std::string_view kernel, const Extent& grid, int resident) {
  return {.code = code::invalid_launch,
          .message = fmt::format("cannot launch '{}': a cooperative grid of {} blocks exceeds the "
                                 "{} that fit on the device at once",
                                 kernel, volume(grid), resident),
          .fix = "launch no more than that, and loop over the elements in the kernel"};
}

std::string to_string(const Extent& extent) {
  return spelled(sizes_of(extent));
}

}  // namespace cukiln::detail
