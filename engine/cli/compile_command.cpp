#include <fmt/core.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "cli/commands.hpp"
#include "cli/failure.hpp"
#include "compile/request/parse_define.hpp"
#include "platform/replace_file.hpp"

namespace cukiln::cli {
namespace {

std::string form_to_emit(const Request& request, bool is_run) {
  if (request.output.empty()) {
    if (request.emit == "cubin" || request.emit == "ltoir" || (request.emit == "ptx" && is_run))
      fail_usage("--emit needs a file here", "add -o OUT");
    return request.emit;
  }
  auto inputs = request.link;
  inputs.push_back(request.file);
  for (const auto& input : inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, request.output, absent)) {
      fail_usage(fmt::format("-o would overwrite the input {}", input), "choose another name");
    }
  }
  if (!request.emit.empty()) return request.emit;
  return request.output.ends_with(".ptx")     ? "ptx"
         : request.output.ends_with(".ltoir") ? "ltoir"
                                              : "cubin";
}

}  // namespace

CompilerOptions compiler_options(const Request& request) {
  CompilerOptions options;
  if (request.verbose) options.log.level = LogLevel::debug;
  if (request.no_cache) options.cache.enabled = false;
  if (request.timeout_seconds) options.workers.timeout_seconds = *request.timeout_seconds;
  return options;
}

Engine open_engine(const Request& request, Report& report) {
  const char* setting = std::getenv("CUKILN_DEVICE");
  auto device = request.device.empty() && setting != nullptr ? setting : request.device;
  // What `compile` writes is for the user's GPU, so it does not guess an architecture.
  if (device.empty() && request.launches()) device = "auto";
  const auto compiler = compiler_options(request);
  Engine engine({.device = device,
                 .log = compiler.log,
                 .cache = compiler.cache,
                 .workers = compiler.workers,
                 .reload = {.enabled = false},
                 .launch_timeout_seconds = request.timeout_seconds.value_or(0),
                 .limits = request.limits,
                 .seed = request.seed});
  report.device = engine.device();
  if (engine.device().emulated) {
    fmt::print(stderr, "cukiln: emulating {}{}\n", engine.device().architecture,
               device == "auto" ? ", as there is no usable GPU ('cukiln doctor' says why)" : "");
  }
  return engine;
}

void write_output(const std::string& path, std::string_view content) {
  if (const int cause = detail::replace_file(path, content)) {
    fail_file(path, fmt::format("cannot write the file: {}", std::strerror(cause)),
              "check the path and its permissions");
  }
}

CompileStep::CompileStep(const Request& request)
    : request_(request),
      emit_(form_to_emit(request, request.launches())),
      source_(Source::file(request.file)),
      options_{.kernels = request.kernels,
               .include_dirs = request.include_dirs,
               .lto = request.lto || emit_ == "ltoir",
               .fast_math = request.fast_math,
               .checked = request.checked,
               .dump_dir = request.dump_dir,
               .nvrtc_options = request.nvrtc_options,
               .linker_options = request.linker_options} {
  if (request.launches()) options_.kernels.push_back(request.kernel);
  for (const auto& define : request.defines) {
    options_.defines.push_back(detail::parse_define(define));
    refuse_thousands(options_.defines.back().value.text(), "-D");
  }
  for (const auto& path : request.link) options_.link.push_back(Source::file(path));
}

Image CompileStep::run(const Engine* engine, Report& report) const {
  if (!emit_.empty() && request_.output.empty() && report.json)
    fail_usage("--emit and --json cannot share standard output", "add -o OUT");
  if (request_.arch.empty()) return deliver(engine->compile(source_, options_), report);
  const Compiler compiler(compiler_options(request_));
  return deliver(compiler.compile(source_, request_.arch, options_), report);
}

Image CompileStep::deliver(const Image& image, Report& report) const {
  report.diagnostics = image.warnings();
  report.compiled = {image.target(), image.kernels(), image.cache()};
  if (!emit_.empty()) emit(image, report);
  return image;
}

void CompileStep::bundle(Report& report) const {
  const auto images = Compiler(compiler_options(request_))
                          .write_bundle(request_.output, source_, request_.targets, options_);
  auto& compiled =
      report.compiled.emplace(Report::Compiled{"", images[0].kernels(), images[0].cache()});
  std::set<std::string> said;
  for (const auto& image : images) {
    compiled.target += (compiled.target.empty() ? "" : ",") + image.target();
    if (image.cache() == CacheUse::miss) compiled.cache = CacheUse::miss;
    for (const auto& warning : image.warnings()) {
      if (said.insert(to_text(warning)).second) report.diagnostics.push_back(warning);
    }
  }
}

void CompileStep::emit(const Image& image, Report& report) const {
  if (emit_ == "ltoir") {
    if (image.lto_ir().empty()) fail_usage("only CUDA source yields LTO-IR", "use --emit cubin");
    return write_output(request_.output, image.lto_ir());
  }
  if (emit_ == "cubin") {
    if (image.cubin().empty())
      fail_usage(fmt::format("the target {} has no cubin", image.target()),
                 "use --emit ptx, or an sm_ target");
    return write_output(request_.output, image.cubin());
  }
  const auto& units = image.ptx();
  if (units.empty())
    fail_usage("there is no PTX: a cubin has none, and LTO yields none", "use --emit cubin");
  if (request_.output.empty()) {
    if (units.size() > 1)
      fail_usage(fmt::format("there are {} units of PTX, which do not make one file", units.size()),
                 "add -o OUT");
    report.emitted = units[0];
    return;
  }
  for (std::size_t i = 0; i < units.size(); ++i) {
    const auto numbered =
        std::filesystem::path(request_.output).replace_extension(fmt::format("{}.ptx", i));
    write_output(i == 0 ? request_.output : numbered.string(), units[i]);
  }
}

void bundle_command(const Request& request, Report& report) {
  CompileStep(request).bundle(report);
}

void compile_command(const Request& request, Report& report) {
  const CompileStep step(request);
  std::optional<Engine> engine;
  try {
    if (request.arch.empty()) engine = open_engine(request, report);
  } catch (const Error& error) {
    auto diagnostic = error.diagnostics().front();
    diagnostic.fix = "name the target, such as --arch sm_90, or " + diagnostic.fix;
    throw Error(diagnostic);
  }
  step.run(engine ? &*engine : nullptr, report);
}

}  // namespace cukiln::cli
