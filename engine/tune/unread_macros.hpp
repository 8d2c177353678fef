#pragma once

#include <map>
#include <string>
#include <vector>

#include "tune/candidate_runner.hpp"

namespace cukiln::detail {

/// Finds the macros whose values make no difference, as a misspelt one does.
class UnreadMacros {
 public:
  /// Without `loaded`, the candidate did not get that far.
  void add(const Candidate& candidate, const LoadedCandidate* loaded);
  std::vector<std::string> names() const;

 private:
  /// With a digest of the code, the launch and the variables.
  std::vector<std::pair<Candidate, std::string>> candidates_;
};

}  // namespace cukiln::detail
