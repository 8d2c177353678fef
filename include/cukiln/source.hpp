#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cukiln/export.h"

namespace cukiln::detail {
template <class T>
struct StandIn;
struct SourceEditor;

struct SourceDefaults {
  std::vector<std::string> defines{};
  std::vector<std::string> nvrtc_options{};
};

/// Where the files of `cukiln_embed_sources` are, which a program does not hold: the build writes
/// it to `marker`, in a directory above the program or library that has `anchor`. Empty elsewhere.
CUKILN_DETAIL_API std::string embedded_directory(const void* anchor, const std::string& marker);
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// CUDA source, a header, PTX, a cubin, a fatbin or a bundle, under the name that diagnostics give
/// it. The kind is told from the content and the name's extension. Copies share the content.
class CUKILN_API Source {
 public:
  Source(std::string name, std::string content);

  /// Reads a file now. Its `#include "..."` lines find the headers beside it.
  static Source file(const std::string& path);
  /// Text that was built into the program from the file at `path`. It compiles as a string does.
  /// With reloading on, and the file there, it follows that file. `path` may be empty.
  static Source embedded(std::string name, std::string content, const std::string& path);

  /// A copy that carries these headers. Those that it includes are added to `Options::headers`
  /// wherever it is compiled.
  Source with_headers(std::vector<Source> headers) const;

  /// A copy that is compiled with these macros, each "NAME" or "NAME=VALUE", and these options of
  /// NVRTC's, unless `Options` sets the same ones.
  Source with_defaults(std::vector<std::string> defines,
                       std::vector<std::string> nvrtc_options = {}) const;

  const std::string& name() const noexcept { return name_; }
  const std::string& content() const noexcept { return *content_; }
  /// The absolute path of the file that this was read from; empty for a string.
  const std::string& path() const noexcept { return path_; }

  // No moves: a source that was moved from would have no content.
  Source(const Source&) = default;
  Source& operator=(const Source&) = default;
  ~Source() = default;

 private:
  friend struct detail::StandIn<Source>;
  friend struct detail::SourceEditor;
  std::string name_;
  std::string path_;
  std::string origin_;  // The file that a reload follows.
  std::shared_ptr<const std::string> content_;
  std::shared_ptr<const std::vector<Source>> headers_;
  std::shared_ptr<const detail::SourceDefaults> defaults_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
