#pragma once

#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <vector>

namespace cukiln::detail {

/// An environment variable; empty if it is not set.
std::string environment(const char* name);
/// The non-empty entries of a variable such as PATH.
std::vector<std::string> environment_list(const char* name);
/// A variable that is 1, 0 or not set. Throws `invalid-option` for another value.
std::optional<bool> environment_flag(const char* name);

int process_id();
unsigned user_id();

/// A thread that takes none of the signals that are sent to the host.
std::thread background_thread(std::function<void()> body);

}  // namespace cukiln::detail
