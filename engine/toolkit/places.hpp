#pragma once

#include <cstddef>
#include <string>
#include <vector>

/// The directories in which a CUDA toolkit is looked for.
namespace cukiln::detail {

struct SearchPlaces {
  /// Toolkits, SDKs, conda prefixes, Python environments, site-packages or library directories.
  std::vector<std::string> roots;
  /// Whether to ask the dynamic loader too. False when the user named the one place.
  bool use_loader = false;
  /// How many of the first roots were set as the toolkit to use, as CUDA_HOME is.
  std::size_t named = 0;
};

/// `toolkit_dir`, or else CUKILN_TOOLKIT, or else every usual place, most specific first.
SearchPlaces search_places(const std::string& toolkit_dir);
/// "searched: ...", for a diagnostic.
std::string searched_note(const SearchPlaces& places);

/// The directories under a root that may hold a lib/ and an include/.
std::vector<std::string> prefixes_under(const std::string& root);

/// Adds those that are not there yet, with their links resolved.
void append_new(std::vector<std::string>& directories, const std::vector<std::string>& more);

}  // namespace cukiln::detail
