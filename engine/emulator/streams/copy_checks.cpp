#include "emulator/streams/copy_checks.hpp"

#include "device/bad_access.hpp"
#include "diagnostics/text.hpp"
#include "emulator/schedule/grid.hpp"
#include "platform/digest.hpp"

namespace cukiln::detail::emulator {
namespace {

using Unordered = std::vector<const QueuedWork*>;

std::string digest_at(const Region& region, const AddressRange& range) {
  return digest_of({reinterpret_cast<const char*>(region.at(range.start)), range.bytes});
}

Diagnostic race_of_copy(const HostCopy& copy, bool writes, std::uint64_t address,
                        const QueuedWork& other) {
  const auto region = find_region(address);
  return {.code = code::data_race,
          .message =
              fmt::format("{} {} offset {} of a buffer ({}), and races with {} in another stream",
                          copy.name, writes ? "writes" : "reads", address - region->base,
                          counted(region->size, "byte"), other.name),
          .fix = fix_for_streams};
}

std::optional<Diagnostic> find_launch(const HostCopy& copy, bool writes,
                                      const Unordered& launches) {
  const auto& range = writes ? copy.written : copy.read;
  const auto region = range.bytes > 0 ? find_region(range.start) : nullptr;
  if (!region) return std::nullopt;
  const auto& shadow = region->shadow;
  const auto start = region->offset_of(range.start);
  for (const auto role : {Shadow::write, Shadow::read, Shadow::earlier_read}) {
    for (auto layers = writes || role == Shadow::write ? shadow.layers(role) : 0; layers != 0;
         layers &= layers - 1) {
      const int layer = std::countr_zero(layers);
      for (auto i = start >> layer; i <= (start + range.bytes - 1) >> layer; ++i) {
        auto stamp = shadow.find(layer, role)[i];
        if (stamp.ticket == 0) continue;
        const auto launch = std::find_if(launches.begin(), launches.end(), [&](const auto* work) {
          return work->tickets.era == shadow.era() && work->tickets.holds(stamp.ticket);
        });
        if (launch == launches.end()) continue;
        const auto offset = std::max(i << layer, start);
        if (layer >= Shadow::of_rows)
          stamp.thread += (offset >> (layer - Shadow::of_rows)) % warp_size;
        auto race = race_of_copy(copy, writes, range.start + offset - start, **launch);
        race.notes = {note_on_launch(**launch, stamp, role == Shadow::write ? "write" : "read")};
        const auto* program = (*launch)->program;
        return program != nullptr ? program->blame({stamp.site}, std::move(race)) : race;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::string note_on_launch(const QueuedWork& launch, const Stamp& stamp, std::string_view noun) {
  const auto place = launch.program != nullptr
                         ? "at " + to_string(launch.program->place({stamp.site})) + ", "
                         : "";
  return fmt::format("that {} is {}by {} of {}", noun, place,
                     detail::name_thread(position_in(launch.grid, stamp.block),
                                         position_in(launch.block, stamp.thread)),
                     launch.name);
}

std::optional<Diagnostic> check_copy(Machine& machine, const HostCopy& copy, CUstream_st* stream) {
  // A copy that comes later in the same order may change a host buffer.
  for (auto& work : machine.streams.unsettled()) {
    if (!copy.written.overlaps(work.host.range)) continue;
    auto change = check_host_side(work);
    work.host = {};
    if (change) return change;
  }
  auto others = machine.streams.unordered_with(stream);
  for (const auto* other : others) {
    for (const auto& [own, theirs] : {std::pair{&copy.written, &other->written},
                                      {&copy.written, &other->read},
                                      {&copy.read, &other->written}}) {
      if (own->overlaps(*theirs))
        return race_of_copy(copy, own == &copy.written, std::max(own->start, theirs->start),
                            *other);
    }
  }
  std::erase_if(others, [](const QueuedWork* work) { return !work->is_launch(); });
  if (others.empty()) return std::nullopt;
  auto race = find_launch(copy, false, others);
  return race ? race : find_launch(copy, true, others);
}

void queue_copy(Machine& machine, const HostCopy& copy, CUstream_st* stream) {
  QueuedWork work{.name = copy.name, .read = copy.read, .written = copy.written};
  if (copy.on_host.bytes > 0) {
    const auto region = find_region(copy.on_host.start);
    work.host = {region, copy.on_host, digest_at(*region, copy.on_host), machine.launches};
  }
  machine.streams.add(stream, std::move(work));
}

std::optional<Diagnostic> check_host_side(const QueuedWork& copy) {
  const auto region = copy.host.region.lock();
  const auto& range = copy.host.range;
  // A kernel that came later may have changed it.
  if (!region || region->last_launch > copy.host.launches ||
      digest_at(*region, range) == copy.host.digest)
    return std::nullopt;
  return Diagnostic{
      .code = code::data_race,
      .message = fmt::format("the host changed a host buffer while {} was queued", copy.name),
      .notes = {fmt::format("the copy has {} from offset {} of that buffer ({})",
                            counted(range.bytes, "byte"), range.start - region->base,
                            counted(region->size, "byte"))},
      .fix = "wait for the stream or for an event of it, before the host writes there"};
}

}  // namespace cukiln::detail::emulator
