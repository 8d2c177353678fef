#include <algorithm>
#include <set>

#include "cukiln/tune.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

constexpr std::size_t most_combinations = 1'000'000;
constexpr std::size_t most_candidates = 100'000;

/// Reads what a Constant makes of an integer, and hexadecimal.
std::optional<std::int64_t> integer_in(std::string_view text) {
  text = trim(text);
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  if (text.starts_with('(') && text.ends_with(')')) text = text.substr(1, text.size() - 2);
  text = text.substr(0, text.find_last_not_of("uUlL") + 1);
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const bool is_hex = text.starts_with("0x") || text.starts_with("0X");
  const int base = is_hex ? 16 : text.starts_with('0') ? 8 : 10;
  const auto size = parse_unsigned(text.substr(is_hex ? 2 : 0), base);
  if (!size || *size >> 63 != 0) return std::nullopt;
  return is_negative ? -static_cast<std::int64_t>(*size) : static_cast<std::int64_t>(*size);
}

[[noreturn]] void fail_too_many(std::size_t limit, std::string_view noun) {
  fail(code::resource_limit, fmt::format("the choices make more than {} {}", limit, noun),
       "give fewer values, or tune the choices in groups");
}

void check_choices(const std::vector<Choice>& choices) {
  std::set<std::string_view> names;
  std::size_t count = 1;
  for (const auto& [name, values] : choices) {
    if (values.empty())
      fail(code::invalid_option, fmt::format("'{}' has no values", name), "give at least one");
    if (!names.insert(name).second) {
      fail(code::invalid_option, fmt::format("'{}' is varied twice", name),
           "give all its values in one list");
    }
    count *= values.size();
    if (count > most_combinations) fail_too_many(most_combinations, "combinations");
  }
}

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

std::int64_t Candidate::operator[](std::string_view name) const {
  const auto define = std::find_if(defines.rbegin(), defines.rend(),
                                   [name](const Define& entry) { return entry.name == name; });
  if (define == defines.rend()) {
    detail::fail(detail::code::invalid_option,
                 fmt::format("the candidate {} has no value for '{}'", to_text(*this), name),
                 "use a name that is varied");
  }
  if (const auto value = detail::integer_in(define->value.text())) return *value;
  detail::fail(detail::code::invalid_option,
               fmt::format("{} is '{}', which is not an integer", name, define->value.text()),
               "give it integers as values, or read its text in Candidate::defines");
}

std::string to_text(const Candidate& candidate) {
  std::string text;
  for (const auto& [name, value] : candidate.defines)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value.text());
  return text;
}

std::vector<Candidate> combinations(const std::vector<Choice>& choices,
                                    const std::function<bool(const Candidate&)>& constraint) {
  detail::check_choices(choices);
  Candidate candidate;
  for (const auto& [name, values] : choices) candidate.defines.push_back({name, values[0]});
  std::vector<Candidate> kept;
  for (std::vector<std::size_t> places(choices.size());;) {
    if (!constraint || constraint(candidate)) kept.push_back(candidate);
    if (kept.size() > detail::most_candidates)
      detail::fail_too_many(detail::most_candidates, "candidates");
    for (auto i = choices.size();;) {
      if (i-- == 0) return kept;
      places[i] = (places[i] + 1) % choices[i].values.size();
      candidate.defines[i].value = choices[i].values[places[i]];
      if (places[i] != 0) break;
    }
  }
}

}  // namespace cukiln::inline CUKILN_RELEASE
