#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "compile/request/dependencies.hpp"
#include "compile/request/dump.hpp"
#include "compile/scan/declarations.hpp"
#include "compile/tools/nvrtc.hpp"
#include "cukiln/options.hpp"
#include "image/source_map.hpp"

namespace cukiln::detail {

/// A place in one of a program's files.
struct Spot {
  std::size_t file = 0;
  std::size_t offset = 0;
};

/// One CUDA source and the user's headers, as NVRTC needs them.
///
/// NVRTC has no include callback, matches headers in memory only by the exact text of the #include,
/// and rejects a byte-order mark. So the includes are followed here first, and those that NVRTC
/// would miss are rewritten to the name that it knows the header by.
class SourceFiles {
 public:
  struct File {
    Source source;
    std::string key;  ///< What NVRTC calls it.
    bool on_disk = false;
    bool reached = false;     ///< Only then is it outlined.
    bool is_library = false;  ///< Part of a copy of CCCL that the user brings.
    Outline outline{};
    std::vector<Declaration> declarations{};
    std::vector<std::optional<std::size_t>> included{};  ///< The file for each of outline.includes.
    std::optional<Diagnostic> refusal{};  ///< Why it cannot be read, should it really be included.
    std::string dump_path{};

    /// What NVRTC is given as its name, and what it calls it in messages.
    std::string name() const;
    std::string reported_name() const { return dump_path.empty() ? name() : dump_path; }
    std::string_view text() const { return source.content(); }
    std::size_t offset_of(std::string_view part) const { return offset_in(text(), part); }
  };

  SourceFiles(const Source& source, const Options& options,
              std::vector<std::string> toolkit_directories, const Dump& dump,
              Dependencies& dependencies);

  /// The source comes first.
  const std::deque<File>& files() const { return files_; }
  const Outline& outline() const { return files_.front().outline; }
  const SourceMap& sources() const { return sources_; }
  /// Those of the options, raw ones too.
  const std::vector<std::string>& include_directories() const { return include_directories_; }
  const std::vector<std::string>& toolkit_directories() const { return toolkit_directories_; }
  /// Whether a directory is the toolkit's alone, unlike /usr/include.
  bool is_toolkit_directory(const std::string& directory) const;

  /// The source, then the headers to pass in memory.
  std::vector<NamedText> texts();
  /// One file, with the changes that need no preprocessing.
  std::string respelt(std::size_t index, bool for_preprocessor) const;
  /// From now on NVRTC gets all the user's files in memory.
  void keep_in_memory() { disk_headers_in_memory_ = true; }
  /// Whether what follows #include in a respelt file names one of the user's files.
  bool is_users_header(std::string_view operand) const;
  void set_stray(std::optional<Spot> spot) {
    stray_ = spot;
    disk_headers_in_memory_ |= spot && spot->file > 0;
  }

  /// Asks the callback for a header that only the preprocessor could find the name of.
  bool fetch_header(const std::string& name);
  /// For a header in memory that a macro has led NVRTC to. Returns whether it was not yet followed.
  bool reach_header(const std::string& name);
  /// Follows the includes of CUTLASS that were left to NVRTC. Returns whether there are any.
  bool reach_skipped_headers();

  /// Nothing for a message about a file that is not the user's, or that renumbers its lines.
  std::optional<Spot> locate(const LogMessage& message) const;
  Place place(Spot spot) const;
  /// Where a function, variable or type of this unqualified name is declared.
  std::optional<Spot> declaration_of(std::string_view name) const;

 private:
  std::size_t add(const Source& source, const std::string& key, bool on_disk);
  void follow_includes(std::size_t start);
  void find_declarations();
  std::optional<std::size_t> resolve(const File& from, const Outline::Include& include);
  std::optional<std::size_t> from_disk(const std::string& path);
  std::optional<std::size_t> from_callback(const std::string& name);
  bool in_memory(const File& file) const {
    return !file.on_disk || (disk_headers_in_memory_ && !file.is_library);
  }

  const Options& options_;
  const Dump& dump_;
  Dependencies& dependencies_;
  std::vector<std::string> include_directories_;
  std::vector<std::string> toolkit_directories_;
  SourceMap sources_;
  bool skips_cutlass_;
  bool has_skipped_ = false;
  std::deque<File> files_;
  std::map<std::string, std::size_t> in_memory_by_name_;
  std::map<std::string, std::size_t> on_disk_by_path_;
  std::map<std::string, std::optional<std::size_t>> asked_;
  bool disk_headers_in_memory_ = false;
  std::optional<Spot> stray_;
};

/// The name between the quotes or the brackets of an #include.
std::string_view header_in(std::string_view directive);

bool includes_header(const SourceFiles& program, std::string_view name);
bool mentions(const SourceFiles& program, std::string_view word);
bool tests_architecture(const SourceFiles& program);
/// The line of the source's last #include that is, or leads to, a library's header; 0 if none.
int last_library_include(const SourceFiles& program);

}  // namespace cukiln::detail
