#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cukiln/signature.hpp"
#include "ptx/block_use.hpp"
#include "ptx/dwarf.hpp"
#include "ptx/module.hpp"
#include "ptx/parameter_use.hpp"

namespace cukiln::detail {

/// As much of a variable's first value as tells whether an edit has changed it.
struct Initializer {
  std::string digest{};  ///< Empty if it is all zeros.
  bool has_addresses = false;
};

/// What a unit of PTX or machine code declares or defines, as far as linking and lookup care.
struct Symbol {
  enum class Kind { kernel, function, variable };

  struct Use {
    std::string name;
    ptx::Position position;
  };

  std::string name{};
  Kind kind = Kind::function;
  ptx::Linkage linkage = ptx::Linkage::internal;
  bool defined = false;
  ptx::Position position{};

  /// For a function, "(8, 4) -> 4": the bytes of what it takes and returns. Empty if unknown.
  std::string prototype{};
  std::vector<Parameter> parameters{};            ///< Of a kernel.
  std::array<std::uint32_t, 3> required_block{};  ///< Its .reqntid; zeros for none.
  std::optional<FunctionType> type{};             ///< As far as its code or its compiler tells.
  OwnBlockUse block_use{};
  ParameterUse parameter_use{};

  std::string space{};          ///< Of a variable: ".global", ".const" or ".shared".
  std::uint64_t size = 0;       ///< Of a variable; 0 if unknown.
  std::uint64_t alignment = 0;  ///< Of a variable; 0 if unknown.
  SharedLayout layout{};        ///< Of a variable.
  bool is_const = false;
  Initializer initializer{};

  /// The other symbols that it mentions, each once. Absent for machine code.
  std::optional<std::vector<Use>> uses{};
};

/// For a parameter or a variable of which only the size is known.
SharedLayout layout_of_bytes(std::size_t size);

/// For `Symbol::prototype`.
std::string prototype_text(const std::vector<std::uint64_t>& parameters,
                           const std::vector<std::uint64_t>& results);

namespace ptx {

std::vector<Symbol> symbols_of(const Module& module);

}  // namespace ptx
/// What a directive such as .reqntid gives; zeros if the kernel does not have it.
std::array<std::uint32_t, 3> declared_extent(const ptx::Function& kernel, std::string_view name);

}  // namespace cukiln::detail
