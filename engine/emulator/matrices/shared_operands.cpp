#include "emulator/matrices/shared_operands.hpp"

#include "emulator/matrices/fragments.hpp"
#include "emulator/matrices/whole_warp.hpp"
#include "emulator/memory/tensor_map.hpp"
#include "emulator/schedule/block.hpp"

namespace cukiln::detail::emulator {
namespace {

/// Says where the chunks of 16 bytes of a matrix are. A line is a row of A, or a column of B.
class MatrixDescriptor {
 public:
  explicit MatrixDescriptor(U64 bits)
      : start_(field(bits)),
        leading_(field(bits >> 16)),
        stride_(field(bits >> 32)),
        base_offset_(bits >> 49 & 7),
        chunks_(bits >> 62 == 0 ? 1 : 16 >> (bits >> 62)) {}

  /// A chunk of one line, along K.
  U32 along_k(U32 line, U32 chunk) const {
    return place(line / 8 * stride_ + line % 8 * span(), chunk, leading_);
  }
  /// A chunk of 8 lines, at one k.
  U32 across_lines(U32 chunk, U32 k) const {
    const bool swizzles = chunks_ > 1;
    return place(k / 8 * (swizzles ? stride_ : leading_) + k % 8 * span(), chunk,
                 swizzles ? leading_ : stride_);
  }

 private:
  static U32 field(U64 bits) { return (bits & 0x3FFF) << 4; }
  U32 span() const { return 16 * chunks_; }
  U32 place(U32 row, U32 chunk, U32 step) const {
    const U32 address =
        start_ + row + (chunk & (chunks_ - 1)) * 16 + (chunk >> std::countr_zero(chunks_)) * step;
    const U32 base = base_offset_ * 128;  // Where the pattern starts.
    return (swizzled(address - base, span()) + base) & 0x3FFFF;
  }

  U32 start_;
  U32 leading_;
  U32 stride_;
  U32 base_offset_;
  U32 chunks_;  // In the span of the swizzle.
};

/// Each lane reads one chunk.
template <int lines>
void read_tile(Warp& warp, const Instruction& self, int first_line, int words,
               Factor<lines>& factor) {
  const bool is_transposed = from_bits<Product>(self.immediate).is_transposed;
  const MatrixDescriptor descriptor(warp.input(self, 0)[0]);
  const int depth = 2 * words;  // Only elements of 16 bits are transposed.
  const auto addresses = row_of([&](int lane) {
    return is_transposed ? descriptor.across_lines(first_line / 8 + lane / depth, lane % depth)
                         : descriptor.along_k(first_line + lane % lines, lane / lines);
  });
  auto* checks = warp.block().checks();
  if (checks != nullptr) factor.taints = {};
  const auto take_taint = [&](int line, int lane, std::size_t first, std::size_t bytes) {
    if (checks == nullptr || !checks->taints.has_any_in_transit()) return;
    const auto taint = checks->taints.in_transit(lane, first, bytes);
    factor.taints[line].add(taint, taint.bits);
  };
  Accessor accessor(
      warp, {.space = Space::shared, .bytes = 16, .is_async = true, .uses_async_proxy = true});
  accessor.each(
      all_lanes >> (warp_size - lines * words / 4), addresses, 0,
      [&](int lane, const std::byte* data) {
        if (checks != nullptr) note_flight(warp, lane, accessor, data, AsyncQueue::products);
        if (!is_transposed) {
          for (std::size_t i = 0; i < 4; ++i)
            std::memcpy(&factor.words[lane / lines * 4 + i][lane % lines], data + 4 * i, 4);
          return take_taint(lane % lines, lane, 0, 16);
        }
        const int k = lane % depth;
        for (std::size_t i = 0; i < 8; ++i) {
          const int line = lane / depth * 8 + static_cast<int>(i);
          std::memcpy(
              reinterpret_cast<std::byte*>(&factor.words[k / 2][line]) + (k % 2 != 0 ? 2 : 0),
              data + 2 * i, 2);
          take_taint(line, lane, 2 * i, 2);
        }
      });
  if (checks != nullptr) checks->taints.clear_transit();
}

}  // namespace

void stage_shared_a(Warp& warp, const Instruction& self, Lanes lanes) {
  require_whole_warp(warp, lanes);
  read_tile(warp, self, static_cast<int>(warp.index() % 4) * tile_rows, 8,
            warp.block().matrix_operands().a);
  finish_staging_a(warp, self);
}

void stage_shared_b(Warp& warp, const Instruction& self, Lanes) {
  const auto product = from_bits<Product>(self.immediate);
  auto& b = warp.block().matrix_operands().b;
  read_tile(warp, self, product.tile * tile_columns, product.words, b);
  unpack(product, b);
}

}  // namespace cukiln::detail::emulator
