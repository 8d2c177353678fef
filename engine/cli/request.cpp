#include "cli/request.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "cli/failure.hpp"

namespace cukiln::cli {
namespace {

/// An option that may be repeated, and takes one value each time.
void add_list(CLI::App& command, const char* name, std::vector<std::string>& values,
              const char* value_name, const char* help) {
  command.add_option(name, values, help)->type_name(value_name)->allow_extra_args(false);
}

void add_value(CLI::App& command, const char* name, std::string& value, const char* value_name,
               const char* help) {
  command.add_option(name, value, help)->type_name(value_name);
}

CLI::App& add_command(CLI::App& app, const char* name, const char* help, Request& request) {
  auto& command = *app.add_subcommand(name, help);
  command.add_flag("--json")->description("Print one JSON object, on failure too");
  command.add_flag("-v,--verbose", request.verbose, "Log each step and the tools' own output");
  command.add_option("--color", request.color, "Color the diagnostics (default: on a terminal)")
      ->check(CLI::IsMember({"auto", "always", "never"}));
  return command;
}

void add_compile_options(CLI::App& command, Request& request) {
  command.add_option("FILE", request.file, "A .cu, .ptx, .cubin, .fatbin or .bundle file")
      ->required();
  add_list(command, "-D", request.defines, "NAME=VALUE", "Define a macro");
  add_list(command, "-I", request.include_dirs, "DIR", "Look for headers here");
  add_list(command, "--kernel", request.kernels, "NAME",
           "Require a kernel, or instantiate a template");
  add_list(command, "--link", request.link, "FILE", "Link another unit");
  command.add_flag("--lto", request.lto, "Optimize across the linked CUDA sources");
  command.add_flag("--fast-math", request.fast_math, "Trade accuracy for speed");
  command.add_flag("--checked", request.checked, "Make every check that the device has");
  command
      .add_option(
          "--timeout", request.timeout_seconds,
          "Stop a compile (default: 300) or an emulated launch after this long; 0 for never")
      ->type_name("SECONDS");
  add_list(command, "--nvrtc-option", request.nvrtc_options, "OPT", "Pass an option to NVRTC");
  add_list(command, "--linker-option", request.linker_options, "OPT",
           "Pass an option to nvJitLink");
  add_value(command, "--dump", request.dump_dir, "DIR",
            "Keep source, PTX and cubin here, with line information");
  command.add_flag("--no-cache", request.no_cache, "Neither read nor write the compile cache");
}

void add_target_options(CLI::App& command, Request& request) {
  add_value(command, "--arch", request.arch, "sm_90",
            "Compile for this target and not for the GPU");
  add_value(command, "--device", request.device, "D",
            "A GPU's number, emulator, emulator:sm_80 or auto (default: CUKILN_DEVICE, else "
            "the GPU for compile and auto for the rest)");
  command.add_option("--emit", request.emit, "What to write (default: by OUT's extension)")
      ->check(CLI::IsMember({"cubin", "ptx", "ltoir"}));
  add_value(command, "-o", request.output, "OUT", "Write the cubin or the PTX here");
}

CLI::Option* add_targets(CLI::App& command, Request& request, const char* help) {
  return command.add_option("--arch", request.targets, help)
      ->type_name("sm_80,sm_90,...")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_bundle_options(CLI::App& command, Request& request) {
  add_targets(command, request, "The targets")->required();
  command.add_option("-o", request.output, "Write the bundle here")->type_name("OUT")->required();
}

void add_run_options(CLI::App& command, Request& request) {
  command.add_option("KERNEL", request.kernel, "The kernel's name")->required();
  add_value(command, "--threads", request.threads, "X[,Y[,Z]]",
            "Launch at least this many threads");
  add_value(command, "--grid", request.grid, "X[,Y[,Z]]", "Launch this many blocks");
  add_value(command, "--block", request.block, "X[,Y[,Z]]",
            "Threads a block (default: the launch bounds, or chosen for the kernel)");
  add_value(command, "--cluster", request.cluster, "X[,Y[,Z]]", "Blocks a cluster");
  add_value(command, "--shared", request.shared_bytes, "BYTES", "Dynamic shared memory");
  command.add_flag("--cooperative", request.cooperative, "Let the whole grid synchronize");
  const auto add_number = [&command](const char* name, auto& number, const char* type,
                                     const char* help) {
    command.add_option(name, number, help)
        ->type_name(type)
        ->check(CLI::NonNegativeNumber.description(""));
  };
  add_number("--stack", request.limits.stack_bytes, "BYTES",
             "Raise a thread's stack, for recursion");
  add_number("--heap", request.limits.heap_bytes, "BYTES", "Raise the heap, for malloc");
  add_number("--printf-buffer", request.limits.printf_bytes, "BYTES",
             "Raise the buffer for printf");
  add_number("--seed", request.seed, "N", "Shuffle the emulator's blocks, warps and lanes");
  add_list(command, "--save", request.saves, "POSITION=FILE.npy", "Save a buffer afterwards");
  command.footer(
      "The kernel's arguments follow '--'. Each is a number or a buffer: zeros:N, iota:N,\n"
      "values:1,2,3 or FILE.npy. Where the code has no types, add one: f32:iota:N, i64:7.");
}

void add_tune_options(CLI::App& command, Request& request) {
  add_list(command, "--vary", request.vary, "NAME=V1,V2,...",
           "A macro and its values. It may stand in KERNEL and in the launch's sizes");
  command.get_option("--vary")->required();
  add_list(command, "--require", request.constraints, "EXPRESSION",
           "Try only what meets this, such as 'X*Y<=1024'");
  command
      .add_option("--budget", request.budget_seconds,
                  "Stop after this long (default: 30); 0 for never")
      ->type_name("SECONDS");
  command
      .add_option("--tolerance", request.tolerance,
                  "How far floats may differ, relative to their size")
      ->type_name("NUMBER");
  add_list(command, "--scratch", request.scratch, "POSITION|VARIABLE",
           "Do not compare this buffer or variable");
  add_value(command, "--problem", request.problem, "NAME",
            "Store the result under this size (default: that of the buffers and the launch)");
  add_value(command, "--tuning-file", request.tuning_file, "FILE",
            "Keep results here (default: CUKILN_TUNING_FILE, else in ~/.local/share/cukiln)");
  command.add_flag("--retune", request.retune, "Tune even if a result is stored");
  command.add_option("--faulted", request.faulted)->allow_extra_args(false)->group("");
}

void check_seconds(double seconds, const std::string& option) {
  if (!(seconds >= 0 && seconds <= 1e9))
    fail_usage(option + " must be from 0 to 1e9 seconds", "use 0 for no limit");
}

}  // namespace

std::optional<Request> parse_command_line(std::vector<std::string> words) {
  Request request;
  request.words = words;
  CLI::App app("Compiles and runs CUDA kernels, and explains what goes wrong.", "cukiln");
  app.set_version_flag("--version", "cukiln " CUKILN_VERSION);
  app.require_subcommand(0, 1);
  add_command(app, "doctor", "Check the driver, the GPUs and the toolkit", request);
  auto& compile = add_command(app, "compile", "Compile a file; needs no GPU with --arch", request);
  add_compile_options(compile, request);
  add_target_options(compile, request);
  auto& run = add_command(app, "run", "Run a kernel and show its buffers", request);
  add_compile_options(run, request);
  add_target_options(run, request);
  add_run_options(run, request);
  run.add_flag("--watch", request.watch, "Run again after each save, until interrupted");
  auto& tune = add_command(app, "tune", "Find a kernel's fastest variant, and store it", request);
  add_compile_options(tune, request);
  add_target_options(tune, request);
  tune.remove_option(tune.get_option("--arch"));
  add_run_options(tune, request);
  add_tune_options(tune, request);
  auto& bundle = add_command(app, "bundle", "Compile for several GPUs into one file", request);
  add_compile_options(bundle, request);
  add_bundle_options(bundle, request);
  auto& cache =
      add_command(app, "cache", "Show, empty, fill or explain the compile cache", request);
  std::string action;
  cache.add_option("ACTION", action)
      ->check(CLI::IsMember({"info", "clear", "warm", "why"}))
      ->required();
  cache.add_option("FILE", request.file,
                   "For warm, a list from CUKILN_CACHE_RECORD; for why, a source's name");
  add_targets(cache, request, "For warm, the GPUs (default: those in the list)");

  if (const auto dashes = std::find(words.begin(), words.end(), "--"); dashes != words.end()) {
    request.arguments.assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  std::reverse(words.begin(), words.end());  // The order that CLI11 takes.
  try {
    app.parse(words);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail_usage(error.what(),
               "see 'cukiln --help' and 'cukiln COMMAND --help'; a kernel's arguments follow '--'");
  }
  if (app.get_subcommands().empty())
    fail_usage("no command was given",
               "use doctor, compile, run, tune, bundle or cache; see 'cukiln --help'");
  if (!run && !tune && !request.arguments.empty())
    fail_usage("only 'run' and 'tune' take arguments after '--'", "remove them");
  if (action == "warm" && request.file.empty())
    fail_usage("'cache warm' needs a list",
               "record one by running a program with CUKILN_CACHE_RECORD=FILE");
  if (cache && action != "warm" &&
      (!request.targets.empty() || (action != "why" && !request.file.empty())))
    fail_usage("'cache " + action + "' does not take that", "see 'cukiln cache --help'");
  check_seconds(request.timeout_seconds.value_or(0), "--timeout");
  check_seconds(request.budget_seconds, "--budget");
  request.command = run                 ? Request::Command::run
                    : tune              ? Request::Command::tune
                    : compile           ? Request::Command::compile
                    : bundle            ? Request::Command::bundle
                    : action == "info"  ? Request::Command::cache_info
                    : action == "clear" ? Request::Command::cache_clear
                    : action == "warm"  ? Request::Command::cache_warm
                    : action == "why"   ? Request::Command::cache_why
                                        : Request::Command::doctor;
  return request;
}

}  // namespace cukiln::cli
