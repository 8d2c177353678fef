// The half of a ModuleState that replaces its code.
#include <chrono>
#include <thread>
#include <utility>

#include "module/state.hpp"

namespace cukiln::detail {

EditEffects ModuleState::effects_of(const Edit& edit) const {
  HostUse use{.has_raw_handles = code_->exposed};
  for (const auto& [name, state] : kernels_) {
    for (const auto& overload : state.overloads) use.kernels.insert(overload.kernel);
  }
  for (const auto& [name, state] : variables_) use.variables[name] = !state.handles.expired();
  return detail::effects_of(edit, *code_->image, use);
}

// The driver tells of a graph's end on a thread of its own, a moment later.
bool ModuleState::is_held_by_graph(bool is_patient) const {
  using namespace std::chrono_literals;
  if (!code_->is_in_a_graph() || !has_writable_variables(*code_->image)) return false;
  const auto end = std::chrono::steady_clock::now() + (is_patient ? 50ms : 0ms);
  while (code_->is_in_a_graph() && std::chrono::steady_clock::now() < end)
    std::this_thread::sleep_for(100us);
  return code_->is_in_a_graph();
}

Reload ModuleState::stage(Reload outcome, const Source& source) {
  const std::lock_guard lock(mutex_);
  Edit edit{shared_data_of(outcome.image.value()), source};
  auto [conflicts, losses] = effects_of(edit);
  if (!conflicts.empty()) return {outcome.source, {}, std::move(conflicts)};
  outcome.diagnostics.insert(outcome.diagnostics.end(), losses.begin(), losses.end());
  was_held_ = is_held_by_graph(true);
  if (was_held_) outcome = {outcome.source, {}, {edit_held(edit, *code_->image)}};
  keep(std::move(edit));
  return outcome;
}

bool ModuleState::stage_quick(const Reload& outcome, const Source& source) {
  const std::lock_guard lock(mutex_);
  Edit edit{shared_data_of(outcome.image.value()), source};
  const auto [conflicts, losses] = effects_of(edit);
  if (!conflicts.empty() || !losses.empty() || is_held_by_graph(false) ||
      !can_stand_in(*edit.image, *code_->image))
    return false;
  was_held_ = false;
  keep(std::move(edit));
  return true;
}

void ModuleState::keep(Edit edit) {
  staged_ = std::move(edit);
  is_staged_ = true;
  if (swapping_ == Swapping::at_next_use) {
    for (auto& [name, state] : kernels_) state.gate.close();
  }
}

void ModuleState::catch_up(CUstream_st* stream) {
  if (swapping_ != Swapping::at_next_use || !is_staged_) return;
  if (!device_->is_capturing(stream)) {
    swap();
    return;
  }
  std::unique_lock lock(mutex_);
  auto* uses = code_->module->uses();
  if (uses == nullptr || !uses->is_new_to_capture(stream)) return;  // One graph has one version.
  lock.unlock();
  device_->outside_capture([this] { swap(true); });
}

bool ModuleState::may_swap(bool is_patient) {
  if (!staged_) return false;
  if (!is_held_by_graph(is_patient)) return true;
  if (!std::exchange(was_held_, true))
    feed->report({staged_->source.name(), {}, {edit_held(*staged_, *code_->image)}});
  return false;
}

bool ModuleState::swap(bool is_in_capture) {
  if (!is_staged_) return false;
  if (const std::lock_guard lock(mutex_); !may_swap(is_in_capture)) return false;
  const std::lock_guard alone(device_->swap_lock());
  const std::lock_guard lock(mutex_);
  if (!staged_) return false;
  for (auto& [name, state] : kernels_) state.gate.close();
  for (auto& [name, state] : kernels_) state.gate.wait_until_empty();
  if (!may_swap(false)) return false;  // Another thread has captured a launch since.
  // A wait for the device would end a capture. If it throws, launches go on through the swap lock.
  is_in_capture ? code_->module->uses()->wait() : device_->synchronize();

  const auto edit = *std::exchange(staged_, std::nullopt);
  auto [refusal, losses] = effects_of(edit);  // The program may have asked for more by now.
  try {
    if (refusal.empty()) install(edit);
  } catch (const Error& error) {
    refusal = error.diagnostics();
  }
  const bool swapped = refusal.empty();
  if (!swapped) feed->report({edit.source.name(), {}, std::move(refusal)});
  if (swapped && was_held_) {
    losses.insert(losses.begin(), edit.image->warnings.begin(), edit.image->warnings.end());
    feed->report({edit.source.name(), Image(edit.image), std::move(losses)});
  }
  is_staged_ = false;
  for (auto& [name, state] : kernels_) state.gate.open();
  return swapped;
}

// All that can fail comes before the first change.
void ModuleState::install(const Edit& edit) {
  auto next = std::make_unique<LoadedCode>(*device_, edit.image,
                                           device_->load(*edit.image, settings_), settings_);
  std::map<KernelState*, std::vector<KernelState::Overload>> functions;
  for (auto& [name, state] : kernels_) {
    for (const auto& overload : state.overloads) {
      const auto* kernel = successor_of(overload.kernel->signature, *edit.image);
      functions[&state].push_back({kernel, &next->module->function(*kernel)});
    }
  }
  const auto variables = variables_by_name(*edit.image);
  std::map<VariableState*, void*> addresses;
  for (auto& [name, state] : variables_)
    addresses[&state] = next->module->variable(*variables.at(name));
  next->inherit_variables(*code_);

  for (auto& [state, overloads] : functions) state->bind(std::move(overloads));
  for (const auto& [state, address] : addresses) state->move_to(address);
  if (code_->exposed) exposed_.push_back(std::move(code_));
  code_ = std::move(next);
  ++device_->swaps();
}

}  // namespace cukiln::detail
