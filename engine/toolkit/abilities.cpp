#include "toolkit/abilities.hpp"

#include <array>

#include "diagnostics/text.hpp"
#include "platform/signal_guard.hpp"

namespace cukiln::detail {
namespace {

/// NVRTC names the first option that it does not know, and then compiles nothing.
bool takes_option(const NvrtcApi& api, const char* option) {
  constexpr auto unknown = "--cukiln-ends-here";
  NvrtcApi::Program program = nullptr;
  if (api.nvrtcCreateProgram(&program, "", "options.cu", 0, nullptr, nullptr) != 0) return false;
  const std::array options{option, unknown};
  api.nvrtcCompileProgram(program, options.size(), options.data());
  std::size_t size = 0;
  api.nvrtcGetProgramLogSize(program, &size);
  std::string log(size + 1, '\0');
  api.nvrtcGetProgramLog(program, log.data());
  api.nvrtcDestroyProgram(&program);
  return contains(log, unknown);
}

}  // namespace

NvrtcAbilities abilities_of(const NvrtcApi& api) {
  const SignalGuard guard(reinterpret_cast<void*>(api.nvrtcCompileProgram));
  Version version;
  api.nvrtcVersion(&version.major, &version.minor);
  return {.no_cache = takes_option(api, "--no-cache"),
          .minimal = takes_option(api, "--minimal"),
          .precompiled_headers = api.nvrtcSetPCHHeapSize != nullptr,
          .family_targets = takes_option(api, "-arch=sm_100f"),
          .crashes_on_lines = version == Version{12, 0}};
}

LinkerAbilities abilities_of(const NvJitLinkApi& api, Architecture known) {
  const SignalGuard guard(reinterpret_cast<void*>(api.nvJitLinkComplete));
  const auto target = "-arch=" + to_string(known);
  const std::array options{target.c_str(), "-no-cache"};
  NvJitLinkApi::Handle handle = nullptr;
  const int status = api.nvJitLinkCreate(&handle, options.size(), options.data());
  if (handle != nullptr) api.nvJitLinkDestroy(&handle);
  return {.no_cache = status == 0};
}

std::vector<std::string> describe_missing(const NvrtcAbilities& abilities) {
  std::vector<std::string> missing;
  if (!abilities.precompiled_headers) missing.emplace_back("precompiled headers (from CUDA 12.8)");
  if (!abilities.family_targets) missing.emplace_back("targets such as sm_100f (from CUDA 12.9)");
  return missing;
}

}  // namespace cukiln::detail
