#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/constant.hpp"
#include "cukiln/source.hpp"

namespace cukiln::inline CUKILN_RELEASE {

/// `#define name value`.
struct Define {
  std::string name{};
  Constant value = "1";
};

/// How to compile a source. Everything but `kernels` also applies to the sources in `link`.
struct Options {
  /// Kernels that must exist. A template is instantiated by naming it here: "axpy<float>".
  std::vector<std::string> kernels{};
  std::vector<Define> defines{};

  /// Headers in memory, found by their names before any on disk.
  std::vector<Source> headers{};
  std::vector<std::string> include_dirs{};
  /// Asked for each header that is neither in memory nor on disk, also to check a cached image. It
  /// runs on the calling thread, or on one of cukiln's for `compile_async` and `compile_all`.
  std::function<std::optional<std::string>(std::string_view name)> find_header{};

  /// More units: CUDA source, PTX, or cubins and fatbins built with -rdc=true.
  std::vector<Source> link{};
  /// Optimizes across the CUDA sources when linking. The image then has no PTX.
  bool lto = false;
  bool fast_math = false;
  /// Launches make every check that the device has: on a GPU, those of bounds, alignment and
  /// assertions; on the emulator, that for data races too. CUKILN_CHECKED=1 turns this on for every
  /// compile.
  bool checked = false;

  /// Writes the sources, PTX and cubin under this directory and adds line information that points
  /// at them, so that profilers and debuggers show the source.
  std::string dump_dir{};

  /// Given to NVRTC and nvJitLink as they are, one option an element.
  std::vector<std::string> nvrtc_options{};
  std::vector<std::string> linker_options{};
};

/// One compile of a batch.
struct Job {
  Source source;
  Options options{};
};

}  // namespace cukiln::inline CUKILN_RELEASE
