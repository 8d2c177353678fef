#include "emulator/definedness/definedness.hpp"

#include "emulator/definedness/causes.hpp"

namespace cukiln::detail::emulator {

bool Definedness::is_all_defined(const std::uint8_t* masks, std::size_t bytes) const {
  std::uint8_t differences = 0;
  for (std::size_t i = 0; i < bytes; ++i) differences |= masks[i] ^ defined_;
  return differences == 0;
}

std::uint8_t* Definedness::make_masks() {
  if (auto* masks = masks_.load(std::memory_order_acquire)) return masks;
  const std::lock_guard lock(mutex_);
  if (!mask_pages_) {
    auto* masks = reinterpret_cast<std::uint8_t*>(mask_pages_.emplace(bytes_).data());
    for (const auto& [start, end] : filled_) std::memset(masks + start, defined_, end - start);
    filled_.clear();
    masks_ = masks;
  }
  return masks_;
}

Definedness::Origin* Definedness::make_origins() {
  if (auto* origins = origins_.load(std::memory_order_acquire)) return origins;
  const std::lock_guard lock(mutex_);
  if (!origin_pages_)
    origins_ =
        reinterpret_cast<Origin*>(origin_pages_.emplace((bytes_ / 4 + 1) * sizeof(Origin)).data());
  return origins_;
}

void Definedness::open() {
  if (defined_ != 0) make_masks();
}

Taint Definedness::at(std::uint64_t offset) const {
  const auto* masks = masks_.load(std::memory_order_acquire);
  if (masks == nullptr || masks[offset] == defined_) return {};
  const auto bits = static_cast<std::uint8_t>(masks[offset] ^ defined_);
  const auto* origins = origins_.load(std::memory_order_acquire);
  if (origins == nullptr || (origins[offset / 4].bytes >> offset % 4 & 1) == 0) return {bits};
  const auto& origin = origins[offset / 4];
  return {bits, origin.cause, origin.offset, origin.is_computed};
}

void Definedness::set(std::uint64_t offset, const Taint& byte) {
  if (byte.bits == 0) return define(offset, 1);
  make_masks()[offset] = byte.bits ^ defined_;
  if (byte.cause == nullptr && origins_.load(std::memory_order_acquire) == nullptr) return;
  auto& origin = make_origins()[offset / 4];
  if (byte.cause == nullptr) {
    origin.bytes &= ~(1U << offset % 4);
    return;
  }
  const bool is_alike = origin.cause == byte.cause && origin.is_computed == byte.is_computed;
  origin = {byte.cause, byte.offset, (is_alike ? origin.bytes : 0U) | 1U << offset % 4,
            byte.is_computed};
}

void Definedness::keep(const Cause& cause) {
  const std::lock_guard lock(mutex_);
  causes_.insert(cause.shared_from_this());
}

void Definedness::start_over(std::uint64_t bytes) {
  std::memset(make_masks(), 0, bytes);
  origins_ = nullptr;
  origin_pages_.reset();
}

void Definedness::define_all() {
  const std::lock_guard lock(mutex_);
  defined_ = 0;
  masks_ = nullptr;
  origins_ = nullptr;
  mask_pages_.reset();
  origin_pages_.reset();
  filled_.clear();
  causes_.clear();
}

void Definedness::fill(std::uint64_t offset, std::uint64_t bytes) {
  if (bytes == bytes_) return define_all();
  if (mask_pages_ || defined_ == 0) return define(offset, bytes);
  auto end = offset + bytes;
  auto next = filled_.upper_bound(offset);
  if (next != filled_.begin() && std::prev(next)->second >= offset) offset = (--next)->first;
  for (; next != filled_.end() && next->first <= end; next = filled_.erase(next))
    end = std::max(end, next->second);
  end - offset == bytes_ ? define_all() : void(filled_.emplace(offset, end));
}

void Definedness::copy(std::uint64_t offset, Definedness& source, std::uint64_t from,
                       std::uint64_t bytes) {
  // Without masks, no checked kernel has been at either side, and perhaps none ever will.
  if (!source.mask_pages_ && (source.defined_ == 0 || !mask_pages_)) {
    if (source.defined_ == 0) return fill(offset, bytes);
    auto first = source.filled_.upper_bound(from);
    if (first != source.filled_.begin()) --first;
    for (const auto& [start, end] : std::vector<std::pair<std::uint64_t, std::uint64_t>>(
             first, source.filled_.lower_bound(from + bytes))) {
      const auto low = std::max(start, from);
      if (end > low) fill(offset + low - from, std::min(end, from + bytes) - low);
    }
    return;
  }
  source.open();
  if (source.is_defined(from, bytes)) return fill(offset, bytes);
  open();
  causes_.insert(source.causes_.begin(), source.causes_.end());
  for (std::uint64_t i = 0; i < bytes; ++i) set(offset + i, source.at(from + i));
}

std::optional<std::uint64_t> Definedness::find_computed(std::uint64_t offset,
                                                        std::uint64_t bytes) const {
  if (!origin_pages_ || is_defined(offset, bytes)) return std::nullopt;
  for (auto i = offset; i < offset + bytes; ++i) {
    if (at(i).is_computed) return i;
  }
  return std::nullopt;
}

}  // namespace cukiln::detail::emulator
