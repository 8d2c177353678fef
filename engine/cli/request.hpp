#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cukiln::cli {

/// The command line, split up and not yet interpreted.
struct Request {
  enum class Command {
    doctor,
    compile,
    run,
    tune,
    bundle,
    cache_info,
    cache_clear,
    cache_warm,
    cache_why
  };

  std::vector<std::string> words;  ///< All of it, less the program's name.
  Command command = Command::doctor;
  bool verbose = false;
  std::string color = "auto";

  std::string file;
  std::string arch;
  std::vector<std::string> targets;  ///< Of a bundle, or the GPUs to warm the cache for.
  std::string device;
  std::vector<std::string> defines;
  std::vector<std::string> include_dirs;
  std::vector<std::string> kernels;
  std::vector<std::string> link;
  std::vector<std::string> nvrtc_options;
  std::vector<std::string> linker_options;
  bool lto = false;
  bool fast_math = false;
  bool checked = false;
  std::optional<double> timeout_seconds;
  bool no_cache = false;
  std::string dump_dir;
  std::string emit;
  std::string output;

  std::string kernel;
  std::string threads;
  std::string grid;
  std::string block;
  std::string cluster;
  std::string shared_bytes = "0";
  bool cooperative = false;
  DeviceLimits limits;
  std::uint64_t seed = 0;
  bool watch = false;
  std::vector<std::string> saves;
  std::vector<std::string> arguments;

  std::vector<std::string> vary;
  std::vector<std::string> constraints;
  double budget_seconds = 30;
  std::optional<double> tolerance;
  std::vector<std::string> scratch;
  std::string problem;
  std::string tuning_file;
  bool retune = false;
  std::vector<std::string> faulted;  ///< Candidates that cost the GPU before a restart.

  bool launches() const { return command == Command::run || command == Command::tune; }
};

/// Nothing if it only printed the help or the version. Throws `invalid-option`.
std::optional<Request> parse_command_line(std::vector<std::string> words);

}  // namespace cukiln::cli
