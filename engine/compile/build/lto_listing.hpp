#pragma once

#include <map>
#include <string>

#include "compile/build/context.hpp"
#include "compile/build/unit.hpp"
#include "compile/request/tool_options.hpp"

namespace cukiln::detail {

/// The symbols through which other units meet LTO-IR, each with its state space if it is a
/// variable.
using SharedSymbols = std::map<std::string, std::string>;

/// Has the linker turn LTO-IR, which nothing else can read, into PTX.
///
/// The linker drops every function that no kernel reaches, and takes a weak variable for its own.
/// So the IR is linked with a kernel that takes the addresses of `shared`, which is then cut out.
class LtoLister {
 public:
  LtoLister(const SharedSymbols& shared, const Options& options, const CodeSettings& settings,
            const BuildContext& context)
      : shared_(shared), options_(options), settings_(settings), context_(context) {}

  /// One module with the units' kernels and variables, and what they define of `shared`.
  std::string list(std::vector<Unit> units);

 private:
  const Unit& keeper();
  std::string without_keeper(const std::string& name, std::string text) const;

  const SharedSymbols& shared_;
  const Options& options_;
  CodeSettings settings_;
  BuildContext context_;
  Unit keeper_;
};

}  // namespace cukiln::detail
