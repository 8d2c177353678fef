#include "cli/status.hpp"

#include <algorithm>
#include <array>
#include <new>

namespace cukiln::cli {
namespace {

ExitStatus status_for(const std::string& code) {
  constexpr std::array machine{"no-driver",       "no-device",     "driver-too-old",
                               "missing-toolkit", "out-of-memory", "driver-error"};
  if (code == "invalid-option") return wrong_command_line;
  return std::find(machine.begin(), machine.end(), code) != machine.end() ? machine_lacks
                                                                          : wrong_input;
}

}  // namespace

ExitStatus attempt(Report& report, const std::function<void()>& work) {
  try {
    work();
    return done;
  } catch (const Error& error) {
    if (report.verbose) std::fputs(error.log().c_str(), stderr);
    report.diagnostics.insert(report.diagnostics.begin(), error.diagnostics().begin(),
                              error.diagnostics().end());
    return status_for(error.code());
  } catch (const std::bad_alloc&) {
    report.diagnostics = {{.code = "out-of-memory",
                           .message = "the host is out of memory",
                           .fix = "use smaller buffers"}};
    return machine_lacks;
  }
}

}  // namespace cukiln::cli
