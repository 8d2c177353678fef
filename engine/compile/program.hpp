#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/dump.hpp"
#include "compile/outline.hpp"
#include "compile/source_map.hpp"
#include "cukiln/options.hpp"

namespace cukiln::detail {

struct NamedText {
  std::string name;
  std::string text;
};

/// One CUDA source and the user's headers, as NVRTC needs them.
///
/// NVRTC has no include callback, matches headers in memory only by the exact text of the #include,
/// and rejects a byte-order mark. So the includes are followed here first, and those that NVRTC
/// would miss are rewritten to the name that it knows the header by.
class Program {
 public:
  Program(const Source& source, const Options& options,
          std::vector<std::string> toolkit_directories, const Dump& dump);

  const Outline& outline() const { return files_.front().outline; }
  const SourceMap& sources() const { return sources_; }
  /// The source, then the headers to pass in memory.
  std::vector<NamedText> texts();

  /// Asks the callback for a header that only the preprocessor could find the name of.
  bool fetch_header(const std::string& name);

 private:
  struct File {
    Source source;
    std::string key;  // What NVRTC calls it.
    bool on_disk = false;
    bool reached = false;
    Outline outline{};
    std::vector<std::optional<std::size_t>> included{};  // The file for each of outline.includes.
  };

  std::size_t add(const Source& source, const std::string& key, bool on_disk);
  void follow_includes(std::size_t start);
  std::optional<std::size_t> resolve(const File& from, const Outline::Include& include);
  std::optional<std::size_t> from_disk(const std::string& path);
  std::optional<std::size_t> from_callback(const std::string& name);
  bool in_memory(const File& file) const { return !file.on_disk || disk_headers_in_memory_; }
  std::string rewritten(const File& file) const;

  const Options& options_;
  const Dump& dump_;
  std::vector<std::string> toolkit_directories_;
  SourceMap sources_;
  std::deque<File> files_;
  std::map<std::string, std::size_t> in_memory_by_name_;
  std::map<std::string, std::size_t> on_disk_by_path_;
  std::map<std::string, std::optional<std::size_t>> asked_;
  bool disk_headers_in_memory_ = false;
};

}  // namespace cukiln::detail
