#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compile/request/dependencies.hpp"
#include "image/image.hpp"
#include "toolkit/choice.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {

/// What an image is for: a target that the user named, or else a GPU.
struct Destination {
  Architecture architecture{};
  std::optional<Target> named{};
  bool emulated = false;  ///< It needs PTX, and line information for its reports.
  DeviceFacts facts{};    ///< No part of a cache's key: those that a compile read are dependencies.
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
  std::vector<FoundToolkit> ranked{};  ///< What the host has found, so that no worker need search.
};

/// What a cache's entry was compiled for, to tell why another request missed it.
struct RequestSummary {
  std::string source{};
  std::map<std::string, std::string> parts{};  ///< Of the key, in words.
  std::string settings{};                      ///< A digest of the ToolSettings.
  std::int64_t nanoseconds = 0;                ///< When, since 1970.
};

struct BuildResult {
  std::shared_ptr<const ImageData> image{};  ///< Null after a failure, which the next two tell of.
  std::vector<Diagnostic> diagnostics{};
  std::string log{};
  Dependencies dependencies{};
  std::vector<std::string> remarks{};  ///< On how it went, for the host's log.
  /// Whether the toolkit's parts or the target depend on the ToolSettings, beyond the choice of
  /// NVRTC.
  bool depends_on_settings = false;
  RequestSummary summary{};  ///< The cache fills it.

  /// Whether this is still the result of a request that has the same key as its own.
  bool serves(const BuildRequest& request) const {
    return dependencies.hold(request.options.find_header, request.destination.facts);
  }
  static BuildResult of(const Error& error) { return {{}, error.diagnostics(), error.log()}; }
};

}  // namespace cukiln::detail
