#pragma once

#include <map>
#include <string>
#include <vector>

#include "compile/source/program.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

struct NvrtcOutput {
  int status = 0;
  std::string log{};
  std::string ptx{};  ///< Also there when only the assembler failed.
  std::string cubin{};
  std::string lto_ir{};
  std::map<std::string, std::string> symbols{};  ///< For each name expression.
};

/// One run of NVRTC. `texts` is the source, then its headers.
NvrtcOutput run_nvrtc(const Toolkit& toolkit, const std::vector<NamedText>& texts,
                      const std::vector<std::string>& arguments,
                      const std::vector<std::string>& name_expressions);

}  // namespace cukiln::detail
