#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "compile/adapt/reachability.hpp"
#include "compile/adapt/rewriting.hpp"
#include "compile/adapt/stand_ins.hpp"

namespace cukiln::detail {

/// An error, and the tokens that it is about: its own, then those that led to an instantiation.
struct PlacedError {
  LogMessage message;
  std::vector<std::size_t> tokens{};
};

/// Leaves a program's host code out of the compile, without changing what device code means.
///
/// The invariant: name lookup, overload resolution, specializations, traits, layouts and constants
/// are as under nvcc, or the compile fails. So a declaration goes only if no code that stays can
/// reach it. Of the others, host functions lose their bodies. What still does not compile is
/// replaced by something whose use is an error, and that error is explained by the first.
class HostCode {
 public:
  /// Why something cannot be used on the device.
  struct Exclusion {
    enum class Kind { function, variable, failure };

    Kind kind = Kind::failure;
    Spot spot{};
    std::string name{};
    std::string reason{};               ///< "is declared __host__"
    std::optional<LogMessage> error{};  ///< For Kind::failure.
  };

  HostCode(const SourceFiles& program, const Preprocessed& code, Roots roots);

  /// Whether NVRTC would certainly refuse a program as it is.
  static bool is_certain(const SourceFiles& program);
  static bool is_in(const Preprocessed& code);

  void write(TokenEdits& edits) const;

  /// Each returns what it changed, in words.
  std::vector<std::string> repair(const std::vector<PlacedError>& errors);
  /// `undefined` has the functions that the generated code calls and lacks, demangled.
  std::vector<std::string> restore_helpers(const std::vector<std::string>& undefined);

  std::optional<Exclusion> cause_of(const PlacedError& error) const;
  std::optional<Exclusion> cause_of_undefined(std::string_view function) const;
  /// Where code that stays first mentions a name.
  std::optional<Spot> use_of(std::string_view name) const;
  /// Whether a token is in a declaration that has been changed, so that warnings do not apply.
  bool is_altered(std::size_t token) const;
  bool is_device_code(std::size_t token) const;

  /// main() and the functions that launch kernels, which users may expect to run.
  std::vector<Exclusion> entry_points() const;
  /// A function that reads threadIdx and was left out, in a program that has no kernel.
  std::optional<Exclusion> unmarked_kernel() const;

 private:
  struct Fault {
    const PlacedError& error;
    std::size_t token;
    bool is_hosts;  // It is about something that only a host has.
  };

  void decide();
  void refuse_host_variables();
  /// Whether code that stays has a name other than in sizeof or decltype.
  bool needs_value_of(std::string_view name) const;
  void write_function(std::size_t index, TokenEdits& edits) const;

  /// For a name that is missed because the statement that declares it has been replaced.
  std::optional<Exclusion> cause_of_lost_name(const PlacedError& error) const;
  bool is_about_host(const PlacedError& error) const;
  /// Each returns what it did; empty if the error must stand.
  std::string_view repair(std::size_t index, const Fault& fault);
  std::string_view repair_function(std::size_t index, const Fault& fault);
  std::string_view repair_member(std::size_t index, const Fault& fault);
  bool make_constexpr(std::size_t index);
  bool patch(std::size_t index, const std::vector<Patch>& patches);
  void refuse_names(std::size_t index, const Exclusion& cause);
  StandIns stand_ins(std::size_t index, const Fault& fault);

  std::vector<std::size_t> bodiless_functions(std::string_view function) const;
  std::string_view why_host(std::size_t index) const;
  Exclusion describe(std::size_t index) const;
  Exclusion failure(std::size_t index, const Fault& fault) const;

  const SourceFiles& program_;
  const Preprocessed& code_;
  const std::vector<Declaration>& list_;
  DeclarationIndex index_;
  Roots roots_;
  bool has_host_side_ = false;
  std::vector<Repair> repairs_;
  Reachability reach_;

  Words absent_;
  std::map<std::string_view, Exclusion> refused_;   // By name.
  std::map<std::size_t, Words> tombstones_;         // By the declaration that they replace.
  std::map<std::size_t, Exclusion> failed_bodies_;  // By declaration.
  std::map<std::size_t, Exclusion> lost_values_;    // By variable.
  std::map<std::size_t, int> heading_repairs_;
  std::map<std::string, std::size_t> numbers_;
  std::map<std::size_t, Exclusion> causes_;  // By the number of a stand-in.
};

}  // namespace cukiln::detail
