#include "compile/build/link.hpp"

#include <algorithm>
#include <memory>

#include "compile/explain/back_end.hpp"
#include "compile/tools/tool_output.hpp"
#include "diagnostics/text.hpp"
#include "image/cubin.hpp"
#include "platform/signal_guard.hpp"

namespace cukiln::detail {
namespace {

class LinkJob {
 public:
  LinkJob(const Toolkit& toolkit, Architecture target)
      : toolkit_(toolkit), api_(toolkit.linker().api), target_(target) {}
  ~LinkJob() {
    if (handle_ != nullptr) api_.nvJitLinkDestroy(&handle_);
  }
  LinkJob(const LinkJob&) = delete;
  LinkJob& operator=(const LinkJob&) = delete;

  void start(const std::vector<std::string>& arguments) {
    if (api_.nvJitLinkCreate(&handle_, arguments.size(), c_strings(arguments).data()) == 0) return;
    const auto log = handle_ != nullptr ? error_log() : "";
    std::string_view lines = log;
    throw Error({.code = code::invalid_option,
                 .message = fmt::format("nvJitLink refused its options: {}", take_line(lines)),
                 .fix = "correct or remove it, and give each option as an element of its own"},
                log);
  }

  // Each input is checked as it goes in: Complete reports success after a failed AddData.
  void add(const Unit& unit) {
    // With -lineinfo, nvJitLink 13.0 can write past a buffer if the PTX ends with its last brace.
    const auto ptx = unit.origin.ptx + "\n";
    const auto [kind, bytes] = !unit.lto_ir.empty()  ? std::pair(NvJitLinkApi::lto_ir, &unit.lto_ir)
                               : !unit.cubin.empty() ? std::pair(NvJitLinkApi::cubin, &unit.cubin)
                                                     : std::pair(NvJitLinkApi::ptx, &ptx);
    const auto size = bytes->size() + (kind == NvJitLinkApi::ptx ? 1 : 0);
    if (api_.nvJitLinkAddData(handle_, kind, bytes->c_str(), size, unit.origin.name.c_str()) == 0)
      return;
    if (kind == NvJitLinkApi::cubin && unit.architecture.number != target_.number) {
      auto mismatch = cubin_mismatch(unit.origin.name, unit.architecture, target_);
      mismatch.message =
          fmt::format("the cubin was built for {}, and does not link into code for {}",
                      to_string(unit.architecture), to_string(target_));
      throw Error(std::move(mismatch), error_log());
    }
    fail_on(unit.origin);
  }

  std::vector<LogMessage> errors_of(const std::string& ptx) {
    if (api_.nvJitLinkAddData(handle_, NvJitLinkApi::ptx, ptx.c_str(), ptx.size() + 1, "trial") ==
        0)
      return {};
    auto errors = errors_in(error_log());
    if (errors.empty()) errors.emplace_back();
    return errors;
  }

  void add_library(const std::string& bytes, const char* name) {
    if (api_.nvJitLinkAddData(handle_, NvJitLinkApi::library, bytes.data(), bytes.size(), name) !=
        0)
      fail_on({name});
  }

  Linked finish(const Origin& blamed) {
    const int status = api_.nvJitLinkComplete(handle_);
    auto cubin = status == 0 ? fetch_bytes(handle_, api_.nvJitLinkGetLinkedCubinSize,
                                           api_.nvJitLinkGetLinkedCubin)
                             : "";
    auto log =
        error_log() + fetch_text(handle_, api_.nvJitLinkGetInfoLogSize, api_.nvJitLinkGetInfoLog);
    auto diagnostics = explain_back_end(parse_log(log), Origin{blamed.name}, target_);
    if (cubin.empty() || has_error(diagnostics)) fail_on(blamed);
    return {std::move(cubin), std::move(log), std::move(diagnostics)};
  }

 private:
  std::string error_log() const {
    return fetch_text(handle_, api_.nvJitLinkGetErrorLogSize, api_.nvJitLinkGetErrorLog);
  }

  [[noreturn]] void fail_on(const Origin& origin) const {
    const auto log = error_log();
    auto diagnostics = explain_back_end(parse_log(log), origin, target_, &toolkit_);
    if (!has_error(diagnostics)) {
      diagnostics.push_back(explain_back_end(
          LogMessage{.text = fmt::format("nvJitLink failed: {}", trim(log))}, origin, target_));
    }
    throw Error(std::move(diagnostics), log);
  }

  const Toolkit& toolkit_;
  const NvJitLinkApi& api_;
  Architecture target_;
  NvJitLinkApi::Handle handle_ = nullptr;
};

}  // namespace

Linked link_units(const std::vector<Unit>& units, const std::string& device_runtime,
                  const Options& options, const CodeSettings& settings, const Toolkit& toolkit) {
  for (const auto& unit : units) {
    if (unit.needs_linking) continue;
    // nvJitLink would drop it without a word.
    fail({.code = code::link_error,
          .message = "this cubin is already linked, so nothing can be linked with it",
          .file = unit.origin.name,
          .fix = "build it with -rdc=true, or pass its source or PTX"});
  }
  const auto& linker = toolkit.linker();
  const SignalGuard guard(reinterpret_cast<void*>(linker.api.nvJitLinkComplete));
  LinkJob job(toolkit, settings.architecture);
  job.start(linker_arguments(options, settings, linker.version));
  for (const auto& unit : units) job.add(unit);
  if (!device_runtime.empty()) job.add_library(device_runtime, "libcudadevrt.a");
  return job.finish(units.front().origin);
}

std::vector<LogMessage> assembler_errors(const std::string& ptx, Architecture target,
                                         const Toolkit& toolkit) {
  const auto& linker = toolkit.linker();
  const SignalGuard guard(reinterpret_cast<void*>(linker.api.nvJitLinkComplete));
  LinkJob job(toolkit, target);
  job.start(linker_arguments({.linker_options = {"-Xptxas=-O0"}}, {target}, linker.version));
  return job.errors_of(ptx);
}

}  // namespace cukiln::detail
