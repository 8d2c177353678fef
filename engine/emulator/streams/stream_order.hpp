#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "device/device.hpp"
#include "emulator/memory/regions.hpp"
#include "emulator/memory/tickets.hpp"

namespace cukiln::detail::emulator {

class Program;

struct AddressRange {
  std::uint64_t start = 0;
  std::uint64_t bytes = 0;

  bool overlaps(const AddressRange& other) const {
    return bytes > 0 && other.bytes > 0 && start < other.start + other.bytes &&
           other.start < start + bytes;
  }
};

/// A checked launch or a copy. It has run, but on a GPU it might not have yet.
struct QueuedWork {
  std::string name{};  ///< "a launch of 'k'", "a copy to the device".

  // A launch.
  TicketRange tickets{};
  const Program* program = nullptr;  ///< Null once that is unloaded.
  Extent grid{};
  Extent block{};

  // A copy.
  AddressRange read{};
  AddressRange written{};
  /// Its side in a host buffer, and what that held afterwards.
  struct HostSide {
    std::weak_ptr<Region> region{};
    AddressRange range{};
    std::string digest{};
    std::uint64_t launches = 0;
  } host{};

  std::uint64_t stream = 0;
  std::uint64_t number = 0;

  bool is_launch() const { return tickets.first != 0; }
};

/// The order that streams, events and the host's waits give to work, as CUDA defines it.
class StreamOrder {
 public:
  /// For each stream, the number of the latest work in it that has ended.
  using Clock = std::map<std::uint64_t, std::uint64_t>;

  void add_stream(CUstream_st* stream, bool is_blocking);
  void remove_stream(CUstream_st* stream) { streams_.erase(stream); }
  bool has_stream(CUstream_st* stream) const {
    return is_default_stream(stream) || streams_.contains(stream);
  }

  /// What new work in the stream would not wait for, from the earliest on.
  std::vector<const QueuedWork*> unordered_with(CUstream_st* stream);
  void add(CUstream_st* stream, QueuedWork work);
  /// For an event, or for the host.
  Clock record(CUstream_st* stream);
  void wait(CUstream_st* stream, const Clock& event);
  /// The host has waited for this, or for everything. Returns the work that it now knows has ended.
  std::vector<QueuedWork> settle(const Clock* clock);

  /// What the host has not waited for.
  std::deque<QueuedWork>& unsettled() { return unsettled_; }

 private:
  struct Queue {
    std::uint64_t number = 0;
    bool is_blocking = false;
    Clock clock{};
  };

  /// Has it wait for what it waits for unasked.
  Queue& advance(CUstream_st* stream);
  void join(Clock& into, const Clock& other) const;

  Queue default_;
  Clock of_blocking_;  // Of all those streams, also of destroyed ones.
  std::map<CUstream_st*, Queue> streams_;
  std::deque<QueuedWork> unsettled_;
  std::uint64_t numbers_ = 0;
};

}  // namespace cukiln::detail::emulator
