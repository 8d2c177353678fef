#pragma once

#include <functional>

#include "cli/report.hpp"

namespace cukiln::cli {

enum ExitStatus { done = 0, wrong_input = 1, wrong_command_line = 2, machine_lacks = 3 };

/// Runs `work`, and adds to the report what it throws.
ExitStatus attempt(Report& report, const std::function<void()>& work);

}  // namespace cukiln::cli
