#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "cli/report.hpp"
#include "cli/request.hpp"
#include "cukiln/cukiln.hpp"

/// The commands. Each fills in a report, or throws.
namespace cukiln::cli {

void compile_command(const Request& request, Report& report);
void bundle_command(const Request& request, Report& report);
void run_command(const Request& request, Report& report);

CompilerOptions compiler_options(const Request& request);
/// Says so if it emulates.
Engine open_engine(const Request& request, Report& report);

/// The part that `compile`, `run` and `bundle` share. Making one checks the command line and reads
/// the files.
class CompileStep {
 public:
  explicit CompileStep(const Request& request);
  /// Compiles for --arch, or else for `engine`, and writes what was asked for.
  Image run(const Engine* engine, Report& report) const;
  void bundle(Report& report) const;

 private:
  void emit(const Image& image, Report& report) const;

  const Request& request_;
  std::string emit_;
  Source source_;
  Options options_;
};

void write_output(const std::string& path, std::string_view content);

}  // namespace cukiln::cli
