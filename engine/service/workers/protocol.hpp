#pragma once

#include <cstdint>
#include <string>

#include "compile/request/request.hpp"
#include "compile/tools/nvrtc.hpp"
#include "service/cache/cache_places.hpp"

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
  report,         ///< From the worker: a WorkReport.
  precompile,     ///< There is time to precompile.
  reads_header,   ///< From the worker: a precompiled one on disk. The path, if it may be removed.
  out_of_time,    ///< From the worker, which then ends.
  out_of_memory,  ///< Likewise.
  trial,  ///< A HeaderTrial, in place of `request`. The report is the digest of the output, or
          ///< empty.
};
}  // namespace message

struct WorkOrder {
  ToolSettings tools{};
  std::string directory{};               ///< The host's working directory.
  std::optional<CachePlaces> headers{};  ///< Where precompiled ones are kept.
  /// The worker keeps to these by itself, as the host may be stopped. 0 for no limit.
  std::int64_t milliseconds = 0;
  std::size_t memory_bytes = 0;
};

/// A compile with a new precompiled header.
struct HeaderTrial {
  NvrtcInput input{};
  std::string log{};  ///< Of that header.
};

enum class Precompiled : std::uint8_t { nothing, planned, something };

struct WorkReport {
  BuildResult result{};
  bool had_heavy_headers = false;
  Precompiled precompiled = Precompiled::nothing;
};

}  // namespace cukiln::detail
