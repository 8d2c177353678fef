#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace cukiln::detail {

/// The word that a misspelt one may stand for: the closest of those that it is shown, if any is
/// close. Case does not count, and the first wins a tie.
class NearestWord {
 public:
  explicit NearestWord(std::string_view misspelt);

  void consider(std::string_view word);
  const std::string& best() const { return best_; }

 private:
  std::string misspelt_;
  std::string folded_;
  std::size_t limit_;
  std::string best_;
};

}  // namespace cukiln::detail
