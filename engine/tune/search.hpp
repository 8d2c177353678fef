#pragma once

#include <optional>
#include <string>

#include "cukiln/tune.hpp"
#include "tune/header_record.hpp"

namespace cukiln::detail {

/// The options that compile one candidate.
Options options_for(const Candidate& candidate, const Source& source, const std::string& kernel,
                    const TuneOptions& options);

struct SearchResult {
  Tuning tuning;  ///< Its best candidate, ranking, rejections and warnings.
  bool is_verified = false;
  HeaderRecords headers{};
};

/// Tries the candidates within the budget. Throws if none works.
SearchResult search_candidates(const Engine& engine, const Source& source,
                               const std::string& kernel, const TuneOptions& options);

/// Holds one candidate against the reference, and times nothing. Nothing if it is wrong.
std::optional<SearchResult> check_candidate(const Engine& engine, const Source& source,
                                            const std::string& kernel, const TuneOptions& options,
                                            const Candidate& candidate);

}  // namespace cukiln::detail
