#pragma once

#include <string>
#include <vector>

#include "toolkit/api.hpp"
#include "toolkit/architecture.hpp"

/// What differs between releases of CUDA. Each library is asked, unless asking would crash it.
namespace cukiln::detail {

struct NvrtcAbilities {
  bool no_cache = false;  ///< It has a cache of its own, which --no-cache turns off.
  bool minimal = false;
  bool precompiled_headers = false;
  bool family_targets = false;
  /// Its assembler can overflow the stack on the line information of an inlined function.
  bool crashes_on_lines = false;
};

struct LinkerAbilities {
  bool no_cache = false;
};

NvrtcAbilities abilities_of(const NvrtcApi& api);
/// `known` is an architecture that it links for.
LinkerAbilities abilities_of(const NvJitLinkApi& api, Architecture known);

/// What a user will miss, with the release that brings it.
std::vector<std::string> describe_missing(const NvrtcAbilities& abilities);

}  // namespace cukiln::detail
