#include "module/state.hpp"

#include "device/arguments.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "types/difference.hpp"
#include "types/host_layout.hpp"

namespace cukiln::detail {
namespace {

const char* noun_for(const Layout& layout) {
  using enum Layout::Kind;
  if (layout.kind == array) return "an array";
  if (layout.kind == floating) return "a floating-point number";
  return layout.kind > boolean && layout.kind < floating ? "an integer" : "an object";
}

void require_type(const ImageVariable& variable, const HostType& type) {
  const auto difference =
      first_difference_in_tiling(*layout_of(type), *variable.layout, {.wanted = "on the device"});
  if (!difference) return;
  fail(code::invalid_argument,
       fmt::format("'{}' is {} of type '{}' ({}), but was asked for as '{}' ({}){}", variable.name,
                   noun_for(*variable.layout), variable.layout->name,
                   counted(variable.size, "byte"), name_of(type), counted(type.size, "byte"),
                   difference->detail.empty() ? "" : ": " + difference->detail),
       "name its type or, for an array, its element type");
}

}  // namespace

KernelState::KernelState(ModuleState& owner)
    : device(&owner.device()), gate(owner.is_live()), module(owner) {}

void KernelState::bind(std::vector<Overload> functions) {
  overloads = std::move(functions);
  first_function = overloads[0].function;
  const auto& parameters = overloads[0].kernel->signature.parameters;
  if (overloads.size() > 1 || parameters.size() > keys.size()) return;
  key_count = parameters.size();
  for (std::size_t i = 0; i < key_count; ++i) keys[i] = key_of(parameters[i]);
}

VariableState::VariableState(ModuleState& module, void* address)
    : MovingMemory(module.device(), address), module_(module) {}

void VariableState::catch_up(CUstream_st* stream) const {
  module_.catch_up(stream);
}

void VariableState::expose() const {
  module_.code().exposed = true;
}

void VariableState::note_use(CUstream_st* stream) const {
  if (auto* uses = module_.code().module->uses()) uses->note(stream);
}

ModuleState::ModuleState(std::shared_ptr<Device> device, std::shared_ptr<const ImageData> image,
                         std::shared_ptr<DeviceModule> loaded, LoadSettings settings,
                         Swapping swapping)
    : device_(std::move(device)),
      settings_(settings),
      swapping_(swapping),
      code_(
          std::make_unique<LoadedCode>(*device_, std::move(image), std::move(loaded), settings_)) {}

std::shared_lock<FairMutex> ModuleState::steady() {
  if (!is_live()) return {};
  catch_up(nullptr);
  return std::shared_lock(device_->swap_lock());
}

KernelState& ModuleState::kernel(std::string_view name) {
  {
    // With no swap, as a program may look its kernels up while it captures a graph.
    const std::lock_guard lock(mutex_);
    if (const auto known = kernels_.find(name); known != kernels_.end()) return known->second;
  }
  const auto no_swap = steady();
  std::vector<KernelState::Overload> overloads;
  for (const auto* found : find_kernels(*code_->image, name))
    overloads.push_back({found, &code_->module->function(*found)});
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = kernels_.try_emplace(std::string(name), *this);
  auto& state = entry->second;
  if (is_new) state.bind(std::move(overloads));
  if (staged_ && swapping_ == Swapping::at_next_use) state.gate.close();
  return state;
}

Memory ModuleState::variable(std::string_view name, const HostType& type) {
  const auto no_swap = steady();
  const auto& variable = find_variable(*code_->image, name);
  require_type(variable, type);
  auto* address = code_->module->variable(variable);
  if (!is_live()) {
    const auto self = shared_from_this();
    return {{self, device_.get()},
            device_->tag(),
            address,
            variable.size,
            {self, code_->module->uses()}};
  }

  const std::lock_guard lock(mutex_);
  auto& state = variables_.try_emplace(variable.name, *this, address).first->second;
  auto handle = state.handles.lock();
  if (!handle)
    state.handles = handle = std::make_shared<std::shared_ptr<ModuleState>>(shared_from_this());
  return {{handle, device_.get()}, state.tag(), state.first_address(), variable.size};
}

}  // namespace cukiln::detail
