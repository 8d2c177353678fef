#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tune/header_record.hpp"
#include "tune/identity.hpp"

namespace cukiln::detail {

struct StoredTuning {
  Tuning tuning;                ///< Its lists, in which the ranking has at least one trial.
  std::string headers;          ///< `digest_of_headers` of the winner.
  HeaderRecords all_headers{};  ///< Of all the candidates that were tried.
  /// Each `digest_of_integers` with which the winner was found right, the oldest first.
  std::vector<std::string> verified{};
};

/// The JSON file of results, which docs/formats.md describes.
class TuningStore {
 public:
  /// `path` is TuneOptions::file.
  explicit TuningStore(const std::string& path);

  const std::string& path() const { return path_; }

  // Both throw `file-error` for a file that is not one of results, and leave it as it is.
  std::optional<StoredTuning> find(const TuningKey& key,
                                   const std::vector<Candidate>& candidates) const;
  void store(const TuningKey& key, const StoredTuning& result) const;

 private:
  std::string path_;
};

}  // namespace cukiln::detail
