#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compile/messages/message_kind.hpp"
#include "cukiln/diagnostic.hpp"

/// Reads the logs of NVRTC, the assembler (also inside the driver) and nvJitLink.
namespace cukiln::detail {

struct LogNote {
  std::string text{};
  std::string file{};  ///< Empty if the note has no place.
  int line = 0;

  bool is(MessageKind kind) const { return is_kind(text, kind); }
  std::string_view subject(MessageKind kind) const { return subject_of(text, kind); }
  /// For a word of the source, or one that cukiln has put there.
  bool mentions(std::string_view word) const { return text.find(word) != std::string::npos; }
};

struct LogMessage {
  enum class Tool {
    front_end,  ///< `file` and `line` are in the source; both are empty at its end.
    assembler,  ///< `line`, if any, is in the PTX.
    other,
  };

  Tool tool = Tool::other;
  Severity severity = Severity::error;
  std::string file{};
  int line = 0;
  int column = 0;  ///< In bytes.
  std::string text{};
  std::vector<LogNote> notes{};
  std::vector<LogNote> instantiations{};  ///< What led here, from the inside outwards.
  std::string source_line{};              ///< The one above the caret.

  bool is(MessageKind kind) const { return is_kind(text, kind); }
  std::string_view subject(MessageKind kind) const { return subject_of(text, kind); }
  bool mentions(std::string_view word) const { return text.find(word) != std::string::npos; }
};

/// The errors and warnings, without summaries such as "aborted due to errors".
std::vector<LogMessage> parse_log(std::string_view log);
std::vector<LogMessage> errors_in(std::string_view log);
/// A log without the errors that NVRTC gives no place for.
std::string without_placeless_errors(std::string_view log);
/// All that comes before the first message about this line.
std::string_view log_before(std::string_view log, std::string_view file, int line);
/// CUDA 12.0 quotes no source, so only a line's number tells which name expression is wrong: they
/// stand in sorted order, from line 2. This quotes them, as later releases do.
std::string with_quoted_expressions(std::string_view log, const std::vector<std::string>& given);

/// Bytes of spill stores by symbol, from the verbose assembler.
std::map<std::string, std::size_t> parse_spills(std::string_view log);
/// The same for each function's frame on the stack.
std::map<std::string, std::size_t> parse_stack_frames(std::string_view log);

}  // namespace cukiln::detail
