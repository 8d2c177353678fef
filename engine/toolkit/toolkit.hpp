#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "cukiln/diagnostic.hpp"
#include "toolkit/api.hpp"
#include "toolkit/search.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {

struct Linker {
  NvJitLinkApi api{};
  std::string path{};
  Version version{};
};

/// A loaded NVRTC, and the rest of its installation. Safe to use from many threads.
class Toolkit {
 public:
  /// Prefers a release that a driver for CUDA `driver_major` can serve; 0 means any.
  Toolkit(SearchPlaces places, int driver_major);

  const NvrtcApi& nvrtc() const { return nvrtc_; }
  const std::string& nvrtc_path() const { return nvrtc_path_; }
  const ToolkitInfo& info() const { return info_; }
  const HeaderSet& headers() const { return headers_; }

  /// Loaded at the first call, as most compiles need no linker.
  const Linker& linker() const;
  /// The path of libcudadevrt.a.
  std::string device_runtime() const;

  /// The stamps, by path, of the few files that stand for the installation, as they were when it
  /// was loaded.
  std::map<std::string, std::string> fingerprint() const;

  /// A warning if the headers are of another release than NVRTC.
  std::optional<Diagnostic> header_mismatch() const;
  /// The error for a library or header of CUDA that is not installed.
  Diagnostic missing(const std::string& file) const;

 private:
  std::string load_builtins() const;
  void take_fingerprint(const std::string& builtins);
  std::string linker_file() const;

  SearchPlaces places_;
  NvrtcApi nvrtc_{};
  std::string nvrtc_path_;
  ToolkitInfo info_;
  HeaderSet headers_;
  mutable std::mutex linker_mutex_;
  mutable std::optional<Linker> linker_;
  mutable std::map<std::string, std::string> fingerprint_;
};

}  // namespace cukiln::detail
