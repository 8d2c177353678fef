#pragma once

#include <cstddef>
#include <set>
#include <string>

#include "compile/dependencies.hpp"
#include "compile/nvrtc.hpp"
#include "platform/descriptor.hpp"

namespace cukiln::detail {

/// What a run of NVRTC read.
struct HeadersRead {
  std::set<std::string> in_memory{};
  bool heavy = false;  ///< Enough to be worth precompiling.
};

/// Runs NVRTC, and has it list the headers that it reads. For one thread at a time.
class HeaderLog {
 public:
  /// Notes each of the user's headers in `dependencies`, and each place where a new file would
  /// shadow a header or answer a __has_include.
  NvrtcOutput run(const Toolkit& toolkit, NvrtcInput input, Dependencies& dependencies);
  const HeadersRead& last() const { return last_; }

 private:
  Descriptor listing_ = Descriptor::memory_file();
  HeadersRead last_;
};

/// The part of `run` that follows the compile. `listing` has a line for each #include, indented by
/// its depth.
HeadersRead note_headers(std::string_view listing, const NvrtcInput& input,
                         const std::vector<std::string>& toolkit_directories,
                         Dependencies& dependencies);

}  // namespace cukiln::detail
