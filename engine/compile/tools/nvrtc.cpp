#include "compile/tools/nvrtc.hpp"

#include <memory>

#include "compile/request/tool_options.hpp"
#include "compile/tools/tool_output.hpp"
#include "platform/signal_guard.hpp"

namespace cukiln::detail {

NvrtcOutput run_nvrtc(const Toolkit& toolkit, const NvrtcInput& input) {
  const auto& [texts, arguments, name_expressions, directories] = input;
  const auto& api = toolkit.nvrtc();
  const SignalGuard guard(reinterpret_cast<void*>(api.nvrtcCompileProgram));
  std::vector<const char*> names;
  std::vector<const char*> contents;
  for (const auto& text : texts) {
    names.push_back(text.name.c_str());
    contents.push_back(text.text.c_str());
  }

  NvrtcApi::Program program = nullptr;
  NvrtcOutput output;
  output.status =
      api.nvrtcCreateProgram(&program, contents[0], names[0], static_cast<int>(texts.size() - 1),
                             contents.data() + 1, names.data() + 1);
  if (output.status != 0) return output;
  const std::unique_ptr<NvrtcApi::Program, decltype(api.nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram);

  for (const auto& expression : name_expressions)
    api.nvrtcAddNameExpression(program, expression.c_str());
  output.status = api.nvrtcCompileProgram(program, static_cast<int>(arguments.size()),
                                          c_strings(arguments).data());
  output.log = fetch_text(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  output.ptx = fetch_text(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  output.log = with_quoted_expressions(output.log, name_expressions);
  if (output.status != 0) return output;

  output.cubin = fetch_bytes(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  output.lto_ir = fetch_bytes(program, api.nvrtcGetLTOIRSize, api.nvrtcGetLTOIR);
  for (const auto& expression : name_expressions) {
    const char* symbol = nullptr;
    if (api.nvrtcGetLoweredName(program, expression.c_str(), &symbol) == 0 && symbol != nullptr) {
      output.symbols[expression] = symbol;
    }
  }
  return output;
}

}  // namespace cukiln::detail
