#pragma once

#include <cstdint>
#include <string>

#include "compile/request/request.hpp"

/// What a host and a worker say to each other. The worker's one argument is the host's build id.
namespace cukiln::detail {

namespace message {
enum Kind : std::uint64_t {
  ready,       ///< From the worker: it has started, or has precompiled.
  order,       ///< A WorkOrder. `request` follows.
  request,     ///< A BuildRequest.
  ask_header,  ///< From the worker: a name for find_header. `header` or `no_header` follows.
  header,
  no_header,
  report,      ///< From the worker: a WorkReport.
  precompile,  ///< There is time to precompile.
};
}  // namespace message

struct WorkOrder {
  ToolSettings tools{};
  std::string directory{};  ///< The host's working directory.
};

enum class Precompiled : std::uint8_t { nothing, planned, something };

struct WorkReport {
  BuildResult result{};
  bool had_heavy_headers = false;
  Precompiled precompiled = Precompiled::nothing;
};

}  // namespace cukiln::detail
