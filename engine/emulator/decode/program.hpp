#pragma once

#include <deque>
#include <map>
#include <memory>
#include <optional>

#include "emulator/code.hpp"
#include "emulator/memory/regions.hpp"
#include "emulator/memory/shared_layout.hpp"
#include "image/blame.hpp"

namespace cukiln::detail::emulator {

/// What a launch needs of a kernel.
struct KernelCode {
  const Function* entry = nullptr;
  SharedLayout shared;
  bool reads_workspace = false;  ///< It may synchronize the grid.
};

/// What a kernel declares of its clusters. Zeros are for what it leaves open.
struct ClusterRules {
  std::array<std::uint32_t, 3> extent{};
  std::uint32_t most_blocks = 0;
  bool needs_cluster = false;
};

/// The PTX units of an image, linked, with their variables allocated.
class Program {
 public:
  /// A function, or a variable outside a frame.
  struct Global {
    std::size_t unit = 0;
    const ptx::Function* definition = nullptr;
    const ptx::Variable* variable = nullptr;
    Space space = Space::generic;  ///< `generic` for a function.
    std::uint64_t address = 0;     ///< In its space.
    bool usable = false;           ///< False if nothing that the emulator knows defines it.
    Function function{};
    std::optional<OwnedRegion> region{};
    std::vector<Global*> mentions{};
    bool calls_by_pointer = false;
    bool reads_workspace = false;
  };

  /// `image` must outlive it.
  Program(const Machine& machine, const ImageData& image);

  /// Decodes the kernel and what it can call. Throws `not-emulated` if any of that is not.
  KernelCode prepare(std::string_view kernel);
  std::uint64_t address_of_variable(std::string_view symbol);
  ClusterRules cluster_rules(std::string_view kernel);

  // For the decoder.
  bool is_checked() const { return image_.checked; }
  int architecture() const;
  /// See `SharedLayout`.
  bool packs_shared() const { return packs_shared_; }
  /// What a call of a function takes of a GPU's stack.
  std::uint32_t gpu_frame_bytes(const Function& function) const;
  Global* find(std::size_t unit, std::string_view name);
  /// The variable that a function's body declares.
  Global& inner_variable(const ptx::Variable& variable) { return *inner_variables_.at(&variable); }
  Site site_of(std::size_t unit, ptx::Position position) const;

  // For a launch.
  const Region* constant_in(std::uint32_t bay) const;
  std::string_view shared_symbol(std::uint32_t bay) const;
  /// Null unless it is the address of a function that is ready to run.
  const Function* function_at(std::uint64_t address) const;

  /// The innermost line of a call stack that is in the user's code.
  Place place(const CallStack& stack) const { return place_of(image_, stack); }
  /// Puts a diagnostic there, and notes the user's calls that led to it.
  Diagnostic blame(const CallStack& stack, Diagnostic diagnostic) const {
    return detail::blame(image_, stack, std::move(diagnostic));
  }

 private:
  struct LinkedUnit {
    ptx::Module module;
    Site first_site;
    std::map<std::string_view, Global*> names{};
  };

  void declare(std::size_t unit, const ptx::Function& function);
  Global& define(std::size_t unit, const ptx::Variable& variable);
  void export_name(std::string_view name, ptx::Linkage linkage, Global& global);
  void link();
  void initialize(Global& global);
  std::uint32_t take_bay(std::vector<Global*>& bays, Global& global) const;
  Global& entry_point(std::string_view symbol);
  std::vector<Global*> functions_with_address_taken();

  const Machine& machine_;
  const ImageData& image_;
  std::map<std::string, std::size_t> gpu_frames_;
  bool packs_shared_ = false;
  std::vector<LinkedUnit> units_;
  std::deque<Global> globals_;
  std::map<std::string_view, std::pair<Global*, ptx::Linkage>> exported_;
  std::map<const ptx::Variable*, Global*> inner_variables_;
  std::vector<Global*> functions_;
  std::vector<Global*> shared_bays_;
  std::vector<Global*> constant_bays_;
};

}  // namespace cukiln::detail::emulator
