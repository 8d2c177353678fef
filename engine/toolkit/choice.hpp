#pragma once

#include <string>
#include <vector>

#include "toolkit/search.hpp"

namespace cukiln::detail {

struct FoundToolkit {
  std::string nvrtc{};
  Version release{};
  std::string passed_over{};  ///< Why it is not the first. Empty for that one.
};

/// The toolkits in the places, best first: one whose code a driver for CUDA `driver_major` loads
/// (0 means any), that the user named, that lacks the fewest parts, and that is the newest.
std::vector<FoundToolkit> rank_toolkits(const SearchPlaces& places, int driver_major);

}  // namespace cukiln::detail
