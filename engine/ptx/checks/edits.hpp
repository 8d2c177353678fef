#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail::ptx {

/// Insertions into a text. Those at one place keep their order.
class Edits {
 public:
  void before(std::string_view piece, std::string text) {
    if (!text.empty()) edits_.push_back({piece.data(), std::move(text)});
  }
  void after(std::string_view piece, std::string text) {
    before(piece.substr(piece.size()), std::move(text));
  }

  /// Every piece must be a part of `whole`.
  std::string applied_to(std::string_view whole) && {
    std::stable_sort(edits_.begin(), edits_.end(),
                     [](const Edit& a, const Edit& b) { return a.place < b.place; });
    std::string result;
    const char* done = whole.data();
    for (const auto& [place, text] : edits_) {
      result.append(done, place) += text;
      done = place;
    }
    return result.append(done, whole.data() + whole.size());
  }

 private:
  struct Edit {
    const char* place;
    std::string text;
  };
  std::vector<Edit> edits_;
};

}  // namespace cukiln::detail::ptx
