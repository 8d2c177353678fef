#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cli/arguments.hpp"
#include "cli/report.hpp"
#include "cli/request.hpp"
#include "cukiln/cukiln.hpp"

/// The commands. Each fills in a report, or throws.
namespace cukiln::cli {

void compile_command(const Request& request, Report& report);
void bundle_command(const Request& request, Report& report);
void run_command(const Request& request, Report& report);
void tune_command(const Request& request, Report& report, std::FILE* out);
/// Prints a report of each run. It throws only before the first.
[[noreturn]] void watch_command(const Request& request, Report& report, std::FILE* out);

CompilerOptions compiler_options(const Request& request);
/// Says so if it emulates.
Engine open_engine(const Request& request, Report& report);

/// The part that all but `doctor` and `cache` share. Making one checks the command line and reads
/// the files.
class CompileStep {
 public:
  explicit CompileStep(const Request& request);
  /// Compiles for --arch, or else for `engine`, and writes what was asked for.
  Image run(const Engine* engine, Report& report) const;
  /// For an image that is compiled already.
  Image deliver(const Image& image, Report& report) const;
  void bundle(Report& report) const;

  const Source& source() const { return source_; }
  const Options& options() const { return options_; }

 private:
  void emit(const Image& image, Report& report) const;

  const Request& request_;
  std::string emit_;
  Source source_;
  Options options_;
};

/// A launch. Making one checks the command line and reads the arguments' files.
class RunStep {
 public:
  explicit RunStep(const Request& request);
  void run(const Engine& engine, const Image& image, Report& report) const {
    run(engine, image, launch_, report);
  }
  void run(const Engine& engine, const Image& image, const Launch& launch, Report& report) const;

  const std::vector<ArgumentSpec>& specs() const { return specs_; }

 private:
  const Request& request_;
  Launch launch_;
  std::vector<ArgumentSpec> specs_;
  std::multimap<std::size_t, std::string> saves_;
};

void write_output(const std::string& path, std::string_view content);

}  // namespace cukiln::cli
