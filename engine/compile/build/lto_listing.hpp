#pragma once

#include <set>
#include <string>

#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// Has the linker turn LTO-IR, which nothing else can read, into PTX.
///
/// The linker drops every function that no kernel reaches. So each unit is linked with a kernel
/// that takes the addresses of `functions`, and that kernel is then cut out of the PTX.
class LtoLister {
 public:
  LtoLister(const std::set<std::string>& functions, const Options& options,
            const CodeSettings& settings, const Toolkit& toolkit)
      : functions_(functions), options_(options), settings_(settings), toolkit_(toolkit) {}

  /// PTX with the unit's kernels, its variables, and those of `functions` that it defines.
  std::string list(const Unit& unit);

 private:
  const Unit& keeper();
  std::string without_keeper(const std::string& name, std::string text) const;

  const std::set<std::string>& functions_;
  const Options& options_;
  CodeSettings settings_;
  const Toolkit& toolkit_;
  Unit keeper_;
};

}  // namespace cukiln::detail
