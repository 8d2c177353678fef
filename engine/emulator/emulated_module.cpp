#include <cstring>

#include "device/launch_plan.hpp"
#include "emulator/definedness/report.hpp"
#include "emulator/emulated_device.hpp"
#include "emulator/schedule/grid.hpp"
#include "emulator/schedule/report.hpp"
#include "image/loadable.hpp"

namespace cukiln::detail::emulator {
namespace {

/// What the kernels of a module share.
struct Loaded {
  std::shared_ptr<EmulatedDevice> device;
  LoadSettings settings;
  bool checked;
  std::optional<Program> program{};
};

Error with_seed(const Error& error, std::uint64_t seed) {
  if (seed == 0) return error;
  auto diagnostics = error.diagnostics();
  note_seed(diagnostics.front(), seed);
  return Error(std::move(diagnostics));
}

/// The host writes there unseen.
void forget_host_memory(const Grid& grid) {
  for (const auto base : grid.checks->tainted_host_memory)
    find_region(base)->definedness.define_all();
}

void conclude(const Grid& grid) {
  for (const auto base : grid.checks->tainted_host_memory) {
    const auto region = find_region(base);
    if (auto fault = check_result(*region, base, region->size)) fail(std::move(*fault));
  }
  forget_host_memory(grid);
  grid.machine.streams.add(grid.shape.stream, {.name = fmt::format("a launch of '{}'", grid.name),
                                               .tickets = grid.checks->tickets.so_far(),
                                               .program = &grid.program,
                                               .grid = grid.shape.grid,
                                               .block = grid.shape.block});
}

class EmulatedFunction final : public DeviceFunction {
 public:
  EmulatedFunction(Loaded& module, const ImageKernel& kernel)
      : DeviceFunction(kernel.signature.name),
        module_(module),
        symbol_(kernel.signature.symbol),
        clusters_(module.program->cluster_rules(symbol_)) {
    const auto& usage = kernel.usage;
    limits_ = {.registers = usage.registers,
               .max_threads = most_threads(usage.registers),
               .shared_bytes = usage.shared_bytes,
               .local_bytes = usage.local_bytes,
               .required_block = kernel.required_block,
               .required_cluster = clusters_.extent,
               .launch_bounds = kernel.usage.max_threads,
               .block_use = kernel.block_use};
    if (usage.max_threads != 0)
      limits_.max_threads = std::min(limits_.max_threads, usage.max_threads);
  }

  void launch(const Shape& shape, void** arguments) override {
    check_cluster(shape.cluster);
    auto& device = *module_.device;
    auto& machine = device.machine();
    const auto turn = device.take_turn(shape.stream);
    if (!code_) code_ = module_.program->prepare(symbol_);
    const int resident =
        resident_blocks(machine.specification, limits_, volume(shape.block), shape.shared_bytes);
    Grid grid{machine,
              *module_.program,
              *code_,
              name(),
              shape,
              pack(arguments),
              std::max(resident / std::max(static_cast<int>(volume(shape.cluster)), 1), 1),
              module_.settings.time_limit,
              module_.settings.seed};
    std::optional<OwnedRegion> workspace;
    if (shape.cooperative) {
      if (volume(shape.grid) > static_cast<std::uint64_t>(resident))
        fail(cooperative_grid_too_large(name(), shape.grid, resident));
      workspace.emplace(Allocation{&machine, Allocation::Kind::variable, 8, "the grid's barrier"});
      grid.workspace = (*workspace)->base;
    }
    if (module_.checked)
      grid.checks = std::make_unique<GridChecks>(*machine.tickets,
                                                 machine.streams.unordered_with(shape.stream));
    ++machine.launches;
    try {
      run_grid(grid);
      if (grid.checks) conclude(grid);
    } catch (const Error& error) {
      if (grid.checks) forget_host_memory(grid);
      device.defer(std::make_exception_ptr(with_seed(error, grid.seed)));
    } catch (const std::bad_alloc&) {
      fail(code::out_of_memory, fmt::format("the host has no memory left to emulate '{}'", name()),
           "use a smaller grid or smaller buffers, or run it unchecked");
    }
  }

  CUfunc_st* handle() const override { return nullptr; }
  /// As on an H100. The GPUs of sm_120 have only portable clusters.
  int largest_cluster(const Shape&) override {
    return module_.program->architecture() < 120 ? 16 : portable_cluster;
  }

 private:
  /// On a GPU, the driver refuses these.
  void check_cluster(const Extent& cluster) const {
    if (clusters_.needs_cluster && cluster[0] == 0)
      refuse_launch(*this, "the kernel must be launched in clusters", "give the launch a cluster");
    if (clusters_.most_blocks != 0 && volume(cluster) > clusters_.most_blocks) {
      refuse_launch(*this,
                    fmt::format("a cluster of {} blocks exceeds the kernel's launch bounds of {}",
                                volume(cluster), clusters_.most_blocks),
                    "use a smaller cluster");
    }
  }

  BlockAdvice compute_advice(std::uint32_t shared_bytes) override {
    return best_block(module_.device->machine().specification, limits_, shared_bytes);
  }

  std::vector<std::byte> pack(void** arguments) const {
    std::vector<std::byte> bytes;
    for (const auto& [offset, size] : code_->entry->parameters) {
      bytes.resize(offset + size);
      std::copy_n(static_cast<const std::byte*>(*arguments++), size, bytes.begin() + offset);
    }
    return bytes;
  }

  Loaded& module_;
  std::string symbol_;
  ClusterRules clusters_;
  std::optional<KernelCode> code_;  // Decoded at the first launch.
};

class EmulatedModule final : public DeviceModule {
 public:
  EmulatedModule(std::shared_ptr<EmulatedDevice> device, const ImageData& image,
                 const LoadSettings& settings)
      : loaded_{std::move(device), settings, image.checked} {
    loaded_.device->require_whole();
    auto& machine = loaded_.device->machine();
    loaded_.program.emplace(machine, image);
    if (!loaded_.checked) return;
    const auto idle = loaded_.device->lock();
    if (!machine.tickets) machine.tickets = std::make_unique<DeviceTickets>();
    ++machine.checked_modules;
  }
  ~EmulatedModule() override {
    loaded_.device->when_idle([this] {
      if (loaded_.checked) {
        auto& machine = loaded_.device->machine();
        --machine.checked_modules;
        machine.causes.forget(*loaded_.program);
        for (auto& work : machine.streams.unsettled()) {
          if (work.program == &*loaded_.program) work.program = nullptr;
        }
      }
      loaded_.program.reset();
    });
  }

  DeviceFunction& function(const ImageKernel& kernel) override {
    const std::lock_guard lock(mutex_);
    return functions_.try_emplace(kernel.signature.symbol, loaded_, kernel).first->second;
  }

  void* variable(const ImageVariable& variable) override {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address that only kernels can use.
    return reinterpret_cast<void*>(loaded_.program->address_of_variable(variable.symbol));
  }

  CUmod_st* handle() const override { return nullptr; }

 private:
  Loaded loaded_;
  std::mutex mutex_;
  std::map<std::string, EmulatedFunction> functions_;
};

}  // namespace

std::unique_ptr<DeviceModule> EmulatedDevice::load(const ImageData& image,
                                                   const LoadSettings& settings) {
  choose_code(image, architecture(), driver_version());  // Refuses what the GPU would.
  if (image.ptx.empty()) {
    fail({.code = code::not_emulated,
          .message = "the emulator runs PTX, and this has only machine code",
          .file = image.name,
          .fix = "give every unit as CUDA source or PTX, without LTO"});
  }
  return std::make_unique<EmulatedModule>(shared_from_this(), image, settings);
}

}  // namespace cukiln::detail::emulator
