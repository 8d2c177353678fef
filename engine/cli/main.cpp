#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <string_view>

#include "cli/commands.hpp"

namespace cukiln::cli {
namespace {

enum ExitStatus { done = 0, wrong_input = 1, wrong_command_line = 2, machine_lacks = 3 };

ExitStatus status_for(const std::string& code) {
  constexpr std::array machine{"no-driver",       "no-device",     "driver-too-old",
                               "missing-toolkit", "out-of-memory", "driver-error"};
  if (code == "invalid-option") return wrong_command_line;
  return std::find(machine.begin(), machine.end(), code) != machine.end() ? machine_lacks
                                                                          : wrong_input;
}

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

int execute(const std::vector<std::string>& words) {
  Report report;
  // Looked for here, so that a command line that does not parse is reported as JSON too.
  report.json =
      std::find(words.begin(), words.end(), "--json") < std::find(words.begin(), words.end(), "--");
  report.text.color = terminal_takes_color();
  std::FILE* out = stdout;
  std::optional<Request> request;
  auto status = done;
  try {
    request = parse_command_line(words);
    if (!request) return done;
    if (request->color != "auto") report.text.color = request->color == "always";
    if (report.json) {  // The driver writes a kernel's printf to standard output.
      out = fdopen(dup(STDOUT_FILENO), "w");
      if (out == nullptr) return wrong_input;
      dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    switch (request->command) {
      case Request::Command::doctor: status = doctor_command(*request, report); break;
      case Request::Command::compile: compile_command(*request, report); break;
      case Request::Command::run: run_command(*request, report); break;
      case Request::Command::bundle: bundle_command(*request, report); break;
      case Request::Command::cache_info: report.cache = {cache_info(), false}; break;
      case Request::Command::cache_clear: report.cache = {clear_cache(), true}; break;
    }
  } catch (const Error& error) {
    if (request && request->verbose) std::fputs(error.log().c_str(), stderr);
    report.diagnostics.insert(report.diagnostics.begin(), error.diagnostics().begin(),
                              error.diagnostics().end());
    status = status_for(error.code());
  } catch (const std::bad_alloc&) {
    report.diagnostics = {{.code = "out-of-memory",
                           .message = "the host is out of memory",
                           .fix = "use smaller buffers"}};
    status = machine_lacks;
  }
  print(report, out);
  if (std::fflush(out) == 0) return status;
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
