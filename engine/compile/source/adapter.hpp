#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/nvrtc.hpp"
#include "compile/source/host_code.hpp"
#include "compile/source/library.hpp"
#include "compile/source/program.hpp"

namespace cukiln::detail {

/// Turns a source that is written for nvcc into the texts and options that NVRTC takes.
class Adapter {
 public:
  Adapter(const Source& source, const Options& options,
          std::vector<std::string> toolkit_directories, const Dump& dump,
          Dependencies& dependencies);
  Adapter(const Adapter&) = delete;
  Adapter& operator=(const Adapter&) = delete;
  ~Adapter() = default;

  const Program& program() const { return program_; }
  /// Absent until the program is known to have some.
  const std::optional<HostCode>& host_code() const { return host_code_; }

  /// Its arguments go before all others.
  /// With `stray`, the character there is one that fails the compile if the preprocessor keeps it.
  NvrtcInput input(std::optional<Spot> stray = {});

  /// Learns from a compile that failed. Returns whether the next input differs.
  bool adapt(const std::vector<LogMessage>& errors);

 private:
  bool change_program(const std::vector<LogMessage>& errors);
  void find_host_code();
  void read_words();

  const Options& options_;
  Program program_;
  StandardLibrary library_;
  std::optional<HostCode> host_code_;
  std::set<std::string> switches_;
  int rounds_ = 0;
};

}  // namespace cukiln::detail
