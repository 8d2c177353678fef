#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>

#include "ptx/module.hpp"

namespace cukiln::detail {

/// What a kernel does with its first parameters, a bit for each. Nothing is known of the others,
/// nor of machine code.
struct ParameterUse {
  static constexpr std::size_t most = 32;

  /// Nothing that is computed from it is stored or given to a function. So if it is an address, no
  /// later kernel can have it from this one.
  std::uint32_t confined = 0;
  std::uint32_t surfaces = 0;   ///< It is used as a surface.
  std::uint32_t copied = 0;     ///< It is copied to local memory, and not used in place.
  std::uint32_t stored_by = 0;  ///< It is the tensor map of a store or a reduction.

  static bool has(std::uint32_t set, std::size_t index) {
    return index < most && (set >> index & 1) != 0;
  }
  auto fields() { return std::tie(confined, surfaces, copied, stored_by); }
};

namespace ptx {

ParameterUse parameter_use_of(const Function& kernel);

}  // namespace ptx
}  // namespace cukiln::detail
