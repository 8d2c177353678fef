#include "emulator/arithmetic/forms.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"
#include "platform/fork.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Of the modifiers in these forms, only types have digits.
bool names_a_type(std::string_view modifier) {
  return std::any_of(modifier.begin(), modifier.end(), is_digit);
}

std::string form_key(std::string_view opcode, std::vector<std::string_view> modifiers) {
  const auto others = std::stable_partition(modifiers.begin(), modifiers.end(), names_a_type);
  std::sort(others, modifiers.end());
  std::string key(opcode);
  for (const auto modifier : modifiers) key += modifier;
  return key;
}

struct ModeRow {
  std::string_view modifier;
  void (*apply)(Mode& mode);
};

template <auto field, auto value>
void set_mode(Mode& mode) {
  mode.*field = value;
}
template <Rounding rounding>
constexpr auto rounds = set_mode<&Mode::rounding, rounding>;
template <int relations>
constexpr auto holds_if = set_mode<&Mode::relations, relations>;

constexpr auto mode_rows = std::to_array<ModeRow>({
    {".rz", rounds<Rounding::zero>},
    {".rzi", rounds<Rounding::zero>},
    {".rm", rounds<Rounding::down>},
    {".rmi", rounds<Rounding::down>},
    {".rp", rounds<Rounding::up>},
    {".rpi", rounds<Rounding::up>},

    {".ftz", set_mode<&Mode::ftz, true>},
    {".sat", set_mode<&Mode::sat, true>},
    {".relu", set_mode<&Mode::relu, true>},
    {".satfinite", set_mode<&Mode::satfinite, true>},
    {".NaN", set_mode<&Mode::keep_nan, true>},
    {".xorsign", set_mode<&Mode::xorsign, true>},
    {".and", set_mode<&Mode::combine, 0b1000>},
    {".or", set_mode<&Mode::combine, 0b1110>},
    {".xor", set_mode<&Mode::combine, 0b0110>},
    {".eq", holds_if<Mode::equal>},
    {".ne", holds_if<Mode::less | Mode::greater>},
    {".lt", holds_if<Mode::less>},
    {".lo", holds_if<Mode::less>},
    {".le", holds_if<Mode::less | Mode::equal>},
    {".ls", holds_if<Mode::less | Mode::equal>},
    {".gt", holds_if<Mode::greater>},
    {".hi", holds_if<Mode::greater>},
    {".ge", holds_if<Mode::greater | Mode::equal>},
    {".hs", holds_if<Mode::greater | Mode::equal>},
    {".equ", holds_if<Mode::unordered | Mode::equal>},
    {".neu", holds_if<Mode::unordered | Mode::less | Mode::greater>},
    {".ltu", holds_if<Mode::unordered | Mode::less>},
    {".leu", holds_if<Mode::unordered | Mode::less | Mode::equal>},
    {".gtu", holds_if<Mode::unordered | Mode::greater>},
    {".geu", holds_if<Mode::unordered | Mode::greater | Mode::equal>},
    {".num", holds_if<Mode::less | Mode::equal | Mode::greater>},
    {".nan", holds_if<Mode::unordered>},
});

}  // namespace

std::vector<std::string> expand_pattern(std::string_view pattern) {
  const auto open = pattern.find('{');
  if (open == std::string_view::npos) return {std::string(pattern)};
  const auto close = pattern.find('}', open);
  const auto endings = expand_pattern(pattern.substr(close + 1));
  std::vector<std::string> spellings;
  for (auto start = open + 1; start <= close;) {
    const auto end = pattern.find_first_of(",}", start);
    const auto head = std::string(pattern.substr(0, open)).append(pattern, start, end - start);
    for (const auto& ending : endings) spellings.push_back(head + ending);
    start = end + 1;
  }
  return spellings;
}

void FormTable::add(std::string_view pattern, std::string_view type, const Form& form) {
  std::string typed(pattern);
  for (auto mark = typed.find('$'); mark != std::string::npos; mark = typed.find('$'))
    typed.replace(mark, 1, type);
  patterns_.emplace(typed.substr(0, typed.find_first_of(".{")), form)->second.spelling = typed;
}

void FormTable::expand(std::string_view opcode) const {
  const auto [first, last] = patterns_.equal_range(opcode);
  for (auto row = first; row != last; ++row) {
    for (const auto& spelling : expand_pattern(row->second.spelling)) {
      std::string_view rest = spelling;
      std::vector<std::string_view> modifiers;
      for (auto dot = rest.rfind('.'); dot != std::string_view::npos; dot = rest.rfind('.')) {
        modifiers.insert(modifiers.begin(), rest.substr(dot));
        rest = rest.substr(0, dot);
      }
      (forms_[form_key(rest, std::move(modifiers))] = row->second).spelling = spelling;
    }
  }
  patterns_.erase(first, last);
}

const Form* FormTable::find(std::string_view opcode,
                            std::vector<std::string_view> modifiers) const {
  const std::lock_guard lock(mutex_);
  expand(opcode);
  const auto found = forms_.find(form_key(opcode, std::move(modifiers)));
  return found != forms_.end() ? &found->second : nullptr;
}

const std::map<std::string, Form>& FormTable::forms() const {
  const std::lock_guard lock(mutex_);
  while (!patterns_.empty()) expand(std::string(patterns_.begin()->first));
  return forms_;
}

const FormTable& form_table() {
  const NoFork while_it_is_made;
  static const auto& table = process_static([] {
    auto all = std::make_unique<FormTable>();
    for (const auto add :
         {add_integer_forms, add_bit_forms, add_video_forms, add_float_forms, add_half_forms,
          add_comparison_forms, add_conversion_forms, add_narrow_float_forms}) {
      add(*all);
    }
    return all;
  }());
  return table;
}

Mode mode_of(const std::vector<std::string_view>& modifiers) {
  Mode mode;
  for (const auto& row : mode_rows) {
    if (std::find(modifiers.begin(), modifiers.end(), row.modifier) != modifiers.end())
      row.apply(mode);
  }
  return mode;
}

}  // namespace cukiln::detail::emulator
