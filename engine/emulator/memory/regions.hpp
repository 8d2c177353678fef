#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "emulator/definedness/definedness.hpp"
#include "emulator/memory/shadow.hpp"

/// Global memory. All the emulated devices of a process share one address space, so that each can
/// tell another's memory when it meets it.
namespace cukiln::detail::emulator {

struct Machine;

/// Uninitialized memory holds this, so that no program comes to rely on zeros.
inline constexpr int uninitialized_byte = 0xCD;

struct Allocation {
  enum class Kind { buffer, host_buffer, variable, heap, texture };

  const Machine* owner = nullptr;
  Kind kind = Kind::buffer;
  std::uint64_t size = 0;
  std::string name{};  ///< Of a variable.
  std::uint64_t base = 0;
  bool is_managed = false;  ///< Of a host buffer.
  std::uint32_t skew = 0;   ///< Of its base and its storage, from a round address.

  bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return bytes <= size && address - base <= size - bytes;
  }
};

struct Region : Allocation {
  explicit Region(Allocation allocation)
      : Allocation(std::move(allocation)),
        storage(skew + size),
        shadow(skew + size),
        definedness(skew + size, kind == Kind::variable || kind == Kind::host_buffer) {}

  /// In its storage and its shadows.
  std::uint64_t offset_of(std::uint64_t address) const { return skew + (address - base); }
  std::byte* at(std::uint64_t address) const { return storage.data() + offset_of(address); }
  std::byte* data() const { return at(base); }

  Pages storage;
  Shadow shadow;
  Definedness definedness;                    ///< The host's writes to a host buffer are not seen.
  std::shared_ptr<const Cause> allocated_at;  ///< For a checked kernel's malloc.
  std::atomic<std::uint64_t> last_launch = 0;
  std::atomic<bool> live = true;
};

/// Keeps a region allocated. Whoever has found the region may hold its storage for longer.
class OwnedRegion {
 public:
  /// Throws `out-of-memory`.
  explicit OwnedRegion(Allocation allocation);
  ~OwnedRegion();
  OwnedRegion(const OwnedRegion&) = delete;
  OwnedRegion& operator=(const OwnedRegion&) = delete;

  Region* operator->() const { return region_.get(); }
  Region& operator*() const { return *region_; }

 private:
  std::shared_ptr<Region> region_;
};

/// The live region that an address is in or near; null if there is none.
std::shared_ptr<Region> find_region(std::uint64_t address);
/// The same among the regions that were freed last.
std::optional<Allocation> find_freed(std::uint64_t address);
/// Whether the address is in a zone that was ever given out.
bool was_allocated(std::uint64_t address);

}  // namespace cukiln::detail::emulator
