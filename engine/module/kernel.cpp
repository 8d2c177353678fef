#include "cukiln/kernel.hpp"

#include <alloca.h>

#include <algorithm>
#include <climits>

#include "compile/signatures.hpp"
#include "device/arguments.hpp"
#include "device/launch_plan.hpp"
#include "diagnostics/text.hpp"
#include "module/state.hpp"

namespace cukiln {
namespace {

using detail::ArgumentData;
using detail::KernelState;
using Arguments = std::span<const ArgumentData>;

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

const KernelState::Overload& only_overload(const std::shared_ptr<const KernelState>& handle) {
  const auto& state = detail::require(handle, "the kernel");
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

const KernelState::Overload& choose_overload(const KernelState& state, Arguments arguments) {
  const auto* best = state.overloads.data();
  if (state.overloads.size() == 1) return *best;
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

/// What only the device can tell of an argument that has the right type.
void check_on_device(detail::Device& device, const Signature& signature, std::size_t index,
                     const ArgumentData& argument) {
  using Role = ArgumentData::Role;
  if (argument.owner.identity != nullptr && argument.owner.identity != device.tag().identity) {
    device.fail_foreign(
        argument.owner,
        fmt::format("the {} that is {}", argument.role == Role::texture ? "texture" : "buffer",
                    detail::name_argument(signature, index)));
  }
  if (signature.parameters[index].texture && argument.role != Role::texture &&
      argument.data == nullptr && !device.is_texture(argument.bits)) {
    detail::fail(
        detail::code::invalid_handle,
        fmt::format("{} is sampled as a texture, but {} is a null or destroyed texture handle",
                    detail::name_argument(signature, index), argument.bits),
        "pass a Texture, or a texture object that is alive");
  }
}

}  // namespace

void Argument::own_data() {
  auto copy = std::make_shared<std::string>(static_cast<const char*>(data_.data), data_.bits);
  data_.data = copy->data();
  kept_ = std::move(copy);
}

Argument Argument::from_bytes(std::span<const std::byte> bytes) {
  Argument argument;
  argument.data_ = {.role = Data::Role::bytes, .bits = bytes.size(), .data = bytes.data()};
  if (!bytes.empty()) argument.own_data();
  return argument;
}

// Arguments are staged on the stack, so that a launch allocates nothing.
void Kernel::queue(const Launch& launch, Arguments arguments) const {
  const auto& state = detail::require(state_, "the kernel");
  auto& device = *state.module->device;
  const auto [kernel, function] = choose_overload(state, arguments);
  const auto& signature = kernel->signature;
  const auto count = arguments.size();
  if (count != signature.parameters.size()) detail::fail_argument_count(signature, count);

  auto* values = static_cast<std::uint64_t*>(alloca((count + 1) * sizeof(std::uint64_t)));
  auto* pointers = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  for (std::size_t i = 0; i < count; ++i) {
    const auto fit = fit_argument(signature.parameters[i], arguments[i], values[i]);
    if (!passes(fit)) fail_argument(signature, i, arguments[i], fit);
    check_on_device(device, signature, i, arguments[i]);
    // Little-endian: a narrower value is at the start of its slot.
    pointers[i] = arguments[i].data != nullptr ? const_cast<void*>(arguments[i].data) : &values[i];
  }

  auto shape = plan_launch(launch, signature.name, *function, device.info());
  if (!shape) return;
  shape->stream = device.handle_of(launch.stream);
  function->launch(*shape, pointers);
}

void Kernel::launch(const Launch& launch, std::span<const Argument> arguments) const {
  if (arguments.size() > max_arguments) {
    detail::fail_argument_count(
        detail::require(state_, "the kernel").overloads[0].kernel->signature, arguments.size());
  }
  auto* data = static_cast<ArgumentData*>(alloca((arguments.size() + 1) * sizeof(ArgumentData)));
  for (std::size_t i = 0; i < arguments.size(); ++i)
    std::construct_at(data + i, arguments[i].data_);
  queue(launch, {data, arguments.size()});
}

Signature Kernel::signature() const {
  return only_overload(state_).kernel->signature;
}

KernelResources Kernel::resources() const {
  const auto [kernel, function] = only_overload(state_);
  const auto& limits = function->limits();
  return {limits.registers, limits.shared_bytes, limits.local_bytes, kernel->spill_bytes,
          limits.max_threads};
}

CUfunc_st* Kernel::handle() const {
  return only_overload(state_).function->handle();
}

}  // namespace cukiln
