#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "ptx/module.hpp"

namespace cukiln::detail::ptx {

/// Eight bytes of a kernel's parameters that it may use as a pointer.
struct PointerWord {
  std::uint32_t parameter = 0;
  std::uint32_t offset = 0;
  friend bool operator==(const PointerWord&, const PointerWord&) = default;
};

struct Twin {
  std::vector<PointerWord> words{};  ///< Their Bounds follow its Context.
  bool reads_table = false;
  bool needs_barriers = false;
};

/// A variable that Bounds::object can name.
struct BoundedVariable {
  std::string symbol{};  ///< For local memory, that of the function.
  std::string space{};
  bool is_dynamic = false;
};

/// The first place of something that runs unchecked.
struct Omission {
  std::string what{};
  std::uint32_t site = 0;
};

struct CheckedCode {
  std::vector<std::string> units{};
  std::map<std::string, Twin> twins{};       ///< By the symbol of their kernel.
  std::vector<BoundedVariable> variables{};  ///< From Bounds::first_variable on.
  std::vector<Omission> omissions{};
};

/// Gives each kernel of a program a twin that checks its memory accesses, and makes every function
/// check its own. A kernel in `most_registers` that sets no limit itself gets that one.
CheckedCode add_checks(const std::vector<Module>& units,
                       const std::map<std::string, int>& most_registers);

}  // namespace cukiln::detail::ptx
