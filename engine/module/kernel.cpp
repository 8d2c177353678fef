#include "cukiln/kernel.hpp"

#include <alloca.h>

#include <algorithm>
#include <climits>
#include <utility>

#include "device/arguments.hpp"
#include "device/launch_attributes.hpp"
#include "device/launch_plan.hpp"
#include "diagnostics/text.hpp"
#include "image/signatures.hpp"
#include "module/prepared_launch.hpp"
#include "module/state.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

using detail::ArgumentData;
using detail::KernelState;
using Arguments = std::span<ArgumentData>;

/// CUDA allows 32,764 bytes of parameters, and each takes at least one.
constexpr std::size_t max_arguments = 32'764;

[[noreturn]] void fail_overloaded(const KernelState& state, const char* code,
                                  std::string_view problem) {
  Diagnostic result{.code = code,
                    .message = fmt::format("'{}' is overloaded, {}",
                                           state.overloads[0].kernel->signature.name, problem)};
  for (const auto& overload : state.overloads)
    result.notes.push_back("there is " + detail::to_string(overload.kernel->signature));
  result.fix = fmt::format("ask for one by its parameters: \"{}\"",
                           detail::to_string(state.overloads[0].kernel->signature));
  detail::fail(std::move(result));
}

const KernelState::Overload& only_overload(const KernelState& state) {
  if (state.overloads.size() > 1)
    fail_overloaded(state, detail::code::ambiguous_kernel, "so it is not one kernel");
  return state.overloads[0];
}

/// How many arguments need converting; INT_MAX if one does not pass.
int conversions(const Signature& signature, Arguments arguments) {
  if (signature.parameters.size() != arguments.size()) return INT_MAX;
  int count = 0;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::uint64_t bits = 0;
    const auto fit = fit_argument(signature.parameters[i], arguments[i], bits);
    if (!passes(fit)) return INT_MAX;
    if (fit == detail::Fit::converted) ++count;
  }
  return count;
}

[[gnu::noinline]] const KernelState::Overload& choose_overload(const KernelState& state,
                                                               Arguments arguments) {
  const auto* best = state.overloads.data();
  int fewest = INT_MAX;
  bool tied = false;
  for (const auto& overload : state.overloads) {
    const int count = conversions(overload.kernel->signature, arguments);
    if (count <= fewest) tied = count == fewest;
    if (count < fewest) best = &overload;
    fewest = std::min(fewest, count);
  }
  if (!tied) return *best;
  std::vector<std::string> given;
  for (const auto& argument : arguments) given.push_back(describe_argument(argument));
  const bool none = fewest == INT_MAX;
  fail_overloaded(state, none ? detail::code::invalid_argument : detail::code::ambiguous_kernel,
                  fmt::format("and {} ({})", none ? "no overload takes" : "several overloads take",
                              detail::join(given)));
}

[[noreturn, gnu::noinline]] void fail_foreign_argument(const detail::Device& device,
                                                       const Signature& signature,
                                                       std::size_t index,
                                                       const ArgumentData& argument) {
  device.fail_foreign(argument.owner, fmt::format("the {} that is {}", name_object(argument),
                                                  detail::name_argument(signature, index)));
}

[[noreturn, gnu::noinline]] void fail_dead_texture(const Signature& signature, std::size_t index,
                                                   std::uint64_t handle) {
  detail::fail(
      detail::code::invalid_handle,
      fmt::format("{} is sampled as a texture, but {} is a null or destroyed texture handle",
                  detail::name_argument(signature, index), handle),
      "pass a Texture, or a texture object that is alive");
}

/// Refuses an object that the parameter's type takes, but not the kernel's code.
void check_use(const detail::ImageKernel& kernel, std::size_t index, const ArgumentData& argument) {
  using detail::ParameterUse;
  const auto refuse = [&](const char* problem, const char* fix) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("{} is {}", detail::name_argument(kernel.signature, index), problem),
                 fix);
  };
  const auto& use = kernel.parameter_use;
  if (argument.role == ArgumentData::Role::texture && ParameterUse::has(use.surfaces, index)) {
    refuse("a texture, but the kernel uses it as a surface",
           "make it writable, and pass texture.surface()");
  }
  if (argument.role != ArgumentData::Role::tensor_map) return;
  if (argument.type->is_const && ParameterUse::has(use.stored_by, index)) {
    refuse("a read-only tensor map, but the kernel stores by it",
           "make it over memory that may be written, and leave read_only out");
  }
  if (ParameterUse::has(use.copied, index)) {
    refuse("a tensor map, but the kernel copies it to local memory, where TMA cannot read it",
           "declare the parameter `const __grid_constant__ CUtensorMap`");
  }
}

/// Checks an argument in full, and converts it in place.
[[gnu::noinline]] void convert(detail::Device& device, const detail::ImageKernel& kernel,
                               std::size_t index, ArgumentData& argument) {
  const auto& signature = kernel.signature;
  const auto& parameter = signature.parameters[index];
  std::uint64_t bits = 0;
  if (const auto fit = fit_argument(parameter, argument, bits); !passes(fit))
    fail_argument(signature, index, argument, fit);
  if (argument.owner.identity != nullptr && argument.owner.identity != &device)
    fail_foreign_argument(device, signature, index, argument);
  check_use(kernel, index, argument);
  const bool is_raw_texture =
      parameter.texture && argument.role != ArgumentData::Role::texture && argument.data == nullptr;
  if (is_raw_texture && !device.is_texture(bits)) fail_dead_texture(signature, index, bits);
  argument.bits = bits;
}

/// A struct has no key until it has been compared once.
[[gnu::noinline]] void convert_and_learn(const KernelState& state, std::size_t index,
                                         ArgumentData& argument) {
  const auto& signature = state.overloads[0].kernel->signature;
  convert(*state.device, *state.overloads[0].kernel, index, argument);
  if (const auto key = key_for_likes_of(signature.parameters[index], argument))
    state.keys[index].store(key, std::memory_order_relaxed);
}

/// For a launch that the keys do not cover.
[[gnu::noinline]] detail::DeviceFunction* resolve_and_convert(const KernelState& state,
                                                              Arguments arguments) {
  const auto& overload =
      state.overloads.size() == 1 ? state.overloads[0] : choose_overload(state, arguments);
  const auto& signature = overload.kernel->signature;
  if (arguments.size() != signature.parameters.size())
    detail::fail_argument_count(signature, arguments.size());
  for (std::size_t i = 0; i < arguments.size(); ++i)
    convert(*state.device, *overload.kernel, i, arguments[i]);
  return overload.function;
}

bool has_moving_memory(Arguments arguments) {
  return std::any_of(arguments.begin(), arguments.end(),
                     [](const ArgumentData& argument) { return argument.owner.moves; });
}

/// Checks a launch, and hands it to `use` unless it is empty. Does nothing, and returns false, if
/// an argument has to be anchored first.
template <class Use>
[[gnu::always_inline]] inline bool try_launch(const KernelState& state, const Launch& launch,
                                              Arguments arguments, const Use& use) {
  auto* function = state.first_function;
  if (arguments.size() == state.key_count) [[likely]] {
    bool is_untouched = true;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (passes_as_it_is(state.keys[i].load(std::memory_order_relaxed), arguments[i],
                          state.device)) [[likely]]
        continue;
      if (std::exchange(is_untouched, false) && has_moving_memory(arguments)) return false;
      convert_and_learn(state, i, arguments[i]);
    }
  } else {
    if (has_moving_memory(arguments)) return false;
    function = resolve_and_convert(state, arguments);
  }
  detail::Shape shape{.stream = state.device->handle_of(launch.stream),
                      .arguments = arguments.data(),
                      .argument_count = arguments.size()};
  if (!repeat_plan(launch, *function, shape) &&
      !plan_launch(launch, *function, state.device->info(), shape))
    return true;
  if (detail::has_attributes(launch)) add_attributes(launch, *function, *state.device, shape);
  use(*function, shape);
  return true;
}

/// For a kernel whose code is about to be swapped, and for arguments that a swap would move.
[[gnu::noinline]] void launch_between_swaps(const KernelState& state, const Launch& launch,
                                            Arguments arguments, void** values) {
  auto& device = *state.device;
  auto* stream = device.handle_of(launch.stream);
  state.module.catch_up(stream);
  for (auto& argument : arguments) {
    const auto* memory = detail::MovingMemory::of(argument.owner);
    if (memory != nullptr && &memory->device() == &device) memory->catch_up(stream);
  }
  const std::shared_lock no_swap(device.swap_lock());
  prepare_launch(state, launch, arguments).queue(values);
}

}  // namespace

[[gnu::hot]] void Kernel::queue(const Launch& launch, Arguments arguments, void** values) const {
  auto& state = detail::require(state_, "the kernel");
  if (const detail::Gate::Pass pass(state.gate);
      pass && try_launch(state, launch, arguments,
                         [values](detail::DeviceFunction& function, const detail::Shape& shape) {
                           function.launch(shape, values);
                         }))
    return;
  launch_between_swaps(state, launch, arguments, values);
}

[[gnu::hot]] void Kernel::launch(const Launch& launch, std::span<const Argument> arguments) const {
  const auto count = arguments.size();
  if (count > max_arguments) detail::fail_argument_count(signature(), count);
  // On the stack, so that a launch allocates nothing.
  auto* data = static_cast<ArgumentData*>(alloca((count + 1) * sizeof(ArgumentData)));
  auto* values = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  for (std::size_t i = 0; i < count; ++i)
    values[i] = std::construct_at(data + i, arguments[i].data_)->value();
  queue(launch, {data, count}, values);
}

Signature Kernel::signature() const {
  // No edit changes it, so there is no need to catch up.
  const std::shared_lock no_swap(detail::require(state_, "the kernel").device->swap_lock());
  return only_overload(*state_).kernel->signature;
}

KernelResources Kernel::resources() const {
  const auto no_swap = detail::require(state_, "the kernel").module.steady();
  const auto& overload = only_overload(*state_);
  const auto& limits = overload.function->limits();
  return {limits.registers, limits.shared_bytes, limits.local_bytes, overload.kernel->spill_bytes,
          limits.max_threads};
}

CUfunc_st* Kernel::handle() const {
  const auto no_swap = detail::require(state_, "the kernel").module.steady();
  state_->module.code().exposed = true;
  return only_overload(*state_).function->handle();
}

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

PreparedLaunch prepare_launch(const KernelState& state, const Launch& launch,
                              std::span<ArgumentData> arguments) {
  PreparedLaunch prepared;
  for (auto& argument : arguments) {
    const auto* memory = MovingMemory::of(argument.owner);
    if (memory != nullptr && &memory->device() == state.device) {
      prepared.variables.push_back(memory);
      argument.bits =
          reinterpret_cast<std::uintptr_t>(memory->resolve(std::bit_cast<void*>(argument.bits)));
    }
    argument.owner = device_of(argument.owner);
  }
  try_launch(state, launch, arguments, [&prepared](DeviceFunction& function, const Shape& shape) {
    prepared.function = &function;
    prepared.shape = shape;
  });
  return prepared;
}

}  // namespace cukiln::detail
