#pragma once

#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/arithmetic/values.hpp"
#include "emulator/vectors.hpp"
#include "platform/fork.hpp"

/// The table of instructions whose results, in each lane, are a function of that lane's operands.
namespace cukiln::detail::emulator {

/// One spelling of an instruction, such as "add.rz.ftz.f32".
struct Form {
  std::string spelling{};
  Handler handler = nullptr;
  std::vector<Kind> outputs{};
  std::vector<Kind> inputs{};
  bool uses_host_rounding = false;
  /// The same for a whole warp at once, in a plain mode and with the first output alone. Most forms
  /// have none.
  Vectorized<Handler> wide{};
  bool is_of_sm_100 = false;
};

class FormTable {
 public:
  /// After its opcode, `pattern` has alternatives in braces: "add{,.sat}.$". The '$' stands for
  /// `type`.
  void add(std::string_view pattern, std::string_view type, const Form& form);
  /// Null if there is none. Only the order of the types matters.
  const Form* find(std::string_view opcode, std::vector<std::string_view> modifiers) const;
  const std::map<std::string, Form>& forms() const;

 private:
  void expand(std::string_view opcode) const;

  // Expanding all patterns would take most of a process's first launch.
  mutable ProcessMutex mutex_;
  mutable std::multimap<std::string, Form, std::less<>> patterns_;  // By opcode.
  mutable std::map<std::string, Form> forms_;
};

const FormTable& form_table();

/// Every spelling that a pattern stands for.
std::vector<std::string> expand_pattern(std::string_view pattern);

Mode mode_of(const std::vector<std::string_view>& modifiers);

// One family a file.
void add_integer_forms(FormTable& table);
void add_bit_forms(FormTable& table);
void add_video_forms(FormTable& table);
void add_float_forms(FormTable& table);
void add_half_forms(FormTable& table);
void add_comparison_forms(FormTable& table);
void add_conversion_forms(FormTable& table);
void add_narrow_float_forms(FormTable& table);

}  // namespace cukiln::detail::emulator
