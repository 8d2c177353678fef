#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/support.hpp"

namespace test {

using Words = std::vector<std::string>;

struct Outcome {
  int status = 0;  ///< Negative for a signal.
  std::string out;
  std::string err;
};

/// `environment` is NAME=VALUE pairs that are set on top of ours.
Outcome run(const Words& command, const Words& environment = {});
/// Returns at once, with the process's number. Its output goes to these files, which must exist.
int start(const Words& command, const Words& environment, const std::string& out = "/dev/null",
          const std::string& err = "/dev/null");
/// The exit status; negative for a signal.
int finish(int process);
/// The workers that `parent` has, dead ones too.
std::vector<int> workers_of(int parent);
/// Whether `condition` comes to hold within half a minute.
bool eventually(const std::function<bool()>& condition);

Outcome cukiln_command(Words arguments, const Words& environment = {});
/// The first 4 KiB of what the command writes to standard error if that is a terminal.
std::string cukiln_on_terminal(Words arguments, const Words& environment);

/// What the command said with --json.
struct JsonOutcome : Outcome {
  std::vector<cukiln::Diagnostic> diagnostics;
  /// Every other value as JSON text, by its JSON pointer: "/kernels/0/name", "/buffers/1".
  std::map<std::string, std::string> values;

  Refusal refusal(int expected_status) const;
};
JsonOutcome cukiln_json(Words arguments, const Words& environment = {});
std::map<std::string, std::vector<double>> parse_buffers(const std::string& json);

/// The `run` command that the first line of a file in tests/cases gives.
Words command_of_case(const std::string& path);

/// The environment in which the command finds the fake driver, configured by `settings`.
Words with_fake_driver(Words settings = {});

/// Skips if the library is built static.
std::string shared_library();

/// Skips if there is no nvcc.
std::string nvcc_path();
/// The PTX that the toolkit under test writes: "9.0".
std::string toolkit_ptx_version();
/// What nvcc makes of `source`. Its PTX claims no later version than the toolkit under test reads.
std::string nvcc(std::string_view source, const Words& options);

/// Runs a test case that is marked doctest::skip() in a process of its own, and expects it to pass.
Outcome run_alone(const std::string& test_case, const Words& environment = {});

}  // namespace test
