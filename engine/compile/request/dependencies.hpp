#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "compile/request/device_facts.hpp"
#include "cukiln/options.hpp"

namespace cukiln::detail {

using FindHeader = decltype(Options::find_header);

/// Everything outside its request that a compile looked at, and what it saw. The result is good for
/// as long as each look would see the same.
class Dependencies {
 public:
  /// The cheapest first.
  enum class Look : std::uint8_t {
    device,
    stamp,
    installed,
    presence,
    location,
    content,
    callback
  };
  using Answers = std::map<std::pair<Look, std::string>, std::string>;

  /// For a look at a file.
  static std::string answer_to(Look look, const std::string& subject);
  const Answers& answers() const { return answers_; }

  /// These act like the functions in platform/files.hpp, and take note.
  bool is_file(const std::string& path);
  std::string real_path(const std::string& path);
  std::string read_file(const std::string& path);
  /// Like `is_file` for `directory`/`name`. One missing folder stands for all the names in it.
  bool has_header(const std::string& directory, const std::string& name);
  /// `path` with the links in its directory resolved.
  std::string locate(const std::string& path);

  void note_content(const std::string& path) { ask(Look::content, path); }
  /// For a file that only an installer changes.
  void note_stamp(const std::string& path, const std::string& stamp);
  /// For a header among the toolkit's. It counts by its content, which is read again only if the
  /// file's status has changed. Returns the content.
  std::string read_installed(const std::string& path);
  void note_callback(const std::string& name, const std::optional<std::string>& text);
  void note_device(const std::string& macro, const std::string& value) {
    note(Look::device, macro, value);
  }
  void merge(const Dependencies& other);

  /// The result must not be reused, for this reason.
  void forbid_reuse(std::string reason);
  /// Empty if it may be.
  const std::string& obstacle() const { return obstacle_; }
  /// Forbids reuse if a file has changed since `start`: NVRTC may have seen it otherwise than we
  /// did.
  void require_unchanged_since(std::chrono::system_clock::time_point start);

  /// Whether the result may be reused now.
  bool hold(const FindHeader& find_header, const DeviceFacts& facts = {},
            bool trusts_stamps = false) const;

  auto fields() { return std::tie(answers_, obstacle_); }

 private:
  const std::string& ask(Look look, const std::string& subject);
  void note(Look look, const std::string& subject, const std::string& answer);

  Answers answers_;
  std::string obstacle_;
};

}  // namespace cukiln::detail
