#include "device/checked/pointers.hpp"

#include <algorithm>
#include <cstring>

#include "device/arguments.hpp"
#include "platform/host_memory.hpp"

namespace cukiln::detail {
namespace {

bool is_address(const ArgumentData& argument) {
  using enum ArgumentData::Role;
  return argument.role == pointer || argument.role == buffer || argument.role == handle;
}

std::uint64_t word_of(const ArgumentData& argument, std::uint32_t offset) {
  if (argument.data == nullptr) return argument.bits;
  std::uint64_t word = 0;
  std::memcpy(&word, static_cast<const char*>(argument.data) + offset, sizeof word);
  return word;
}

class PointerFinder {
 public:
  PointerFinder(Device& device, KnownRanges& ranges, const Signature& signature,
                std::span<const ArgumentData> arguments)
      : device_(device), ranges_(ranges), known_(ranges.list()), arguments_(arguments) {
    for (std::uint32_t i = 0; i < arguments.size(); ++i) {
      const auto pointer = arguments[i].bits;
      if (!is_address(arguments[i]) || pointer == 0) continue;
      if (!note({i}, pointer, true) && arguments[i].role != ArgumentData::Role::handle)
        refuse_if_on_host(signature, i);
    }
  }

  ptx::Bounds bounds_of(ptx::PointerWord word) {
    const auto& argument = arguments_[word.parameter];
    const auto pointer = word_of(argument, word.offset);
    if (pointer == 0) return {.low = ptx::null_low};
    if (!is_address(argument)) note(word, pointer, false);
    const auto noted = std::find_if(result_.known.begin(), result_.known.end(),
                                    [word](const auto& other) { return other.word == word; });
    if (noted == result_.known.end()) return {};
    const auto& range = noted->range;
    if (std::count(freed_.begin(), freed_.end(), word) > 0) return {range.high, range.high};
    if (pointer != range.low || pointer != range.from ||
        argument.role == ArgumentData::Role::buffer)
      return {range.low, range.high};
    // A raw pointer to the start of one object may as well be the end of the one before it.
    auto before = object_at(pointer - 1, range.kind != MemoryRange::Kind::registered);
    return {before && before->high == pointer ? before->low : range.low, range.high};
  }

  LaunchPointers result() && { return std::move(result_); }

 private:
  std::optional<MemoryRange> object_at(std::uint64_t pointer, bool asks_driver) const {
    if (const auto* range = find_range(*known_, pointer)) return *range;
    const auto allocation = asks_driver ? device_.allocation_at(pointer) : std::nullopt;
    if (allocation && allocation->bytes > 0)
      return MemoryRange::bare(MemoryRange::Kind::foreign, allocation->start, allocation->bytes);
    for (const auto& range : result_.live) {
      if (pointer >= range.low && pointer < range.high) return range;
    }
    return std::nullopt;
  }

  /// False if the device knows nothing of the pointer.
  bool note(ptx::PointerWord word, std::uint64_t pointer, bool asks_driver) {
    auto range = object_at(pointer, asks_driver);
    if (!range && device_.allocation_at(pointer)) return true;
    if (!range) range = object_at(pointer - 1, asks_driver);
    if (range) {
      result_.live.push_back(*range);
    } else if (range = ranges_.find_freed(pointer); range && !is_host_memory(pointer)) {
      freed_.push_back(word);
    } else {
      return false;
    }
    result_.known.push_back({word, std::move(*range)});
    return true;
  }

  void refuse_if_on_host(const Signature& signature, std::size_t index) const {
    if (device_.reaches_host_memory() || !is_host_memory(arguments_[index].bits)) return;
    fail(code::invalid_argument,
         fmt::format("{} is a host pointer, which the device cannot reach",
                     name_argument(signature, index)),
         "copy the data over with Engine::upload, or keep it in a buffer from "
         "Engine::allocate_host");
  }

  Device& device_;
  KnownRanges& ranges_;
  const std::shared_ptr<const RangeList> known_;
  const std::span<const ArgumentData> arguments_;
  std::vector<ptx::PointerWord> freed_;
  LaunchPointers result_;
};

}  // namespace

LaunchPointers find_pointers(Device& device, KnownRanges& ranges, const Signature& signature,
                             std::span<const ArgumentData> arguments,
                             const std::vector<ptx::PointerWord>& words) {
  PointerFinder finder(device, ranges, signature, arguments);
  std::vector<ptx::Bounds> bounds(words.size());
  std::transform(words.begin(), words.end(), bounds.begin(),
                 [&finder](ptx::PointerWord word) { return finder.bounds_of(word); });
  auto result = std::move(finder).result();
  result.bounds = std::move(bounds);
  return result;
}

}  // namespace cukiln::detail
