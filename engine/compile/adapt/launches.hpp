#pragma once

#include <string>
#include <vector>

#include "compile/adapt/preprocessed.hpp"

namespace cukiln::detail {

struct LaunchedInstance {
  std::string name;       ///< "image::scale<float>"
  bool is_direct = true;  ///< Or else a host template led there, which may not have been meant.
};

/// The instances of kernel templates that a program's host code names with their arguments, also
/// through host templates. Under nvcc, the host code instantiates them.
std::vector<LaunchedInstance> launched_instances(const Preprocessed& code);

}  // namespace cukiln::detail
