#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "emulator/code.hpp"

/// Checked code follows undefined bits through registers and memory. A value's taint says which
/// bits those are, and where they were read.
namespace cukiln::detail::emulator {

struct Cause;

struct Taint {
  std::uint64_t bits = 0;
  const Cause* cause = nullptr;   ///< Null for memory that nothing has written.
  std::uint64_t offset : 63 = 0;  ///< Of the read, in its object.
  /// It is more than a copy, which may be of padding.
  bool is_computed : 1 = false;

  /// Of two causes, that of a computed value is kept.
  void add(const Taint& other, std::uint64_t its_bits) {
    if (its_bits == 0) return;
    const auto all = bits | its_bits;
    if (bits == 0 || (other.is_computed && !is_computed)) *this = other;
    bits = all;
  }
};

/// Those of one frame.
class RegisterTaints {
 public:
  void reset(std::uint32_t registers) {
    lanes_.assign(registers, 0);
    if (rows_.size() < registers) rows_.resize(registers);
    had_any_ = false;
  }

  bool had_any() const { return had_any_; }
  Lanes lanes(Slot slot) const { return is_register(slot) ? lanes_[slot] : 0; }
  Taint at(Slot slot, int lane) const {
    return (lanes(slot) & only(lane)) != 0 ? (*rows_[slot])[lane] : Taint{};
  }

  void clear(Slot slot, Lanes lanes) { lanes_[slot] &= ~lanes; }
  void set(Slot slot, int lane, const Taint& taint) {
    if (taint.bits == 0) return clear(slot, only(lane));
    if (!rows_[slot]) rows_[slot] = std::make_unique<std::array<Taint, warp_size>>();
    (*rows_[slot])[lane] = taint;
    lanes_[slot] |= only(lane);
    had_any_ = true;
  }

 private:
  std::vector<Lanes> lanes_;
  std::vector<std::unique_ptr<std::array<Taint, warp_size>>> rows_;
  bool had_any_ = false;
};

/// The taints of the bytes that one instruction moves between registers and memory.
struct TaintsInTransit {
  using Bytes = std::array<Taint, 32>;

  /// Starts as defined.
  Bytes& of(int lane) {
    if ((lanes & only(lane)) == 0) bytes[lane] = {};
    lanes |= only(lane);
    return bytes[lane];
  }

  Lanes lanes = 0;  ///< The others move defined bytes. None between instructions.
  std::array<Bytes, warp_size> bytes;
};

}  // namespace cukiln::detail::emulator
