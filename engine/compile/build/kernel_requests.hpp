#pragma once

#include <set>
#include <string>
#include <vector>

#include "compile/adapt/adapter.hpp"
#include "compile/build/unit.hpp"

namespace cukiln::detail {

/// The name expressions by which NVRTC is asked for each kernel's symbol and for the types of its
/// parameters. One that is wrong fails the whole compile, so each can be withdrawn.
class KernelRequests {
 public:
  /// Asks for the kernels that `wanted` names, and those that the source is now known to have.
  void update(const Adapter& adapter, const std::vector<std::string>& wanted);
  std::vector<std::string> expressions() const;

  // Each returns whether it has withdrawn any.
  bool withdraw_refused(const std::vector<LogMessage>& errors);
  /// Of the instances that were only guessed from host code: those that the errors name; else those
  /// of the templates that they name; else all.
  bool withdraw_guesses(const std::vector<LogMessage>& errors);
  bool withdraw_probes();

  /// Gives the unit its `names` and its `probed` parameters.
  void read_answers(const NvrtcOutput& output, Unit& unit) const;

 private:
  struct Request {
    std::string name;
    std::string expression;
  };

  void request(const std::string& name);

  std::vector<Request> requests_;
  std::set<std::string> ever_requested_;
  std::set<std::string> guesses_;
  KernelNames names_;
};

}  // namespace cukiln::detail
