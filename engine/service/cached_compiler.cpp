#include "service/cached_compiler.hpp"

#include <utility>

#include "compile/build/build.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/duration.hpp"
#include "platform/host_call.hpp"
#include "service/build_id.hpp"
#include "service/cache/misses.hpp"
#include "service/codec.hpp"
#include "toolkit/choice.hpp"

namespace cukiln::detail {
namespace {

ToolSettings find_tools(const std::string& toolkit_dir, Version driver) {
  ToolSettings settings{search_places(toolkit_dir), driver};
  settings.ranked = rank_toolkits(settings.places, driver.major);
  return settings;
}

/// The toolkit's files are among a result's dependencies. The key has no more of the settings than
/// which toolkit they choose, so that a cache serves other users and machines.
std::string key_of(const BuildRequest& given, const FoundToolkit& toolkit, Version driver) {
  const auto& [architecture, named, emulated, facts] = given.destination;
  const BuildRequest request{given.source, given.options, {architecture, named, emulated}};
  const bool driver_refuses = !request.destination.named && toolkit.release.major > driver.major;
  return digest_of(fmt::format("{} {} {} {}", build_id(), digest_of(encode(request)),
                               driver_refuses, toolkit.nvrtc));
}

/// Whether to go on waiting for another's compile of the same key, which may be waiting for us.
bool keeps_waiting(const CompileControl& control) {
  control.throw_if_stopped();
  return HostCall::stalled() == 0;
}

Diagnostic missing_worker(const NoWorker& failure) {
  return {.severity = Severity::warning,
          .code = code::missing_worker,
          .message =
              "compiling in this process, one source at a time and with no limit on time or "
              "memory, as there is no worker",
          .notes = {failure.cause},
          .fix =
              "install cukiln-worker beside the library, or ask for this with "
              "WorkerOptions::count = 0 or CUKILN_WORKERS=0"};
}

}  // namespace

CachedCompiler::CachedCompiler(const CompilerOptions& options, Version driver, Log log,
                               WorkerProgram program)
    : options_(options),
      log_(std::move(log)),
      settings_(find_tools(options.toolkit_dir, driver)),
      settings_digest_(digest_of(encode(settings_))),
      toolkit_(settings_.ranked.empty() ? FoundToolkit{} : settings_.ranked.front()),
      memory_(options.cache.memory_bytes),
      disk_(CachePlaces::of(options.cache)),
      pool_(options.workers, std::move(program),
            options.cache.enabled == true && options.cache.headers == true
                ? std::optional(disk_.places())
                : std::nullopt),
      own_tools_(settings_) {}

CachedCompiler::Outcome CachedCompiler::get(const BuildRequest& request,
                                            const CompileControl& control) {
  // The files of a dump are written by the compile.
  const bool uses_cache =
      *options_.cache.enabled && control.uses_cache && request.options.dump_dir.empty();
  const Lookup lookup{request, key_of(request, toolkit_, settings_.driver), uses_cache, control};
  if (auto result = find_in_memory(lookup)) return {std::move(result), CacheUse::hit};
  return share_or_fetch(lookup);
}

bool CachedCompiler::is_on_disk(const BuildRequest& request) const {
  return disk_.find(key_of(request, toolkit_, settings_.driver), request, settings_digest_)
             .result != nullptr;
}

CachedCompiler::Outcome CachedCompiler::share_or_fetch(const Lookup& lookup) {
  const auto& find_header = lookup.request.options.find_header;
  std::promise<SharedResult> promise;
  std::unique_lock lock(mutex_);
  while (!in_flight_.try_emplace(lookup.key).second) {
    const auto flight = in_flight_.at(lookup.key);
    lock.unlock();
    while (flight.wait_for(wait_step) != std::future_status::ready) {
      if (!keeps_waiting(lookup.control)) return fetch(lookup);
    }
    // The other request may have seen other headers. If it failed, it may not have told which.
    const auto& result = flight.get();
    if (result && (result->image || !find_header) && result->serves(lookup.request)) {
      ++memory_hits_;
      return {result, lookup.uses_cache ? CacheUse::hit : CacheUse::off};
    }
    if (result && !result->dependencies.obstacle().empty()) return fetch(lookup);
    lock.lock();
  }
  in_flight_[lookup.key] = promise.get_future();
  lock.unlock();

  const auto land = [&](SharedResult result) {
    lock.lock();
    in_flight_.erase(lookup.key);
    promise.set_value(std::move(result));
  };
  try {
    auto outcome = fetch(lookup);
    land(outcome.result);
    return outcome;
  } catch (...) {
    land(nullptr);
    throw;
  }
}

CachedCompiler::Outcome CachedCompiler::fetch(const Lookup& lookup) {
  // A compile may have ended since the first look.
  if (auto result = find_in_memory(lookup)) return {std::move(result), CacheUse::hit};
  FileLock claimed;
  if (lookup.uses_cache) {
    if (auto result = find_on_disk(lookup)) return {std::move(result), CacheUse::hit};
    claimed = claim(lookup);
    if (auto result = find_on_disk(lookup)) return {std::move(result), CacheUse::hit};
    // The holder has failed or died. Should this fail too, the others must not fail in turn.
    if (claimed.waited()) claimed = {};
  }
  auto outcome = compile(lookup);
  if (lookup.uses_cache) {
    outcome.cache = CacheUse::miss;
    if (outcome.result->image) store(lookup, outcome.result);
  }
  return outcome;
}

FileLock CachedCompiler::claim(const Lookup& lookup) {
  if (!disk_.places().can_store()) return {};
  const auto timeout = options_.workers.timeout_seconds;
  const auto has_time =
      FileLock::for_at_most(duration_of(timeout > 0 ? timeout : WorkerOptions{}.timeout_seconds));
  int named = 0;
  return disk_.claim(lookup.key, [&](int holder) {
    if (holder != 0 && std::exchange(named, holder) != holder) {
      log_.write(LogLevel::info,
                 fmt::format("waiting for process {}, which is compiling {} into {}", holder,
                             lookup.request.source.name(), disk_.places().own));
    }
    return keeps_waiting(lookup.control) && has_time(holder);
  });
}

SharedResult CachedCompiler::find_in_memory(const Lookup& lookup) {
  if (!lookup.uses_cache) return nullptr;
  auto result = memory_.find(lookup.key, lookup.request);
  if (result) ++memory_hits_;
  return result;
}

SharedResult CachedCompiler::find_on_disk(const Lookup& lookup) {
  auto [result, bytes] = disk_.find(lookup.key, lookup.request, settings_digest_);
  if (!result) return nullptr;
  ++disk_hits_;
  if (!lookup.control.is_edit) memory_.store(lookup.key, result, bytes);
  return result;
}

CachedCompiler::Outcome CachedCompiler::compile(const Lookup& lookup) {
  ++misses_;
  std::optional<BuildResult> result;
  std::optional<Diagnostic> warning;
  try {
    if (options_.workers.count != 0U)
      result = pool_.compile(settings_, lookup.request, encode(lookup.request), lookup.control);
  } catch (const NoWorker& failure) {
    if (!warned_of_worker_.exchange(true)) warning = missing_worker(failure);
  }
  if (!result) {
    lookup.control.throw_if_stopped();
    NvrtcRunner nvrtc(false);
    result = build(lookup.request, own_tools_, nvrtc);
  }
  result->summary = summary_of(lookup.request, toolkit_.nvrtc, settings_digest_);
  for (const auto& remark : std::exchange(result->remarks, {})) log_.write(LogLevel::info, remark);
  return {std::make_shared<const BuildResult>(std::move(*result)), CacheUse::off, warning};
}

void CachedCompiler::store(const Lookup& lookup, const SharedResult& result) {
  if (const auto& obstacle = result->dependencies.obstacle(); !obstacle.empty()) {
    return log_.write(LogLevel::info,
                      fmt::format("{} is not cached: {}", lookup.request.source.name(), obstacle));
  }
  const auto encoded = encode(*result);
  if (!lookup.control.is_edit) memory_.store(lookup.key, result, encoded.size());
  if (!disk_.places().can_store()) return;
  const auto problem = disk_.store(lookup.key, encoded);
  if (!problem.empty() && !warned_of_disk_.exchange(true))
    log_.write(LogLevel::warning,
               fmt::format("cannot cache in {}: {}", disk_.places().own, problem));
}

}  // namespace cukiln::detail
