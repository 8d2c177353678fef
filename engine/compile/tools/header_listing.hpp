#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include "compile/request/dependencies.hpp"
#include "compile/tools/nvrtc.hpp"
#include "platform/descriptor.hpp"
#include "platform/forked_task.hpp"

namespace cukiln::detail {

/// What a run of NVRTC read.
struct HeadersRead {
  std::set<std::string> in_memory{};
  bool heavy = false;  ///< Enough to be worth precompiling.
  /// A precompiled header holds NVRTC's own. So this tells that none was used, also under -w.
  bool has_built_in = false;
  bool names_source = false;  ///< Some text has __BASE_FILE__.
};

/// Runs NVRTC, and has it list the headers that it reads. For one thread at a time.
class HeaderListing {
 public:
  /// Notes each of the user's headers in `dependencies`, and each place where a new file would
  /// shadow a header or answer a __has_include.
  NvrtcOutput run(const Toolkit& toolkit, const NvrtcInput& input, Dependencies& dependencies);
  /// The same for the preprocessor alone, whose text is returned in place of the PTX.
  NvrtcOutput preprocess(const Toolkit& toolkit, NvrtcInput input, Dependencies& dependencies);
  const HeadersRead& last() const { return last_; }

  /// In a worker, begins a compile to PTX in another process, as NVRTC's front end runs one at a
  /// time in each. If `run` gets the same input before `forget_early_run`, it takes that result.
  void run_early(const Toolkit& toolkit, NvrtcInput input);
  void forget_early_run() { early_run_.reset(); }

 private:
  /// Returns the listing too.
  std::pair<NvrtcOutput, std::string> run_and_list(const Toolkit& toolkit, NvrtcInput input) const;
  std::optional<std::pair<NvrtcOutput, std::string>> early_result_for(const NvrtcInput& input);

  NvrtcInput early_input_;
  std::optional<ForkedTask> early_run_;
  Descriptor listing_ = Descriptor::memory_file();
  HeadersRead last_;
};

/// The part of `run` that follows the compile. `listing` has a line for each #include, indented by
/// its depth.
HeadersRead note_headers(std::string_view listing, const NvrtcInput& input,
                         const std::vector<std::string>& toolkit_directories,
                         Dependencies& dependencies);

}  // namespace cukiln::detail
