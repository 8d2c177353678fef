#pragma once

#include <memory>
#include <string>

#include "compile/request/request.hpp"

namespace cukiln::detail {

/// How an image was made, so that it can be made again after an edit.
struct Recipe {
  /// Its find_header only repeats the host's answers, as the host's may refer to what is gone.
  BuildRequest request;
  std::shared_ptr<const BuildResult> result;  ///< Null if no compiler ran.
  std::string directory;                      ///< What relative paths were read against.
};

/// The Error of a compile that ran, with the record of what it read.
struct BuildFailure : Error {
  BuildFailure(const Error& error, std::shared_ptr<const BuildResult> failed)
      : Error(error), result(std::move(failed)) {}

  std::shared_ptr<const BuildResult> result;
};

}  // namespace cukiln::detail
