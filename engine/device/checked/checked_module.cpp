#include <algorithm>
#include <cstring>
#include <thread>
#include <utility>

#include "device/checked/checked_device.hpp"
#include "device/checked/own_memory.hpp"
#include "image/checks.hpp"
#include "platform/fork.hpp"

namespace cukiln::detail {
namespace {

/// Launches a kernel's twin in its place.
class CheckedFunction final : public DeviceFunction {
 public:
  CheckedFunction(CheckedDevice& device, DeviceModule& module,
                  const std::shared_ptr<const ImageData>& image, const ImageKernel& kernel,
                  const ptx::Twin& twin)
      : DeviceFunction(kernel.signature.name),
        device_(device),
        twin_(twin),
        plain_(module.function(kernel)),
        checked_(module.function(twin_of(kernel))),
        history_(device.check_resources().faults.open_history(image, kernel.signature)) {
    limits_ = checked_.limits();
  }

  void launch(const Shape& shape, void** arguments) override {
    if (ForkWatch::in_child()) return plain_.launch(shape, arguments);  // It explains.
    auto& [stream, faults, tables] = device_.check_resources();
    const auto count = history_->signature().parameters.size();
    auto pointers = find_pointers(device_.inner(), device_.ranges(), history_->signature(),
                                  {shape.arguments, count}, twin_.words);
    const bool is_captured = device_.is_capturing(shape.stream);
    // By the time that a graph runs, only what its arguments point to is sure to be there still.
    const auto table =
        twin_.reads_table
            ? tables.get(is_captured ? nullptr : device_.ranges().list(), pointers.live)
            : OwnedMemory{};
    const auto barriers = barriers_for(shape, is_captured);
    const auto record = faults.choose(shape.stream, is_captured);
    const ptx::Context context{
        .record = faults.address_of(record),
        .table = reinterpret_cast<std::uintptr_t>(table.memory.get()),
        .barriers = reinterpret_cast<std::uintptr_t>(barriers.memory.get()),
        .launch = history_->enter(std::move(pointers.known)),
        .shared_bytes = device_.shared_bytes_of_block(limits_.shared_bytes, shape.shared_bytes)};

    const auto bounds = std::as_bytes(std::span(pointers.bounds));
    std::vector<std::byte> extra(sizeof context + bounds.size());
    std::memcpy(extra.data(), &context, sizeof context);
    std::copy(bounds.begin(), bounds.end(), extra.begin() + sizeof context);
    std::vector<void*> values(arguments, arguments + count);
    values.push_back(extra.data());
    checked_.launch(shape, values.data());
    faults.note_launch(record, history_);
    for (const auto* used : {&table, &barriers, &faults.memory()}) {
      if (is_captured && used->uses) used->uses->note(shape.stream);
    }
  }

  /// Whoever launches that knows nothing of a context.
  CUfunc_st* handle() const override { return plain_.handle(); }
  int largest_cluster(const Shape& shape) override { return checked_.largest_cluster(shape); }

 private:
  static ImageKernel twin_of(ImageKernel kernel) {
    kernel.signature.symbol.insert(0, ptx::twin_prefix);
    return kernel;
  }

  BlockAdvice compute_advice(std::uint32_t shared_bytes) override {
    return checked_.advise(shared_bytes);
  }

  /// Zeroed in the launch's stream. Null if the kernel is to use the hardware's barriers.
  OwnedMemory barriers_for(const Shape& shape, bool is_captured) {
    constexpr std::uint64_t most_blocks = 1 << 21;
    constexpr std::size_t most_streams = 64;
    if (!twin_.needs_barriers || volume(shape.grid) > most_blocks) return {};
    const std::size_t bytes = volume(shape.grid) * ptx::barrier_bytes_per_block;
    OwnedMemory memory;
    if (is_captured) {
      memory = allocate_own(device_.inner(), bytes);
    } else {
      const std::lock_guard lock(mutex_);
      if (barriers_.size() > most_streams) barriers_.clear();
      auto& kept = barriers_[{shape.stream, std::this_thread::get_id()}];
      if (kept.second < bytes) kept = {allocate_own(device_.inner(), bytes), bytes};
      memory = kept.first;
    }
    device_.zero(memory.memory.get(), bytes, shape.stream);
    return memory;
  }

  CheckedDevice& device_;
  const ptx::Twin& twin_;
  DeviceFunction& plain_;
  DeviceFunction& checked_;
  const std::shared_ptr<LaunchHistory> history_;
  std::mutex mutex_;
  /// With their sizes. The launches of one thread in one stream never run at the same time.
  std::map<std::pair<CUstream_st*, std::thread::id>, std::pair<OwnedMemory, std::size_t>> barriers_;
};

class CheckedModule final : public DeviceModule {
 public:
  CheckedModule(std::shared_ptr<CheckedDevice> device, ImageData image,
                const LoadSettings& settings)
      : device_(std::move(device)),
        code_{.name = image.name,
              .architecture = image.architecture,
              .toolkit = image.toolkit,
              .cubin = std::move(image.cubin),
              .ptx_names = image.ptx_names,
              .device_runtime = std::move(image.device_runtime),
              .variables = image.variables,
              .assembler_options = image.assembler_options} {
    for (auto& unit : std::exchange(image.checks.value().units, {})) {
      code_.ptx.add(std::move(unit), {});
      code_.ptx_sources.emplace_back();
    }
    image_ = std::make_shared<const ImageData>(std::move(image));
    inner_ = device_->inner().load(code_, settings);
    device_->check_resources();
    add_variables();
  }

  DeviceFunction& function(const ImageKernel& kernel) override {
    const auto& twins = image_->checks.value().twins;
    const auto twin = twins.find(kernel.signature.symbol);
    if (twin == twins.end()) return inner_->function(kernel);
    const std::lock_guard lock(mutex_);
    return functions_.try_emplace(twin->first, *device_, *inner_, image_, kernel, twin->second)
        .first->second;
  }

  void* variable(const ImageVariable& variable) override { return inner_->variable(variable); }
  CUmod_st* handle() const override { return inner_->handle(); }
  Uses* uses() override { return inner_->uses(); }

 private:
  void add_variables() {
    std::map<std::string_view, int> uses;  // Linked units may each have a static one of one name.
    for (const auto& variable : image_->variables) ++uses[variable.symbol];
    for (const auto& variable : image_->variables) {
      if (uses[variable.symbol] > 1 || variable.size == 0) continue;
      try {
        auto range = MemoryRange::bare(MemoryRange::Kind::variable,
                                       reinterpret_cast<std::uintptr_t>(inner_->variable(variable)),
                                       variable.size);
        range.symbol = variable.symbol;
        variables_.push_back(device_->ranges().add(std::move(range)));
      } catch (const Error&) {  // The linker has dropped it.
      }
    }
  }

  const std::shared_ptr<CheckedDevice> device_;
  ImageData code_;
  std::shared_ptr<const ImageData> image_;
  std::unique_ptr<DeviceModule> inner_;
  std::vector<std::shared_ptr<void>> variables_;
  std::mutex mutex_;
  std::map<std::string, CheckedFunction> functions_;
};

}  // namespace

std::unique_ptr<DeviceModule> CheckedDevice::load(const ImageData& image,
                                                  const LoadSettings& settings) {
  if (!image.checked) return inner_->load(image, settings);
  auto own = image;
  if (!own.checks) add_checks(own, driver_version());  // It was compiled for the emulator.
  if (own.checks.value().units.empty()) return inner_->load(image, settings);
  return std::make_unique<CheckedModule>(shared_from_this(), std::move(own), settings);
}

}  // namespace cukiln::detail
