#include "compile/adapt/packing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cukiln::detail {
namespace {

/// The state of #pragma pack.
class PackStack {
 public:
  /// Empty where nothing is packed.
  const std::string& value() const { return value_; }

  void apply(std::string_view pragma) {
    const auto start = pragma.find("pack");
    if (start == std::string_view::npos || is_word_character(pragma[start - 1])) return;
    const auto tokens = tokenize(pragma.substr(start, pragma.find(')', start) - start));
    if (tokens.size() < 2 || tokens[0].text != "pack" || tokens[1].text != "(") return;
    const auto action = tokens.size() > 2 ? tokens[2].text : "";
    const auto label = tokens.size() > 4 && tokens[4].is_word() ? tokens[4].text : "";
    if (action == "push") saved_.push_back({std::string(label), value_});
    for (bool found = action != "pop"; !found && !saved_.empty(); saved_.pop_back()) {
      found = label.empty() || saved_.back().label == label;
      value_ = saved_.back().value;
    }
    if (action.empty()) value_.clear();
    if (tokens.back().kind == SourceToken::Kind::number)
      value_ = tokens.back().text == "0" ? "" : tokens.back().text;
  }

 private:
  struct Saved {
    std::string label;
    std::string value;
  };

  std::string value_;
  std::vector<Saved> saved_;
};

/// The colons of the bit-fields that are a class's own.
std::vector<std::size_t> bit_fields_in(const Outline& outline, std::size_t brace) {
  std::vector<std::size_t> colons;
  bool is_declarator = true;
  for (auto i = brace + 1; i < outline.partners[brace]; i = outline.after_group(i)) {
    i = outline.after_attributes(i);
    const auto token = outline.at(i);
    if (is_listed(token, "; , {")) is_declarator = true;
    if (is_listed(token, "( = ? struct class union enum")) is_declarator = false;
    const bool follows_enum = outline.at(i - 3) == "enum" && outline.at(i - 2) != "class" &&
                              outline.at(i - 2) != "struct";  // enum Kind kind : 3
    if (token == ":" && (is_declarator || follows_enum) &&
        !is_listed(outline.at(i - 1), "public private protected"))
      colons.push_back(i);
  }
  return colons;
}

/// Under pack(1), NVRTC agrees with GCC on a field that fits into its type from the byte in which
/// it begins. Gives that test as a constant expression.
std::string each_fits_its_unit(const Outline& outline, const std::vector<std::size_t>& colons) {
  constexpr std::size_t most_fields = 512;  // The text grows with the square of their number.
  if (colons.size() > most_fields) return "false";
  std::string test = "true";
  std::string bits_before = "0";
  auto i = colons[0];
  for (const auto colon : colons) {
    int ends = 0;
    bool are_members = true;
    for (; i < colon; i = outline.after_group(i)) {
      ends += is_listed(outline.at(i), ", ;") ? 1 : 0;
      are_members &= !is_listed(outline.at(i), "( static using typedef friend struct enum union");
    }
    if (!are_members) return "false";
    if (ends > 1) bits_before = "0";
    for (++i; i < outline.code.size() && !is_listed(outline.at(i), ", ; = { }");)
      i = outline.after_group(i);
    const auto width = outline.text_of({colon + 1, i});
    const auto word = outline.at(colon - 1);
    const bool is_type = is_keyword(word) || is_listed(outline.at(colon - 2), "; { : ::");
    test += fmt::format(" && ({0}) > 0 && ({1}) % 8 + ({0}) <= 8 * sizeof({2})", width, bits_before,
                        is_type ? std::string(word) : fmt::format("decltype({})", word));
    bits_before += " + (" + width + ")";
  }
  return test;
}

}  // namespace

void check_packed_bit_fields(const Preprocessed& code, TokenEdits& edits) {
  const auto& outline = code.outline;
  PackStack stack;
  std::map<std::size_t, std::string> values{{0, ""}};  // From each token on.
  for (const auto& directive : code.directives) {
    if (directive.kind != Preprocessed::Directive::Kind::pragma &&
        directive.kind != Preprocessed::Directive::Kind::inline_pragma)
      continue;
    stack.apply(directive.text);
    values[directive.before] = stack.value();
  }
  const auto packs = [](const auto& entry) { return !entry.second.empty(); };
  if (std::none_of(values.begin(), values.end(), packs)) return;
  for (std::size_t i = 0; i < outline.code.size(); ++i) {
    if (outline.at(i) != "{") continue;
    const auto& value = std::prev(values.upper_bound(outline.partners[i]))->second;
    const auto keyword = value.empty() ? std::nullopt : outline.type_keyword_before(i);
    if (!keyword || outline.at(*keyword) == "enum" || outline.at(*keyword - 1) == "enum") continue;
    const auto colons = bit_fields_in(outline, i);
    if (colons.empty()) continue;
    const auto condition = value == "1" ? each_fits_its_unit(outline, colons) : "false";
    edits.insert_before(outline.partners[i],
                        fmt::format(R"(static_assert({}, "__packed_bit_field");)", condition));
  }
}

}  // namespace cukiln::detail
