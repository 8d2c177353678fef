#include "diagnostics/spelling.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

std::string lower_case(std::string_view word) {
  std::string result(word);
  for (auto& c : result) c = is_letter(c) ? static_cast<char>(c | 0x20) : c;
  return result;
}

/// A path's directories and its ending are no reason to allow more mistakes.
std::size_t most_mistakes(std::string_view word) {
  word.remove_prefix(word.rfind('/') + 1);
  return std::min<std::size_t>((word.substr(0, word.find('.')).size() + 1) / 4, 3);
}

}  // namespace

NearestWord::NearestWord(std::string_view misspelt)
    : misspelt_(misspelt), folded_(lower_case(misspelt)), limit_(most_mistakes(misspelt)) {}

void NearestWord::consider(std::string_view word) {
  if (word == misspelt_ || word.size() + limit_ < folded_.size() ||
      word.size() > folded_.size() + limit_)
    return;
  const auto distance = edit_distance(folded_, lower_case(word));
  if (distance > limit_ || (distance == limit_ && !best_.empty())) return;
  limit_ = distance;
  best_ = word;
}

}  // namespace cukiln::detail
