#include <fmt/core.h>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/device_arguments.hpp"
#include "cli/failure.hpp"
#include "cli/launch_options.hpp"

namespace cukiln::cli {
namespace {

std::multimap<std::size_t, std::string> parse_saves(const Request& request,
                                                    const std::vector<ArgumentSpec>& specs) {
  std::multimap<std::size_t, std::string> saves;
  for (const auto& save : request.saves) {
    const auto equals = save.find('=');
    const auto position = parse_size(std::string_view(save).substr(0, equals), "--save");
    if (equals >= save.size() - 1 || position >= specs.size() || !specs[position].is_buffer()) {
      fail_usage(fmt::format("--save {} does not name a buffer and a file", save),
                 "write --save POSITION=FILE.npy, counting arguments from 0");
    }
    saves.emplace(position, save.substr(equals + 1));
  }
  return saves;
}

bool is_empty(const Launch& launch) {
  const auto& size = launch.threads.given ? launch.threads : launch.grid;
  return size.x == 0 || size.y == 0 || size.z == 0;
}

}  // namespace

RunStep::RunStep(const Request& request) : request_(request) {
  if (request.command == Request::Command::run) launch_ = parse_launch(request);
  for (const auto& text : request.arguments) specs_.push_back(parse_argument(text));
  saves_ = parse_saves(request, specs_);
}

void RunStep::run(const Engine& engine, const Image& image, const Launch& launch,
                  Report& report) const {
  if (is_empty(launch)) {
    report.diagnostics.push_back({.severity = Severity::warning,
                                  .code = "invalid-launch",
                                  .message = "the launch is empty, so nothing runs",
                                  .fix = "give each dimension a size of 1 or more"});
  }
  const auto kernel = choose_kernel(engine.load(image), request_.kernel, specs_);
  check_thousands(request_, image, kernel.signature().symbol);
  const DeviceArguments arguments(engine, specs_, kernel.signature());
  kernel.launch(launch, arguments.list);
  engine.synchronize();

  report.buffers = arguments.download(
      [&](std::size_t position) { return report.json || saves_.contains(position); });
  for (const auto& [position, path] : saves_) {
    const auto array = report.buffers->find(position);
    const auto file = array != report.buffers->end() ? to_npy(array->second) : std::nullopt;
    if (!file) {
      fail_file(
          path,
          fmt::format("argument {} is a struct, bf16 or FP8, which .npy cannot hold", position),
          "use --json");
    }
    write_output(path, *file);
  }
}

void run_command(const Request& request, Report& report) {
  const RunStep launch(request);
  const CompileStep step(request);
  const auto engine = open_engine(request, report);
  launch.run(engine, step.run(&engine, report), report);
}

}  // namespace cukiln::cli
