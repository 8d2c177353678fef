// The half of a ModuleState that replaces its code.
#include <algorithm>
#include <utility>

#include "compile/input.hpp"
#include "compile/signatures.hpp"
#include "compile/source/outline.hpp"
#include "diagnostics/text.hpp"
#include "module/state.hpp"

namespace cukiln::detail {
namespace {

/// Null if the image has no kernel that takes the same launches.
const ImageKernel* successor_of(const Signature& old, const ImageData& image) {
  const auto is_same = [](const Parameter& a, const Parameter& b) {
    return a.type_name == b.type_name && a.type == b.type && a.pointee == b.pointee;
  };
  for (const auto& kernel : image.kernels) {
    const auto& parameters = kernel.signature.parameters;
    if (kernel.signature.name == old.name &&
        std::equal(parameters.begin(), parameters.end(), old.parameters.begin(),
                   old.parameters.end(), is_same))
      return &kernel;
  }
  return nullptr;
}

const ImageVariable* variable_named(const std::string& name, const ImageData& image) {
  const auto found = std::find_if(image.variables.begin(), image.variables.end(),
                                  [&name](const auto& variable) { return variable.name == name; });
  return found != image.variables.end() ? &*found : nullptr;
}

/// At the source's first mention of `name`, which is as a rule its declaration.
Diagnostic conflict(const Source& source, std::string_view name, std::string message) {
  Diagnostic result{.code = code::incompatible_edit,
                    .message = std::move(message),
                    .file = source.name(),
                    .fix = "undo that part of the edit, or restart the program"};
  if (kind_of(source) != InputKind::cuda) return result;
  name = name.substr(0, name.find('<'));
  name.remove_prefix(name.rfind(':') + 1);
  const auto text = clean_text(source);
  const auto words = outline_of(text).words;
  const auto mention = words.find(name);
  if (mention == words.end()) return result;
  return at(place_at(source.name(), text, offset_in(text, *mention)), std::move(result));
}

Diagnostic kernel_conflict(const Signature& old, const Edit& edit) {
  std::vector<std::string> notes;
  for (const auto& kernel : edit.image->kernels) {
    if (kernel.signature.name != old.name) continue;
    const auto now = to_string(kernel.signature);
    notes.push_back(now == to_string(old) ? "a type among them has changed its size or its kind"
                                          : "it is now " + now);
  }
  auto result =
      conflict(edit.source, old.name,
               fmt::format("the edit {} {}, which the program uses",
                           notes.empty() ? "removes the kernel" : "changes the parameters of",
                           to_string(old)));
  result.notes = std::move(notes);
  return result;
}

/// Empty if the program's handles and lookups still work.
std::string harm_to(const VariableState& state, const ImageVariable& old,
                    const ImageVariable* now) {
  if (now == nullptr) return "removes";
  if (now->size != old.size && !state.handles.expired()) return "changes the size of";
  for (const auto& [kind, size] : state.host_types) {
    if (!fits_variable(*now, kind, size)) return "changes the type of";
  }
  return {};
}

}  // namespace

std::vector<Diagnostic> ModuleState::conflicts_with(const Edit& edit) const {
  std::vector<Diagnostic> conflicts;
  std::set<const ImageKernel*> seen;  // A kernel has several names.
  for (const auto& [name, state] : kernels_) {
    for (const auto& overload : state.overloads) {
      const auto& old = overload.kernel->signature;
      if (seen.insert(overload.kernel).second && successor_of(old, *edit.image) == nullptr)
        conflicts.push_back(kernel_conflict(old, edit));
    }
  }
  for (const auto& [name, state] : variables_) {
    const auto harm =
        harm_to(state, *variable_named(name, *code_->image), variable_named(name, *edit.image));
    if (harm.empty()) continue;
    conflicts.push_back(
        conflict(edit.source, name,
                 fmt::format("the edit {} the variable '{}', which the program uses", harm, name)));
  }
  return conflicts;
}

std::vector<Diagnostic> ModuleState::stage(Edit edit) {
  const std::lock_guard lock(mutex_);
  auto conflicts = conflicts_with(edit);
  if (!conflicts.empty()) return conflicts;
  staged_ = std::move(edit);
  is_staged_ = true;
  if (swapping_ == Swapping::at_next_use) {
    for (auto& [name, state] : kernels_) state.gate.close();
  }
  return {};
}

void ModuleState::catch_up(CUstream_st* stream) {
  if (swapping_ == Swapping::at_next_use && is_staged_ && !device_->is_capturing(stream)) swap();
}

bool ModuleState::swap() {
  if (!is_staged_) return false;
  const std::lock_guard alone(device_->swap_lock());
  const std::lock_guard lock(mutex_);
  if (!staged_) return false;
  for (auto& [name, state] : kernels_) state.gate.close();
  for (auto& [name, state] : kernels_) state.gate.wait_until_empty();
  device_->synchronize();  // If it throws, launches go on through the swap lock.

  auto refusal = conflicts_with(*staged_);  // The program may have asked for more by now.
  try {
    if (refusal.empty()) install(*staged_);
  } catch (const Error& error) {
    refusal = error.diagnostics();
  }
  const bool swapped = refusal.empty();
  if (!swapped) feed->report({staged_->source.name(), {}, std::move(refusal)});
  staged_.reset();
  is_staged_ = false;
  for (auto& [name, state] : kernels_) state.gate.open();
  return swapped;
}

// All that can fail comes before the first change.
void ModuleState::install(const Edit& edit) {
  auto next = std::make_unique<LoadedCode>(*device_, edit.image, settings_);
  std::map<KernelState*, std::vector<KernelState::Overload>> functions;
  for (auto& [name, state] : kernels_) {
    for (const auto& overload : state.overloads) {
      const auto* kernel = successor_of(overload.kernel->signature, *edit.image);
      functions[&state].push_back({kernel, &next->module->function(*kernel)});
    }
  }
  std::map<VariableState*, void*> addresses;
  for (auto& [name, state] : variables_)
    addresses[&state] = next->module->variable(*variable_named(name, *edit.image));
  next->inherit_variables(*code_);

  for (auto& [state, overloads] : functions) state->bind(std::move(overloads));
  for (const auto& [state, address] : addresses) state->move_to(address);
  replaced_.push_back(std::exchange(code_, std::move(next)));
  std::erase_if(replaced_, [](const auto& old) { return !old->is_wanted(); });
}

}  // namespace cukiln::detail
