#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/source_files.hpp"
#include "compile/messages/subjects.hpp"

namespace cukiln::detail {

/// The standard headers, and the names that nvcc supplies unasked, for one program.
///
/// The program gets up front what it mentions and does not define. The compiler's errors correct
/// that guess: a name that is missed is added, and one that clashes is taken back.
class StandardLibrary {
 public:
  explicit StandardLibrary(const SourceFiles& program) : program_(program) {}

  static bool has_std(std::string_view name);

  /// Takes note of the words of the code that will be compiled: `kept`, or else the whole program.
  void read(const Outline* kept);
  /// Returns what has changed, in words.
  std::vector<std::string> supply(const std::vector<LogMessage>& errors);
  /// Takes back a supplied name that an error is about, if there is one.
  bool withdraw_clash(const LogMessage& error);
  /// A last resort, and its undoing if it does not help: see `int64_is_long_long`.
  bool try_other_int64(const std::vector<LogMessage>& errors);

  /// The first is to be included before the source, unless it is empty.
  std::vector<NamedText> texts() const;

 private:
  enum class Need { mentioned, withdrawn, missed };

  bool supply_missing(const MissingName& missing, bool in_kernel_name);
  bool supply_std(const std::string& name);
  /// int64_t is long, as on the host. Sources written for bare NVRTC take it for long long.
  bool int64_is_long_long() const { return int64_changes_ == 1; }
  std::string prelude() const;
  std::string names_header() const;
  std::string with_int64(std::string_view text) const;
  void add_headers(std::vector<NamedText>& texts) const;

  const SourceFiles& program_;
  std::map<std::string, Need, std::less<>> globals_;
  std::map<std::string, Need, std::less<>> std_names_;
  bool has_include_ = false;
  bool names_first_ = false;
  bool driver_api_ = false;
  Words extra_parts_;  // They go into the prelude whole.
  bool lacks_bit_cast_ = false;
  bool default_arguments_ = false;
  int int64_changes_ = 0;
};

}  // namespace cukiln::detail
