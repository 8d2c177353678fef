#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compile/source/program.hpp"

namespace cukiln::detail {

/// Leaves a program's host code out of the compile, as nvcc's device pass does.
///
/// A declaration goes if it is plainly the host's, if nothing on the device mentions it, or if it
/// fails to compile and could be the host's. It is overwritten with spaces, so no line moves. What
/// stays without __device__ is compiled as if it had it.
class HostCode {
 public:
  /// Why a declaration that something mentions is left out.
  struct Omission {
    Spot spot;
    std::string name;
    std::string reason{};               ///< "is declared __host__"
    std::optional<LogMessage> error{};  ///< In place of a reason.
  };

  /// `wanted` is text whose words count as used. With `keep_unused`, all is meant for the device.
  HostCode(Program& program, std::string wanted, bool keep_unused);

  /// Whether NVRTC would certainly refuse the program as it is.
  static bool is_certain(const Program& program);

  /// Each returns whether the program's text changed.
  bool restore_missed(const std::vector<LogMessage>& errors);
  bool omit_failing(const std::vector<LogMessage>& errors);

  std::optional<Omission> omission_of(std::string_view name) const;
  /// main() and the functions that launch kernels, which users may expect to run.
  std::vector<Omission> entry_points() const;
  /// A function that reads threadIdx and was left out, in a program that has no kernel.
  std::optional<Omission> unmarked_kernel() const;

 private:
  enum class Fate { kept, bodiless, omitted };
  struct Node {
    std::size_t file;
    const Declaration* declaration;
    std::optional<std::size_t> parent;
    std::vector<std::size_t> members{};
    bool is_root = false;
    Fate verdict = Fate::kept;  // The most that may stay.
    Fate fate = Fate::omitted;
    std::string reason{};
    std::optional<LogMessage> error{};
  };

  void judge(Node& node) const;
  void decide();
  void write();
  std::vector<std::string_view> words_of(const Node& node) const;
  std::optional<std::size_t> node_at(Spot spot) const;
  bool is_hosts_fault(const LogMessage& error, const Node& node) const;
  Omission describe(const Node& node) const;
  const std::vector<SourceToken>& code_of(const Node& node) const;

  Program& program_;
  std::string wanted_;
  bool keep_unused_;
  bool has_host_side_ = false;
  bool uses_thrust_ = false;
  std::vector<Node> nodes_;
  std::multimap<std::string_view, std::size_t> by_name_;
};

}  // namespace cukiln::detail
