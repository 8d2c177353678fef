#pragma once

#include <cstring>

#include "emulator/arithmetic/values.hpp"
#include "emulator/schedule/block.hpp"

/// Plain loads and stores, for a whole warp at once. They leave it to the
/// instruction's `inner` handler unless all lanes are within one of the block's open ranges.
namespace cukiln::detail::emulator {

template <class T>
[[gnu::always_inline]] inline U64 read_element(const std::byte* data) {
  T value;
  std::memcpy(&value, data, sizeof(T));
  return to_bits(value);
}

class WideAccess {
 public:
  static constexpr int half_warp = warp_size / 2;

  WideAccess(Warp& warp, const Instruction& self, Lanes lanes)
      : addresses_(warp.input(self, 0)),
        mask_(has_window(self.access.space) ? 0xFFFF'FFFF : ~U64{0}),
        bytes_(self.access.bytes),
        range_(warp.block().open_ranges().find(
            self.access.space, (addresses_[first_of(lanes)] + self.immediate) & mask_)),
        shift_(self.immediate - range_.base) {}

  /// Whether the lanes of each half of the warp follow each other by `step` bytes. Then only the
  /// ends have to be checked.
  bool has_step(U64 step) const {
    U64 differences = 0;
    const auto* low = addresses_.data();
    const auto* high = low + half_warp;
#pragma GCC unroll 2  // Unrolled in full, it would not be vectorized.
    for (U64 i = 0; i < half_warp; ++i)
      differences |= (low[i] - low[0] - i * step) | (high[i] - high[0] - i * step);
    const U64 extent = (half_warp - 1) * step;
    const auto fits = [&](int lane) {
      return flaws_of(offset_of(lane)) == 0 && flaws_of(offset_of(lane) + extent) == 0;
    };
    return (differences & mask_) == 0 && fits(0) && fits(half_warp);
  }
  U64 first_step() const {
    return (addresses_[1] - addresses_[0]) & mask_;
  }

  /// Whether those lanes are all right. The others get the offset 0.
  bool find_offsets(Lanes lanes, Row& offsets) const {
    U64 flaws = 0;
    for (int lane = 0; lane < warp_size; ++lane) {
      const auto offset = offset_of(lane);
      const bool is_active = (lanes & lane_bits[lane]) != 0;
      offsets[lane] = is_active ? offset : 0;
      flaws |= is_active ? flaws_of(offset) : 0;
    }
    return flaws == 0;
  }

  std::byte* data() const {
    return range_.data;
  }
  std::byte* data_of(int lane) const {
    return range_.data + offset_of(lane);
  }

 private:
  U64 offset_of(int lane) const {
    return (addresses_[lane] + shift_) & mask_;
  }
  U64 flaws_of(U64 offset) const {
    return (offset | (range_.size - bytes_ - offset)) >> 63 |
           ((offset + range_.base) & (bytes_ - 1));
  }

  const Row& addresses_;
  U64 mask_;
  U64 bytes_;
  const OpenRanges::Range& range_;
  U64 shift_;
};

template <class T>
void load_at(Warp& warp, const Instruction& self, Lanes lanes, const std::byte* start,
             const Row& offsets) {
  for (std::size_t part = 0; part < self.outputs; ++part) {
    auto* values = warp.output(self, part).data();
    const auto* data = start + part * sizeof(T);
    const auto load = [&](int lane) { values[lane] = read_element<T>(data + offsets[lane]); };
    if (lanes != all_lanes) {
      for_each(lanes, load);
    } else {
      for (int lane = 0; lane < warp_size; ++lane) load(lane);
    }
  }
}

template <class T>
void load_wide(Warp& warp, const Instruction& self, Lanes lanes) {
  constexpr int half = WideAccess::half_warp;
  const WideAccess access(warp, self, lanes);
  const std::size_t count = self.outputs;
  if (lanes == all_lanes) {
    if (access.first_step() == 0 && access.has_step(0)) {
      const std::array halves{access.data_of(0), access.data_of(half)};
      for (std::size_t part = 0; part < count; ++part) {
        auto* values = warp.output(self, part).data();
        const auto low = read_element<T>(halves[0] + part * sizeof(T));
        const auto high = read_element<T>(halves[1] + part * sizeof(T));
        for (int lane = 0; lane < warp_size; ++lane) values[lane] = lane < half ? low : high;
      }
      return;
    }
    if (count == 1 && access.first_step() == sizeof(T) && access.has_step(sizeof(T))) {
      std::array<T, half> low;
      std::array<T, half> high;
      std::memcpy(&low, access.data_of(0), sizeof low);
      std::memcpy(&high, access.data_of(half), sizeof high);
      auto* values = warp.output(self, 0).data();
      for (int i = 0; i < half; ++i) values[i] = to_bits(low[i]);
      for (int i = 0; i < half; ++i) values[half + i] = to_bits(high[i]);
      return;
    }
  }
  Row offsets;
  if (!access.find_offsets(lanes, offsets)) return self.inner(warp, self, lanes);
  load_at<T>(warp, self, lanes, access.data(), offsets);
}

/// For checked code. It takes defined bytes of shared memory that no write can race with so far.
template <class T>
void load_quiet_shared(Warp& warp, const Instruction& self, Lanes lanes) {
  auto& checks = *warp.block().checks();
  if (!checks.races.is_shared_quiet()) return self.inner(warp, self, lanes);
  const WideAccess access(warp, self, lanes);
  const auto start = warp.block().shared_offset_of(access.data());
  Row offsets;
  if (!start || !access.find_offsets(lanes, offsets)) return self.inner(warp, self, lanes);
  const auto* defined = checks.shared_definedness.defined_bits() + *start;
  U64 missing = 0;
  for (std::size_t part = 0; part < self.outputs; ++part)
    for_each(lanes, [&](int lane) {
      missing |= read_element<T>(defined + offsets[lane] + part * sizeof(T)) ^ to_bits(T(~0ULL));
    });
  if (missing != 0) return self.inner(warp, self, lanes);
  checks.races.put_off_read(warp, self.access, lanes, checks.shared_shadow, *start, offsets);
  load_at<T>(warp, self, lanes, access.data(), offsets);
}

template <class T>
void store_wide(Warp& warp, const Instruction& self, Lanes lanes) {
  constexpr int half = WideAccess::half_warp;
  const WideAccess access(warp, self, lanes);
  const std::size_t count = self.inputs - 1;
  if (lanes == all_lanes && count == 1 && access.first_step() == sizeof(T) &&
      access.has_step(sizeof(T))) {
    const auto& values = warp.input(self, 1);
    for (const int first : {0, half}) {
      std::array<T, half> narrow;
      for (int i = 0; i < half; ++i) narrow[i] = static_cast<T>(values[first + i]);
      std::memcpy(access.data_of(first), &narrow, sizeof narrow);
    }
    return;
  }
  Row offsets;
  if (!access.find_offsets(lanes, offsets)) return self.inner(warp, self, lanes);
  for (std::size_t part = 0; part < count; ++part) {
    const auto& values = warp.input(self, part + 1);
    auto* data = access.data() + part * sizeof(T);
    for_each(lanes, [&](int lane) { std::memcpy(data + offsets[lane], &values[lane], sizeof(T)); });
  }
}

}  // namespace cukiln::detail::emulator
