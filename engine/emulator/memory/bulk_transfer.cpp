#include "emulator/memory/bulk_transfer.hpp"

#include "emulator/arithmetic/values.hpp"
#include "emulator/definedness/report.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

constexpr U16 nan_of_fill = 0x7FF7;

Access bulk_access(Space space, Access::Kind kind, U8 bytes, bool reaches_cluster) {
  return {.space = space,
          .kind = kind,
          .bytes = bytes,
          .strong = kind == Access::Kind::atomic,
          .is_async = true,
          .reaches_cluster = reaches_cluster,
          .uses_async_proxy = true,
          .is_blind = true};
}

void round_to_tf32(std::span<std::byte> piece) {
  for (std::size_t at = 0; at < piece.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &piece[at], sizeof value);
    const auto bits = static_cast<U32>(encode_float(tf32_format, {}, value) << 13);
    std::memcpy(&piece[at], &bits, sizeof bits);
  }
}

/// Goes through a box, row by row. What PTX leaves open here was measured on an H100.
class BoxWalk {
 public:
  BoxWalk(Warp& warp, int lane, BulkTransfer::Route route, const TensorBox& box)
      : warp_(warp),
        lane_(lane),
        map_(box.map),
        corner_(box.corner),
        row_address_(box.shared_address),
        loads_(route.from == Space::global),
        element_bytes_(route.element_bytes),
        span_(16U << map_.swizzle),
        chunks_(warp, lane, route, BulkTransfer::chunk_bytes),
        elements_(warp, lane, route, route.element_bytes) {
    // An interleaved box has one group of channels.
    if (map_.interleave != 0) map_.box.at(map_.last_dimension - 1) = 1;
  }

  U32 run() {
    walk(map_.last_dimension, map_.address, true);
    return bytes_;
  }

 private:
  bool is_inside(int dimension, S64 index) const {
    return index >= 0 && static_cast<U64>(index) < map_.sizes[dimension];
  }

  void walk(int dimension, U64 start, bool inside) {
    if (dimension == 0)
      return map_.interleave != 0 ? transfer_groups(start, inside) : transfer_row(start, inside);
    for (S64 i = 0; i < map_.box[dimension]; i += map_.steps[dimension]) {
      const S64 index = corner_[dimension] + i;
      walk(dimension - 1, start + index * map_.stride_bytes[dimension - 1],
           inside && is_inside(dimension, index));
    }
  }

  // The end of a row can cut a chunk. A load fills the rest of it, but a store writes it whole.
  // In shared memory, a row takes the whole span of its swizzle.
  void transfer_row(U64 start, bool inside) {
    const U32 row_bytes = map_.box[0] * element_bytes_;
    const S64 count = BulkTransfer::chunk_bytes / element_bytes_;
    for (U32 at = 0; at < row_bytes; at += BulkTransfer::chunk_bytes) {
      const S64 first = corner_[0] + S64{at / element_bytes_};
      const U64 shared = swizzled(row_address_ + at, span_);
      const U64 global = start + first * element_bytes_;
      const bool begins_inside = inside && is_inside(0, first);
      const bool is_cut = begins_inside && !is_inside(0, first + count - 1);
      if (is_cut && !loads_ && warp_.block().checks() != nullptr) fail_past_row(first + count);
      if (!is_cut || !loads_) {
        transfer(chunks_, shared, global, begins_inside);
        continue;
      }
      for (S64 i = 0; i < count; ++i)
        transfer(elements_, shared + i * element_bytes_, global + i * element_bytes_,
                 is_inside(0, first + i));
    }
    row_address_ += std::max(row_bytes, span_);
    bytes_ += row_bytes;
  }

  [[noreturn]] void fail_past_row(S64 end) const {
    fail_in(
        warp_, lane_,
        {.code = code::out_of_bounds,
         .message = fmt::format(
             "this stores up to element {} of a row that has {}, as TMA writes 16 bytes at a time",
             end - 1, map_.sizes[0]),
         .fix = fmt::format("if the rest is padding, give the map rows of {}; otherwise store the "
                            "end of each row without TMA",
                            end)});
  }

  // The first dimension of an interleaved tensor counts groups of 16 or 32 bytes.
  void transfer_groups(U64 start, bool inside) {
    const S64 group_bytes = 8 << map_.interleave;
    for (S64 index = corner_[0]; index < corner_[0] + S64{map_.box[0]}; index += map_.steps[0]) {
      for (U32 at = 0; at < group_bytes; at += BulkTransfer::chunk_bytes) {
        transfer(chunks_, swizzled(row_address_ + at, span_), start + index * group_bytes + at,
                 inside && is_inside(0, index));
      }
      row_address_ += group_bytes;
      bytes_ += group_bytes;
    }
  }

  void transfer(BulkTransfer& by, U64 shared, U64 global, bool inside) const {
    if (inside) return loads_ ? by.move(shared, global) : by.move(global, shared);
    if (loads_) by.fill(shared, map_.nan_fill != 0 ? nan_of_fill : 0);
  }

  const Warp& warp_;
  int lane_;
  TensorMapFields map_;
  decltype(TensorBox::corner) corner_;
  U32 row_address_;  // In shared memory, before the swizzle.
  bool loads_;
  U32 element_bytes_;
  U32 span_;
  U32 bytes_ = 0;
  BulkTransfer chunks_;
  BulkTransfer elements_;
};

}  // namespace

BulkTransfer::BulkTransfer(Warp& warp, int lane, Route route, U8 piece_bytes)
    : warp_(warp),
      lane_(lane),
      route_(route),
      source_(warp, bulk_access(route.from, Access::Kind::read, piece_bytes, false)),
      target_(warp,
              bulk_access(route.to,
                          route.reduction != nullptr ? Access::Kind::atomic : Access::Kind::write,
                          piece_bytes, route.reaches_cluster)) {}

void BulkTransfer::move(U64 to, U64 from) {
  Piece piece{};
  const auto bytes = source_.bytes();
  source_.one(lane_, from, [&](const std::byte* data) {
    bytes == chunk_bytes ? std::memcpy(piece.data(), data, chunk_bytes)
                         : std::memcpy(piece.data(), data, bytes);
    note_flight(warp_, lane_, source_, data,
                route_.to == Space::global ? AsyncQueue::bulk_reads : AsyncQueue::transaction);
  });
  if (route_.rounds_to_tf32) round_to_tf32(std::span(piece).first(bytes));
  auto* checks = warp_.block().checks();
  if (checks != nullptr && route_.reduction != nullptr) {
    if (const auto taint = checks->taints.in_transit(lane_, 0, bytes); taint.bits != 0)
      fail_undefined(warp_, lane_, taint, Use::atomic);
  }
  write(to, piece);
  if (checks != nullptr) checks->taints.clear_transit();
}

void BulkTransfer::fill(U64 to, U16 pattern) {
  std::array<U16, chunk_bytes / 2> repeated{};
  repeated.fill(pattern);
  write(to, std::bit_cast<Piece>(repeated));
}

void BulkTransfer::write(U64 to, const Piece& piece) {
  const auto bytes = target_.bytes();
  const bool is_global = route_.to == Space::global;
  target_.one(lane_, to, [&](std::byte* data) {
    if (route_.reduction == nullptr) {
      bytes == chunk_bytes ? std::memcpy(data, piece.data(), chunk_bytes)
                           : std::memcpy(data, piece.data(), bytes);
    }
    for (U32 at = 0; route_.reduction != nullptr && at < bytes; at += route_.element_bytes) {
      U64 operand = 0;
      std::memcpy(&operand, &piece[at], route_.element_bytes);
      route_.reduction(is_global, data + at, operand);
    }
    note_flight(warp_, lane_, target_, data,
                is_global ? AsyncQueue::bulk_writes : AsyncQueue::transaction);
  });
}

U32 transfer_box(Warp& warp, int lane, BulkTransfer::Route route, const TensorBox& box) {
  route.element_bytes = ptx::size_of_type(box.map.type());
  route.rounds_to_tf32 = route.from == Space::global && box.map.element >= TensorMapFields::tf32;
  return BoxWalk(warp, lane, route, box).run();
}

}  // namespace cukiln::detail::emulator
