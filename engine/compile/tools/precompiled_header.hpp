#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compile/tools/header_listing.hpp"

/// Making and using one precompiled header. It holds a source's preamble: the headers that the
/// options include, and the directives at the top of the source.
namespace cukiln::detail {

/// The size of NVRTC's heap for them. It is odd, so that a worker can tell that mapping from
/// others.
inline constexpr std::size_t header_heap_bytes = std::size_t{1030} << 20;
/// Call it once in a process, before the first is made or used.
void set_header_heap(const Toolkit& toolkit);

/// The directives that begin `source`, up to the end of the one on `last_line` and of the #if
/// around it. Fewer if code comes first; nothing if they cannot be precompiled.
std::optional<std::string_view> leading_directives(std::string_view source, int last_line);

/// NVRTC does not notice when a header in a precompiled one changes, so this says what it read.
struct PreambleRecord {
  Dependencies dependencies{};
  std::map<std::string, std::string> digests{};  ///< Of the headers in memory that it holds.
  /// The macros of the options that it never expands. Each compile gives them values of its own.
  std::vector<std::string> unread_macros{};
  std::string log{};  ///< The headers' warnings, which a compile that uses it does not give again.
  std::string source{};  ///< If it is set, the headers hold this name, and serve no other source.
  bool is_refused = false;  ///< These headers cannot be precompiled.

  /// For an input with the same key.
  bool serves(const NvrtcInput& input) const;
  auto fields() { return std::tie(dependencies, digests, unread_macros, log, source, is_refused); }
};

struct PrecompiledHeader {
  PreambleRecord record{};
  std::shared_ptr<const Descriptor> file{};
};

/// A compile whose source begins with `directives_size` bytes that are worth precompiling.
struct Preamble {
  const NvrtcInput& input;
  std::size_t directives_size;

  std::string key() const;
  /// The file is in memory.
  PrecompiledHeader precompile(const Toolkit& toolkit) const;
  /// The input with that file in place of the preamble.
  NvrtcInput replaced_by(const PreambleRecord& record, const std::string& path) const;
};

/// All of a compile's output that must be the same with a precompiled header and without.
std::string digest_of_output(const NvrtcOutput& output);

}  // namespace cukiln::detail
