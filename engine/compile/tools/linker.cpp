#include "compile/tools/linker.hpp"

#include "compile/request/raw_options.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/tools/tool_output.hpp"
#include "image/fatbin.hpp"
#include "platform/signal_guard.hpp"

namespace cukiln::detail {
namespace {

class LinkJob {
 public:
  explicit LinkJob(const Toolkit& toolkit)
      : api_(toolkit.linker().api), guard_(reinterpret_cast<void*>(api_.nvJitLinkComplete)) {}
  ~LinkJob() {
    if (handle_ != nullptr) api_.nvJitLinkDestroy(&handle_);
  }
  LinkJob(const LinkJob&) = delete;
  LinkJob& operator=(const LinkJob&) = delete;

  bool start(const std::vector<std::string>& arguments) {
    return api_.nvJitLinkCreate(&handle_, arguments.size(), c_strings(arguments).data()) == 0;
  }

  bool add(const LinkerInput& input) {
    using enum LinkerInput::Kind;
    const auto& [kind, name, bytes] = input;
    if (kind == ptx) {
      // With -lineinfo, nvJitLink 13.0 can write past a buffer if the PTX ends with its last brace.
      const auto text = bytes + "\n";
      return api_.nvJitLinkAddData(handle_, NvJitLinkApi::ptx, text.c_str(), text.size() + 1,
                                   name.c_str()) == 0;
    }
    const auto type = kind == cubin             ? NvJitLinkApi::cubin
                      : kind == library         ? NvJitLinkApi::library
                      : has_fatbin_magic(bytes) ? NvJitLinkApi::fatbin
                                                : NvJitLinkApi::lto_ir;
    return api_.nvJitLinkAddData(handle_, type, bytes.data(), bytes.size(), name.c_str()) == 0;
  }

  /// Empty after a failure.
  std::string complete(bool to_ptx) {
    if (api_.nvJitLinkComplete(handle_) != 0) return {};
    if (to_ptx)
      return fetch_text(handle_, api_.nvJitLinkGetLinkedPtxSize, api_.nvJitLinkGetLinkedPtx);
    return fetch_bytes(handle_, api_.nvJitLinkGetLinkedCubinSize, api_.nvJitLinkGetLinkedCubin);
  }

  std::string error_log() const {
    if (handle_ == nullptr) return {};
    return fetch_text(handle_, api_.nvJitLinkGetErrorLogSize, api_.nvJitLinkGetErrorLog);
  }
  std::string info_log() const {
    return fetch_text(handle_, api_.nvJitLinkGetInfoLogSize, api_.nvJitLinkGetInfoLog);
  }

 private:
  const NvJitLinkApi& api_;
  const SignalGuard guard_;
  NvJitLinkApi::Handle handle_ = nullptr;
};

}  // namespace

LinkerOutput run_linker(const Toolkit& toolkit, const std::vector<std::string>& arguments,
                        const std::vector<LinkerInput>& inputs) {
  using enum LinkerOutput::Failure;
  LinkJob job(toolkit);
  if (!job.start(arguments)) return {.failure = options, .error_log = job.error_log()};
  // Each input is checked as it goes in: Complete reports success after a failed AddData.
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (!job.add(inputs[i]))
      return {.failure = input, .failed_input = i, .error_log = job.error_log()};
  }
  auto code = job.complete(is_on(arguments, {"ptx"}));
  const auto failure = code.empty() ? linking : none;
  return {failure, 0, std::move(code), job.error_log(), job.info_log()};
}

std::vector<LogMessage> assembler_errors(const std::string& ptx, Architecture target,
                                         const Toolkit& toolkit) {
  LinkJob job(toolkit);
  if (job.start(linker_arguments({.linker_options = {"-Xptxas=-O0"}}, {target},
                                 toolkit.linker().abilities)) &&
      job.add({LinkerInput::Kind::ptx, "trial", ptx}))
    return {};
  auto errors = errors_in(job.error_log());
  if (errors.empty()) errors.emplace_back();
  return errors;
}

}  // namespace cukiln::detail
