#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compile/dependencies.hpp"
#include "compile/image.hpp"
#include "toolkit/search.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {

/// What an image is for: a target that the user named, or else a GPU.
struct Destination {
  Architecture architecture{};
  std::optional<Target> named{};
  bool emulated = false;  ///< It needs PTX, and line information for its reports.
};

struct BuildRequest {
  Source source{"", ""};
  Options options{};
  Destination destination{};
};

/// Where the toolkit is to be found, and the driver that it must suit.
struct ToolSettings {
  SearchPlaces places{};
  Version driver{};
};

struct BuildResult {
  std::shared_ptr<const ImageData> image{};  ///< Null after a failure, which the next two tell of.
  std::vector<Diagnostic> diagnostics{};
  std::string log{};
  Dependencies dependencies{};
  std::vector<std::string> remarks{};  ///< On how it went, for the host's log.

  static BuildResult of(const Error& error) { return {{}, error.diagnostics(), error.log()}; }
};

}  // namespace cukiln::detail
