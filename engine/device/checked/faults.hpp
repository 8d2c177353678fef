#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "device/checked/launch_history.hpp"

namespace cukiln::detail {

/// The records in device memory that checked kernels leave their faults in. Each stream has its
/// own, as a fault cuts short the loops of every kernel that shares its record.
class FaultRecords {
 public:
  static constexpr std::size_t count = 64;
  /// For each record, how many launches had been queued at some moment.
  using Counts = std::array<std::uint64_t, count>;

  /// `stream` waits for no other.
  FaultRecords(Device& device, KnownRanges& ranges, CUstream_st* stream);

  std::shared_ptr<LaunchHistory> open_history(std::shared_ptr<const ImageData> image,
                                              Signature signature);

  /// The record for a launch. A graph may run in any stream, so it gets the default stream's.
  std::size_t choose(CUstream_st* stream, bool is_captured);
  const OwnedMemory& memory() const { return memory_; }
  std::uint64_t address_of(std::size_t record) const;
  void note_launch(std::size_t record, const std::shared_ptr<LaunchHistory>& history);

  /// Before a wait for a stream, or for all: the launches that it is sure to cover.
  Counts covered_by(std::optional<CUstream_st*> stream);
  /// After it. Throws the faults of `stream` and the default stream, or for a default stream, all.
  void report(CUstream_st* stream, const Counts& covered);

 private:
  struct Slot {
    std::uint64_t launches = 0;
    std::uint64_t known_clean = 0;
    std::set<std::shared_ptr<LaunchHistory>>
        histories{};  // Their modules may go before the report.
  };

  std::vector<ptx::FaultRecord> read(std::size_t records);
  [[noreturn]] void fail_with(const std::vector<std::size_t>& records);

  Device& device_;
  KnownRanges& ranges_;
  CUstream_st* stream_;
  OwnedMemory memory_;
  std::mutex report_mutex_;
  std::mutex mutex_;
  std::array<Slot, count> slots_;
  std::map<CUstream_st*, std::size_t> by_stream_;
  bool has_graphs_ = false;
  std::uint32_t ledgers_opened_ = 0;
  std::map<std::uint32_t, std::weak_ptr<LaunchHistory>> histories_;
};

}  // namespace cukiln::detail
