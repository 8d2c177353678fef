#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "cukiln/diagnostic.hpp"
#include "platform/library.hpp"
#include "toolkit/api.hpp"
#include "toolkit/choice.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {

struct Linker {
  NvJitLinkApi api{};
  std::string path{};
  Version version{};
  LinkerAbilities abilities{};
};

/// A loaded NVRTC, and the rest of its installation. Safe to use from many threads.
class Toolkit {
 public:
  /// Takes the first of `rank_toolkits` that loads. `ranked` may have an earlier result of that.
  Toolkit(SearchPlaces places, int driver_major, std::vector<FoundToolkit> ranked = {});

  const NvrtcApi& nvrtc() const { return nvrtc_; }
  const std::string& nvrtc_path() const { return nvrtc_path_; }
  const ToolkitInfo& info() const { return info_; }
  const HeaderSet& headers() const { return headers_; }
  const std::vector<FoundToolkit>& passed_over() const { return passed_over_; }
  /// Whether it was the first choice, and has all its parts beside NVRTC.
  bool is_whole() const { return is_whole_; }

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
  void load_nvrtc(int driver_major, std::vector<FoundToolkit> found);
  /// The first copy of a library that `refusal_of` has nothing against, from beside NVRTC or else
  /// from anywhere.
  std::string open_companion(const std::string& file,
                             const std::function<std::string(const Library&)>& refusal_of) const;
  void take_fingerprint(const std::string& builtins);
  std::string linker_file() const;

  SearchPlaces places_;
  NvrtcApi nvrtc_{};
  std::string nvrtc_path_;
  ToolkitInfo info_;
  HeaderSet headers_;
  bool is_whole_ = false;
  std::vector<FoundToolkit> passed_over_;
  mutable std::mutex linker_mutex_;
  mutable std::optional<Linker> linker_;
  mutable std::map<std::string, std::string> fingerprint_;
};

}  // namespace cukiln::detail
