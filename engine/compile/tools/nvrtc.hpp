#pragma once

#include <map>
#include <string>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "image/image_ptx.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

struct NamedText {
  std::string name;
  std::string text;

  bool operator==(const NamedText&) const = default;
};

struct NvrtcInput {
  std::vector<NamedText> texts{};  ///< The source, then its headers.
  std::vector<std::string> arguments{};
  std::vector<std::string> name_expressions{};
  std::vector<std::string> include_directories{};  ///< The user's, among the arguments.

  bool operator==(const NvrtcInput&) const = default;
};

struct NvrtcOutput {
  int status = 0;
  std::string log{};
  std::string ptx{};  ///< Also there when only the assembler failed.
  PtxTables ptx_tables{};
  std::string cubin{};
  std::string lto_ir{};
  std::map<std::string, std::string> symbols{};  ///< For each name expression.
  /// Those of the log, at their places in the user's files. The adapter's caller fills it.
  std::vector<LogMessage> messages{};
};

/// One call of NVRTC. Builds reach it through an NvrtcRunner.
NvrtcOutput run_nvrtc(const Toolkit& toolkit, const NvrtcInput& input);

}  // namespace cukiln::detail
