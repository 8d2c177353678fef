#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"

/// Reads the logs of NVRTC, the assembler (also inside the driver) and nvJitLink.
namespace cukiln::detail {

struct LogNote {
  std::string text{};
  std::string file{};  ///< Empty if the note has no place.
  int line = 0;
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
};

/// The errors and warnings, without summaries such as "aborted due to errors".
std::vector<LogMessage> parse_log(std::string_view log);
std::vector<LogMessage> errors_in(std::string_view log);

/// Bytes of spill stores by symbol, from the verbose assembler.
std::map<std::string, std::size_t> parse_spills(std::string_view log);

}  // namespace cukiln::detail
