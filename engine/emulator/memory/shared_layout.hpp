#pragma once

#include <optional>
#include <vector>

#include "emulator/code.hpp"

namespace cukiln::detail::emulator {

/// Where a kernel's shared variables lie: among the addresses, and in a block's storage.
///
/// Each mostly has the addresses of its bay. But wgmma's descriptors hold 18 bits of an address,
/// and a cluster needs the upper bits. So a module with those gets addresses that are packed, as on
/// a GPU: a block's rank from bit 24 on, and below it all the variables, with what gaps there is
/// room for.
class SharedLayout {
 public:
  static constexpr int rank_shift = 24;

  explicit SharedLayout(bool is_packed) : is_packed_(is_packed) {}
  /// For a static variable, with its address in its bay.
  void add(std::uint32_t address, std::uint32_t size, std::uint32_t alignment);
  void finish();

  /// Of the static variables.
  std::uint32_t storage_bytes() const { return storage_bytes_; }
  /// Empty for a variable that the kernel cannot reach.
  Span storage_of(std::uint32_t bay) const {
    return bay < bays_.size() ? bays_[bay].storage : Span{};
  }
  std::uint32_t address_of(std::uint32_t bay, std::uint32_t rank) const {
    return bays_[bay].address | (is_packed_ ? rank << rank_shift : 0);
  }
  std::uint32_t bay_near(std::uint32_t address) const;
  /// Nothing if addresses do not tell the blocks apart.
  std::optional<std::uint32_t> rank_in(std::uint32_t address) const {
    return is_packed_ ? std::optional(address >> rank_shift) : std::nullopt;
  }
  /// The same place in another block.
  std::uint32_t with_rank(std::uint32_t address, std::uint32_t rank) const {
    return is_packed_ ? address % (1U << rank_shift) | rank << rank_shift : address;
  }

 private:
  struct Variable {
    std::uint32_t address = 0;
    std::uint32_t alignment = 1;
    Span storage{};
  };
  struct Neighbourhood {
    std::uint32_t end;
    std::uint32_t bay;
  };

  void pack();

  bool is_packed_;
  std::uint32_t storage_bytes_ = 0;
  std::vector<Variable> bays_;
  std::vector<Neighbourhood> packed_;  // In the order of their addresses.
};

}  // namespace cukiln::detail::emulator
