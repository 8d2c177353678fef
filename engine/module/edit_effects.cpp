#include "module/edit_effects.hpp"

#include <algorithm>

#include "compile/scan/outline.hpp"
#include "diagnostics/text.hpp"
#include "image/input_kind.hpp"
#include "image/signatures.hpp"
#include "types/change.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

bool has_same_names(const Signature& a, const Signature& b) {
  return a.name == b.name &&
         std::equal(
             a.parameters.begin(), a.parameters.end(), b.parameters.begin(), b.parameters.end(),
             [](const auto& one, const auto& other) { return one.type_name == other.type_name; });
}

/// For signatures whose types have the same names.
std::optional<std::string> change_in_parameters(const Signature& before, const Signature& after) {
  for (std::size_t i = 0; i < before.parameters.size(); ++i) {
    if (const auto change = first_change(*before.parameters[i].layout, *after.parameters[i].layout))
      return fmt::format("in parameter {}, {}", i, *change);
  }
  return std::nullopt;
}

/// Places diagnostics at the source's first mention of a name, which is as a rule its declaration.
class Mentions {
 public:
  explicit Mentions(const Source& source) : source_(source) {}

  Diagnostic place(std::string_view name, Diagnostic diagnostic) {
    diagnostic.file = source_.name();
    if (kind_of(source_) != InputKind::cuda) return diagnostic;
    if (!words_) words_ = outline_of(text_ = clean_text(source_)).words;
    name.remove_prefix(name.substr(0, name.find('<')).rfind(':') + 1);
    const auto mention = words_->find(name.substr(0, name.find('<')));
    if (mention == words_->end()) return diagnostic;
    return at(place_at(source_.name(), text_, offset_in(text_, *mention)), std::move(diagnostic));
  }

 private:
  const Source& source_;
  std::string text_;
  std::optional<Words> words_;
};

class EditReview {
 public:
  EditReview(const Edit& edit, const HostUse& use)
      : image_(*edit.image), use_(use), mentions_(edit.source) {}

  EditEffects run(const ImageData& old) && {
    for (const auto& kernel : old.kernels) {
      if (use_.kernels.contains(&kernel)) review(kernel.signature);
    }
    const auto before = variables_by_name(old);
    const auto after = variables_by_name(image_);
    std::set<std::string> seen;
    for (const auto& variable : old.variables) {
      if (!seen.insert(variable.name).second) continue;
      const auto now = after.find(variable.name);
      review(variable,
             before.contains(variable.name) && now != after.end() ? now->second : nullptr);
    }
    if (use_.has_raw_handles && has_writable_variables(old)) {
      lose("",
           "the program has taken a raw handle or address, which stays with the old code and "
           "its copy of the variables",
           "ask for it again after the reload, or use the Kernel and the View themselves");
    }
    return std::move(effects_);
  }

 private:
  void refuse(const std::string& name, std::string message, std::vector<std::string> notes = {}) {
    effects_.conflicts.push_back(
        mentions_.place(name, {.code = code::incompatible_edit,
                               .message = std::move(message),
                               .notes = std::move(notes),
                               .fix = "undo that part of the edit, or restart the program"}));
  }

  void lose(const std::string& name, std::string message,
            std::string fix = "set it again, or restart the program") {
    effects_.losses.push_back(mentions_.place(name, {.severity = Severity::warning,
                                                     .code = code::lost_value,
                                                     .message = std::move(message),
                                                     .fix = std::move(fix)}));
  }

  void review(const Signature& old) {
    if (successor_of(old, image_) != nullptr) return;
    std::vector<std::string> notes;
    std::string change;
    for (const auto& kernel : image_.kernels) {
      const auto& now = kernel.signature;
      if (has_same_names(old, now)) {
        change = ": " + change_in_parameters(old, now).value_or("");
      } else if (now.name == old.name) {
        notes.push_back("it is now " + to_string(now));
      }
    }
    const bool is_removed = notes.empty() && change.empty();
    refuse(old.name,
           fmt::format("the edit {} {}, which the program uses{}",
                       is_removed ? "removes the kernel" : "changes the parameters of",
                       to_string(old), change),
           change.empty() ? std::move(notes) : std::vector<std::string>());
  }

  void review(const ImageVariable& old, const ImageVariable* now) {
    const auto& name = old.name;
    const auto use = use_.variables.find(name);
    const bool is_used = use != use_.variables.end();
    const auto refuse_as = [&](const char* harm, const std::string& change) {
      refuse(name, fmt::format("the edit {} the variable '{}', which the program uses{}", harm,
                               name, change.empty() ? "" : ": " + change));
    };
    const bool has_state = old.writers != ImageVariable::Writers::nobody;
    if (now == nullptr) {
      const auto has_name = [&name](const ImageVariable& other) { return other.name == name; };
      if (is_used) return refuse_as("removes", "");
      if (has_state && std::any_of(image_.variables.begin(), image_.variables.end(), has_name)) {
        lose(name,
             fmt::format("'{}' starts afresh, as several units have a variable of that name", name),
             "give them different names");
      }
      return;
    }
    if (const auto change = first_change(*old.layout, *now->layout)) {
      const bool keeps_elements =
          !first_change(without_extents(*old.layout), without_extents(*now->layout));
      if (is_used && !keeps_elements) return refuse_as("changes the type of", *change);
      if (is_used && use->second) return refuse_as("changes the size of", *change);
      if (has_state)
        lose(name, fmt::format("'{}' loses its value and starts afresh: {}", name, *change));
    } else if (is_used && has_state && !keeps_its_value(old, *now)) {
      lose(name, fmt::format("'{}' loses its value, and starts from its new initializer", name));
    }
  }

  const ImageData& image_;
  const HostUse& use_;
  Mentions mentions_;
  EditEffects effects_;
};

}  // namespace

EditEffects effects_of(const Edit& edit, const ImageData& old, const HostUse& use) {
  return EditReview(edit, use).run(old);
}

const ImageKernel* successor_of(const Signature& old, const ImageData& image) {
  for (const auto& kernel : image.kernels) {
    if (has_same_names(old, kernel.signature) && !change_in_parameters(old, kernel.signature))
      return &kernel;
  }
  return nullptr;
}

std::map<std::string, const ImageVariable*> variables_by_name(const ImageData& image) {
  std::map<std::string, const ImageVariable*> variables;
  for (const auto& variable : image.variables) {
    const auto [entry, is_new] = variables.emplace(variable.name, &variable);
    if (!is_new) entry->second = nullptr;
  }
  std::erase_if(variables, [](const auto& entry) { return entry.second == nullptr; });
  return variables;
}

bool keeps_its_value(const ImageVariable& before, const ImageVariable& after) {
  return before.size == after.size && before.initializer.digest == after.initializer.digest &&
         !first_change(*before.layout, *after.layout);
}

bool can_stand_in(const ImageData& quick, const ImageData& old) {
  const auto launches_alike = [&quick](const ImageKernel& kernel) {
    const auto* next = successor_of(kernel.signature, quick);
    return next == nullptr || next->block_use == kernel.block_use;
  };
  const auto state_of = [](const ImageData& image) {
    std::multiset<std::pair<std::string, std::size_t>> state;
    for (const auto& variable : image.variables) {
      if (variable.writers != ImageVariable::Writers::nobody)
        state.emplace(variable.name, variable.size);
    }
    return state;
  };
  // Such a kernel counts on the number of registers that the optimizer gives it.
  for (std::size_t unit = 0; unit < quick.ptx.size(); ++unit) {
    if (contains(quick.ptx[unit], "setmaxnreg")) return false;
  }
  return std::all_of(old.kernels.begin(), old.kernels.end(), launches_alike) &&
         state_of(quick) == state_of(old);
}

Diagnostic edit_held(const Edit& edit, const ImageData& old) {
  std::vector<std::string> names;
  for (const auto& variable : old.variables) {
    if (variable.writers != ImageVariable::Writers::nobody) names.push_back(variable.name);
  }
  return {.code = code::edit_held,
          .message =
              "the edit is held back, as a captured graph uses this module's variables, and "
              "new code would have a copy of its own",
          .file = edit.source.name(),
          .notes = {"the variables are: " + nearest_first("", std::move(names))},
          .fix = "destroy the graphs and their executables, and then capture again"};
}

}  // namespace cukiln::detail
