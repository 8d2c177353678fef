#include "device/checked/faults.hpp"

#include <algorithm>

#include "device/checked/own_memory.hpp"

namespace cukiln::detail {

FaultRecords::FaultRecords(Device& device, KnownRanges& ranges, CUstream_st* stream)
    : device_(device), ranges_(ranges), stream_(stream) {
  device.outside_capture([this] {
    memory_ = allocate_own(device_, count * sizeof(ptx::FaultRecord));
    device_.zero(memory_.memory.get(), count * sizeof(ptx::FaultRecord), stream_);
    device_.synchronize(stream_);
  });
}

std::shared_ptr<LaunchHistory> FaultRecords::open_history(std::shared_ptr<const ImageData> image,
                                                          Signature signature) {
  const std::lock_guard lock(mutex_);
  if (++ledgers_opened_ % 256 == 0)
    std::erase_if(histories_, [](const auto& entry) { return entry.second.expired(); });
  auto history =
      std::make_shared<LaunchHistory>(ledgers_opened_, std::move(image), std::move(signature));
  histories_[ledgers_opened_] = history;
  return history;
}

std::size_t FaultRecords::choose(CUstream_st* stream, bool is_captured) {
  const std::lock_guard lock(mutex_);
  has_graphs_ = has_graphs_ || is_captured;
  if (is_captured || is_default_stream(stream)) return 0;
  return by_stream_.try_emplace(stream, 1 + by_stream_.size() % (count - 1)).first->second;
}

std::uint64_t FaultRecords::address_of(std::size_t record) const {
  return reinterpret_cast<std::uintptr_t>(memory_.memory.get()) + record * sizeof(ptx::FaultRecord);
}

void FaultRecords::note_launch(std::size_t record, const std::shared_ptr<LaunchHistory>& history) {
  const std::lock_guard lock(mutex_);
  ++slots_[record].launches;
  slots_[record].histories.insert(history);
}

FaultRecords::Counts FaultRecords::covered_by(std::optional<CUstream_st*> stream) {
  const std::lock_guard lock(mutex_);
  Counts counts{};
  if (!stream) {
    for (std::size_t i = 0; i < count; ++i) counts[i] = slots_[i].launches;
  } else if (const auto own = by_stream_.find(*stream);
             own != by_stream_.end() && by_stream_.size() < count) {  // Else streams share it.
    counts[own->second] = slots_[own->second].launches;
  }
  return counts;
}

std::vector<ptx::FaultRecord> FaultRecords::read(std::size_t records) {
  std::vector<ptx::FaultRecord> copies(records);
  device_.outside_capture([&] {
    device_.copy(copies.data(), memory_.memory.get(), records * sizeof(ptx::FaultRecord),
                 CopyDirection::to_host, stream_);
    device_.synchronize(stream_);
  });
  return copies;
}

void FaultRecords::report(CUstream_st* stream, const Counts& covered) {
  std::vector<std::size_t> suspects;
  {
    const std::lock_guard lock(mutex_);
    const auto own = by_stream_.find(stream);
    for (std::size_t i = 0; i < count; ++i) {
      const bool matters =
          i == 0 || is_default_stream(stream) || (own != by_stream_.end() && own->second == i);
      if (matters && (slots_[i].launches > slots_[i].known_clean || (i == 0 && has_graphs_)))
        suspects.push_back(i);
    }
  }
  if (suspects.empty()) return;
  const std::lock_guard alone(report_mutex_);
  const auto records = read(suspects.back() + 1);
  if (std::any_of(suspects.begin(), suspects.end(), [&](auto i) { return records[i].taken != 0; }))
    fail_with(suspects);

  const std::lock_guard lock(mutex_);
  for (const auto i : suspects) {
    auto& slot = slots_[i];
    slot.known_clean = std::max(slot.known_clean, covered[i]);
    if (slot.known_clean == slot.launches) slot.histories.clear();
  }
}

void FaultRecords::fail_with(const std::vector<std::size_t>& records) {
  device_.synchronize();  // A kernel may still be writing its record, or be waiting to see it.
  const auto copies = read(records.back() + 1);
  std::vector<Diagnostic> diagnostics;
  for (const auto i : records) {
    if (copies[i].taken == 0) continue;
    device_.zero(static_cast<ptx::FaultRecord*>(memory_.memory.get()) + i, sizeof(ptx::FaultRecord),
                 stream_);
    std::unique_lock lock(mutex_);
    const auto history = histories_[LaunchHistory::number_in(copies[i].context.launch)].lock();
    lock.unlock();
    diagnostics.push_back(
        history ? history->explain(copies[i], *ranges_.list())
                : Diagnostic{.code = code::kernel_fault,
                             .message = "a checked kernel faulted, and has been unloaded since",
                             .fix = "keep the kernel until its graph has been waited for"});
  }
  device_.synchronize(stream_);
  throw Error(std::move(diagnostics));
}

}  // namespace cukiln::detail
