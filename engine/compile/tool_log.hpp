#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"

/// Reads the logs of NVRTC, the assembler (also inside the driver) and nvJitLink.
namespace cukiln::detail {

struct LogMessage {
  enum class Tool {
    front_end,  ///< `file` and `line` are in the source.
    assembler,  ///< `line`, if any, is in the PTX.
    other,
  };

  Tool tool = Tool::other;
  Severity severity = Severity::error;
  std::string file{};
  int line = 0;
  int column = 0;
  std::string text{};
  std::vector<std::string> notes{};
};

/// The errors and warnings, without summaries such as "aborted due to errors".
std::vector<LogMessage> parse_log(std::string_view log);

/// Bytes of spill stores by symbol, from the verbose assembler.
std::map<std::string, std::size_t> parse_spills(std::string_view log);

}  // namespace cukiln::detail
