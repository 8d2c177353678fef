#include "service/workers/shared_headers.hpp"

#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "platform/digest.hpp"
#include "platform/file_lock.hpp"
#include "platform/resources.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"
#include "service/workers/addresses.hpp"
#include "service/workers/worker.hpp"

namespace cukiln::detail {
namespace {

constexpr std::uint64_t least_free_bytes = std::uint64_t{1} << 30;

/// A source with structs needs two at once.
bool take_place_of_maker(const Descriptor& locks) {
  const auto count = std::clamp<std::int64_t>(usable_cores() / 4, 2, most_makers);
  for (auto number = first_maker_lock; number < first_maker_lock + count; ++number) {
    if (try_lock(locks, number)) return true;
  }
  return false;
}

/// Nobody waits for this process, so it yields to others, and ends by itself.
void go_to_background(std::int64_t milliseconds_of_compile) {
  prctl(PR_SET_NAME, "cukiln-headers");
  setpriority(PRIO_PROCESS, 0, std::min(getpriority(PRIO_PROCESS, 0) + 5, 19));
  std::signal(SIGALRM, SIG_DFL);
  const auto seconds = milliseconds_of_compile > 0 ? 4 * milliseconds_of_compile / 1000 + 1 : 1200;
  alarm(std::min<std::int64_t>(seconds, 1200));
}

}  // namespace

std::optional<std::string> SharedHeaders::key_on_disk(const Toolkit& toolkit,
                                                      const std::string& key) const {
  const auto* function = reinterpret_cast<const void*>(toolkit.nvrtc().nvrtcCompileProgram);
  if (!order_.headers || !is_at_fixed_address(function, reserved_)) return std::nullopt;
  return digest_of(
      fmt::format("{} {} {} {} {}", build_id(), key, reserved_, function, toolkit.nvrtc_path()));
}

std::optional<PrecompiledHeader> SharedHeaders::find(const Toolkit& toolkit, const std::string& key,
                                                     const NvrtcInput& input) {
  const auto name = key_on_disk(toolkit, key);
  return name && order_.headers ? files_.find(*order_.headers, *name, input, announce_)
                                : std::nullopt;
}

bool SharedHeaders::make_later(const HeaderPlan& plan) {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  const auto name = key_on_disk(*plan.toolkit, plan.key);
  if (!name || !order_.headers || !order_.headers->can_store()) return false;
  const auto& places = *order_.headers;
  const PrivateDirectory directory(places.own, PrivateDirectory::Use::create);
  const auto locks = directory.open(lock_file);
  if (!try_lock(locks, lock_number_of(*name))) return holder_of(locks, lock_number_of(*name)) != 0;
  if (find(*plan.toolkit, plan.key, plan.input)) return true;  // It was made during this compile.
  if (directory.free_bytes() < least_free_bytes || file_size_limit() < least_free_bytes ||
      usable_resources(1).memory_bytes < least_free_bytes || !take_place_of_maker(locks))
    return false;
  if (const int maker = fork(); maker != 0) return maker > 0;  // It has the locks from now on.

  go_to_background(order_.milliseconds);
  try {
    auto header = plan.preamble().precompile(*plan.toolkit);
    if (header.file) test(plan, header);
    if (header.record.dependencies.hold({})) HeaderFiles::store(places, directory, *name, header);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

void SharedHeaders::test(const HeaderPlan& plan, PrecompiledHeader& header) const {
  const auto path = fmt::format("/proc/{}/fd/{}", process_id(), header.file->number());
  std::string digest;
  try {
    digest =
        Worker(WorkerProgram("/proc/self/exe"), {})
            .try_input(order_, encode(HeaderTrial{plan.preamble().replaced_by(header.record, path),
                                                  header.record.log}));
  } catch (const NoWorker&) {
  } catch (const WorkerFailure&) {
  }
  if (digest == plan.output_digest) return;
  header.file = nullptr;
  header.record.is_refused = !digest.empty();
}

}  // namespace cukiln::detail
