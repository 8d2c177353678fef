#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "cukiln/image.hpp"
#include "cukiln/log.hpp"
#include "cukiln/options.hpp"
#include "cukiln/source.hpp"

namespace cukiln {

namespace detail {
class Workshop;
}

struct CompilerOptions {
  /// The only place to look for the CUDA toolkit. Default: CUKILN_TOOLKIT, else a search.
  std::string toolkit_dir{};
  LogOptions log{};
};

/// Turns sources into images. Needs no GPU and no driver. Safe to use from many threads.
class CUKILN_API Compiler {
 public:
  explicit Compiler(const CompilerOptions& options = {});
  Compiler(const Compiler&) = default;
  Compiler& operator=(const Compiler&) = default;
  ~Compiler() = default;

  /// `target` is "sm_90", "sm_90a" or "sm_100f" for a cubin, or "compute_90" for PTX alone.
  Image compile(const Source& source, std::string_view target, const Options& options = {}) const;

 private:
  std::shared_ptr<detail::Workshop> workshop_;
};

}  // namespace cukiln
