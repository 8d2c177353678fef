#pragma once

#include <cstring>
#include <mutex>

#include "emulator/memory/regions.hpp"
#include "emulator/schedule/warp.hpp"

namespace cukiln::detail::emulator {

/// The object that an address is in.
struct Referent {
  std::byte* data = nullptr;
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  std::uint64_t lane_stride = 0;       ///< For a frame, of which each lane has its own part.
  Shadow* shadow = nullptr;            ///< Null where threads cannot race.
  std::uint64_t shadow_offset = 0;     ///< Also in its definedness.
  Definedness* definedness = nullptr;  ///< Null without checks, and for what is read-only.
  Region* region = nullptr;            ///< If it is global.
  Block* block = nullptr;              ///< If it is shared.
  std::uint32_t bay = 0;               ///< Unless it is global.
};

/// Takes one instruction's addresses to host memory, and faults where they are wrong.
class Accessor {
 public:
  /// `position` is where these bytes lie among all that the instruction moves for a lane.
  Accessor(Warp& warp, Access access, std::size_t position = 0);

  /// Calls `perform(lane, pointer)` for each lane, at `addresses[lane] + offset`.
  template <class Perform>
  [[gnu::always_inline]] void each(Lanes lanes, const Row& addresses, std::uint64_t offset,
                                   const Perform& perform) {
    if (is_watched_) {
      return each_watched(lanes, addresses, offset, &perform,
                          [](const void* callable, int lane, std::byte* data) {
                            (*static_cast<const Perform*>(callable))(lane, data);
                          });
    }
    for_each(lanes, [&](int lane) { perform(lane, locate(lane, addresses[lane] + offset)); });
  }

  /// The same for one lane's address.
  template <class Perform>
  [[gnu::always_inline]] void one(int lane, std::uint64_t address, const Perform& perform) {
    static constexpr Row zeros{};
    each(only(lane), zeros, address, [&perform](int, std::byte* data) { perform(data); });
  }

  /// Only checks bounds and alignment.
  [[gnu::always_inline]] std::byte* locate(int lane, std::uint64_t address) {
    address &= address_mask_;
    if (address - target_.base >= starts_ || (address & (access_.bytes - 1)) != 0) [[unlikely]]
      retarget(lane, address);
    return target_.data + lane * target_.lane_stride + (address - target_.base);
  }
  /// The same for what a system call reads, which must be defined.
  const std::byte* locate_defined(int lane, std::uint64_t address);
  std::uint32_t bytes() const { return access_.bytes; }
  /// What the last access was in.
  const Referent& target() const { return target_; }
  /// Lets later plain accesses to that object skip the accessor, if they may.
  void open_target();

 private:
  using Callback = void (*)(const void* callable, int lane, std::byte* data);

  /// Under a lock, and with the check for races.
  void each_watched(Lanes lanes, const Row& addresses, std::uint64_t offset, const void* callable,
                    Callback perform);
  /// Whether the lanes take one aligned row of global memory in order, with a plain access.
  bool is_row(const Row& addresses, std::uint64_t offset);
  bool take_row(const Row& addresses, std::uint64_t offset, const void* callable, Callback perform);
  void check_against_copies(Lanes lanes, const Row& addresses, std::uint64_t offset);
  void retarget(int lane, std::uint64_t address);

  Warp& warp_;
  Access access_;
  bool is_watched_;
  std::uint8_t position_;
  std::uint64_t address_mask_;
  Referent target_;
  std::uint64_t starts_ = 0;  // How many addresses in the target an access can start at.
};

/// The variable, frame or parameter list that an address of a window is in or near. Its data is
/// null if the thread has none there.
Referent target_in_window(Warp& warp, Access access, std::uint64_t address);
/// The .param variables of the running frame.
Referent parameters_of(Warp& warp);
/// Makes accesses to one piece of global memory atomic among the host's threads.
std::mutex& lock_for(const std::byte* data);

/// A string in device memory, up to its NUL or to `most` bytes.
std::string read_string(Warp& warp, int lane, std::uint64_t address, std::size_t most = SIZE_MAX);

}  // namespace cukiln::detail::emulator
