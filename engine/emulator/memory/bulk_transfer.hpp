#pragma once

#include "emulator/memory/accessor.hpp"
#include "emulator/memory/tensor_map.hpp"
#include "emulator/schedule/async_copies.hpp"

namespace cukiln::detail::emulator {

using ElementReduction = void (*)(bool is_global, std::byte* data, std::uint64_t operand);

/// One lane's bulk copy or reduction, in pieces. It checks each, and leaves it in flight.
class BulkTransfer {
 public:
  static constexpr std::uint8_t chunk_bytes = 16;

  struct Route {
    Space to;
    Space from;
    bool reaches_cluster;
    std::uint8_t element_bytes = 1;
    ElementReduction reduction = nullptr;
    bool rounds_to_tf32 = false;
  };

  BulkTransfer(Warp& warp, int lane, Route route, std::uint8_t piece_bytes);

  void move(std::uint64_t to, std::uint64_t from);
  /// With 16 bits, again and again.
  void fill(std::uint64_t to, std::uint16_t pattern);

 private:
  using Piece = std::array<std::byte, chunk_bytes>;

  void write(std::uint64_t to, const Piece& piece);

  Warp& warp_;
  int lane_;
  Route route_;
  Accessor source_;
  Accessor target_;
};

/// Where a box lies, in a tensor and in shared memory.
struct TensorBox {
  const TensorMapFields& map;
  std::array<std::int32_t, 5> corner;
  std::uint32_t shared_address;
};

/// Returns the bytes of the box. The route's element is set from the map.
std::uint32_t transfer_box(Warp& warp, int lane, BulkTransfer::Route route, const TensorBox& box);

}  // namespace cukiln::detail::emulator
