#pragma once

#include <optional>
#include <set>
#include <vector>

#include "compile/adapt/curand_headers.hpp"
#include "compile/build/context.hpp"
#include "compile/build/kernel_requests.hpp"
#include "compile/build/unit_types.hpp"
#include "compile/request/tool_options.hpp"

/// Every decision to run NVRTC again is made here.
namespace cukiln::detail {

/// The runs of NVRTC for one source. A round is one run, and most sources need just one.
class Rounds {
 public:
  Rounds(const Source& source, const Options& options, CodeSettings settings,
         const BuildContext& context);
  Rounds(const Rounds&) = delete;
  Rounds& operator=(const Rounds&) = delete;
  ~Rounds();

  /// The rounds may have made them relocatable.
  const CodeSettings& settings() const { return settings_; }
  Adapter& adapter() { return adapter_; }
  const KernelRequests& kernels() const { return kernels_; }

  // Each runs NVRTC until it succeeds or nothing is left to change. The others follow the first.
  NvrtcOutput compile();
  NvrtcOutput compile_for_lto();
  /// To PTX with debugging information. Withdraws the probes that name nothing.
  NvrtcOutput compile_for_types(std::vector<DeclarationProbe>& probes);

  /// After a failure, shows whether other settings would end an error. With `stray`, the source has
  /// a character there that fails the compile unless the preprocessor drops it.
  NvrtcOutput try_with(const CodeSettings& settings, std::optional<Spot> stray);

 private:
  NvrtcOutput run_round();
  /// Changes the input, and returns whether that calls for another round.
  bool revise(NvrtcOutput& output);
  bool another_round(const char* change);

  /// Adds what does not come from the source.
  NvrtcInput completed(NvrtcInput input, const CodeSettings& settings) const;
  NvrtcInput input_for(CodeSettings settings, bool needs_probe = false);
  NvrtcInput input_for_types(const std::vector<DeclarationProbe>& probes);
  std::optional<int> last_precompiled_line() const;
  NvrtcOutput run(const NvrtcInput& input);
  NvrtcOutput with_messages(NvrtcOutput output) const;

  const Source& source_;
  const Options& options_;
  CodeSettings settings_;
  const BuildContext& context_;
  Adapter adapter_;
  CurandHeaders curand_;
  KernelRequests kernels_;
  bool may_be_minimal_;
  bool was_minimal_ = false;  // The last round.
};

/// Whether a build that has failed is worth repeating with line information: the error is in
/// generated PTX, where nothing else can tell the user's line.
bool needs_line_information(const Error& error);

/// For a source of cukiln's own whose lines stand alone: those, from 0, to do without in the next
/// compile. If there are none, the error stands.
std::set<std::size_t> lines_to_drop(const Error& error, std::string_view file);

}  // namespace cukiln::detail
