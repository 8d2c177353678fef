#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "toolkit/architecture.hpp"

/// Where the parts of a CUDA toolkit lie. Only looks at files; loads nothing.
namespace cukiln::detail {

struct SearchPlaces {
  /// Toolkits, conda prefixes, Python environments, site-packages or library directories.
  std::vector<std::string> roots;
  /// Whether to ask the dynamic loader too. False when the user named the one place.
  bool use_loader = false;
};

/// `toolkit_dir`, or else CUKILN_TOOLKIT, or else every usual place, most specific first.
SearchPlaces search_places(const std::string& toolkit_dir);
/// "searched: ...", for a diagnostic.
std::string searched_note(const SearchPlaces& places);

/// Every copy of NVRTC 12 or later, in the order of the places. Those whose major version is above
/// `driver_major`, unless that is 0, come last.
std::vector<std::string> find_nvrtc(const SearchPlaces& places, int driver_major,
                                    bool first_only = false);

/// Copies of a library such as "libnvJitLink.so.13": beside NVRTC first, then elsewhere.
std::vector<std::string> find_companion(const std::string& nvrtc, const std::string& file,
                                        const SearchPlaces& places);

struct HeaderSet {
  std::vector<std::string> directories;  ///< Empty if there are no headers anywhere.
  std::optional<Version> version;
};

/// The headers installed with `nvrtc`; failing that, those of its release; failing that, any.
HeaderSet find_headers(const std::string& nvrtc, Version nvrtc_version, const SearchPlaces& places);

/// Whether a directory is /usr/include or its like, whose standard headers NVRTC cannot read.
bool holds_host_library(const std::string& directory);

}  // namespace cukiln::detail
