#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include "cli/commands.hpp"
#include "cli/status.hpp"

namespace cukiln::cli {
namespace {

ExitStatus doctor_command(const Request& request, Report& report) {
  auto machine = doctor(compiler_options(request));
  report.facts = std::move(machine.facts);
  report.diagnostics = std::move(machine.diagnostics);
  const bool healthy = std::none_of(
      report.diagnostics.begin(), report.diagnostics.end(),
      [](const Diagnostic& diagnostic) { return diagnostic.severity == Severity::error; });
  return healthy ? done : machine_lacks;
}

bool terminal_takes_color() {
  const auto setting = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread runs yet.
    return std::string_view(value != nullptr ? value : "");
  };
  return isatty(STDERR_FILENO) == 1 && setting("NO_COLOR").empty() && setting("TERM") != "dumb";
}

/// The driver writes a kernel's printf to standard output, so that now leads to standard error.
std::FILE* take_standard_output() {
  std::FILE* out = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), "w");
  if (out == nullptr) throw std::runtime_error("standard output is not open for writing");
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return out;
}

int execute(const std::vector<std::string>& words) {
  Report report;
  // Looked for here, so that a command line that does not parse is reported as JSON too.
  report.json =
      std::find(words.begin(), words.end(), "--json") < std::find(words.begin(), words.end(), "--");
  report.text.color = terminal_takes_color();
  std::FILE* out = stdout;
  bool has_report = true;
  auto verdict = done;
  const auto status = attempt(report, [&] {
    const auto request = parse_command_line(words);
    has_report = request.has_value();
    if (!request) return;
    report.verbose = request->verbose;
    if (request->color != "auto") report.text.color = request->color == "always";
    if (report.json) out = take_standard_output();
    switch (request->command) {
      case Request::Command::doctor: verdict = doctor_command(*request, report); break;
      case Request::Command::compile: compile_command(*request, report); break;
      case Request::Command::run:
        request->watch ? watch_command(*request, report, out) : run_command(*request, report);
        break;
      case Request::Command::tune: tune_command(*request, report, out); break;
      case Request::Command::bundle: bundle_command(*request, report); break;
      case Request::Command::cache_info: report.cache = {cache_info(), false}; break;
      case Request::Command::cache_clear: report.cache = {clear_cache(), true}; break;
      case Request::Command::cache_warm:
        report.warmed = warm_cache(request->file, request->targets, compiler_options(*request));
        report.cache = {cache_info(), false};
        break;
      case Request::Command::cache_why: report.misses = cache_misses({}, request->file); break;
    }
  });
  if (has_report) print(report, out);
  if (std::fflush(out) == 0) return std::max(status, verdict);
  std::perror("cukiln: cannot write the output");
  return wrong_input;
}

}  // namespace
}  // namespace cukiln::cli

int main(int count, char** words) try {
  return cukiln::cli::execute({words + 1, words + count});
} catch (const std::exception& error) {
  std::fprintf(stderr, "cukiln: %s\n", error.what());
  return 1;
}
