#pragma once

#include <string>

#include "cukiln/tune.hpp"

namespace cukiln::detail {

/// The options that compile one candidate.
Options options_for(const Candidate& candidate, const std::string& kernel,
                    const TuneOptions& options);

struct ContestResult {
  Tuning tuning;  ///< Its ranking, rejections and warnings.
  Image winner;
};

/// Tries the candidates within the budget. Throws if none works.
ContestResult hold_contest(const Engine& engine, const Source& source, const std::string& kernel,
                           const TuneOptions& options);

}  // namespace cukiln::detail
