#include "service/cached_compiler.hpp"

#include <utility>

#include "compile/build/build.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/duration.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"
#include "toolkit/choice.hpp"

namespace cukiln::detail {
namespace {

/// The files of the toolkit that a result came from are among its dependencies. What the key needs
/// is which toolkit would be chosen now.
std::string identity_of(const ToolSettings& settings) {
  const auto toolkits = rank_toolkits(settings.places, settings.driver.major);
  return digest_of(std::string(build_id()) + encode(settings) +
                   (toolkits.empty() ? "" : toolkits.front().nvrtc));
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

CachedCompiler::CachedCompiler(const CompilerOptions& options, Version driver)
    : options_(options),
      log_(options.log),
      settings_{search_places(options.toolkit_dir), driver},
      identity_(identity_of(settings_)),
      memory_(options.cache.memory_bytes),
      disk_(options.cache),
      pool_(options.workers),
      own_tools_(settings_) {}

CachedCompiler::Outcome CachedCompiler::get(const BuildRequest& request, CompileControl control) {
  // The files of a dump are written by the compile.
  const bool uses_cache = *options_.cache.enabled && request.options.dump_dir.empty();
  auto portable = request;
  portable.destination.facts.clear();
  const Lookup lookup{request, digest_of(identity_ + digest_of(encode(portable))), uses_cache,
                      control};
  if (auto result = find_in_memory(lookup)) return {std::move(result), CacheUse::hit};
  return share_or_fetch(lookup);
}

CachedCompiler::Outcome CachedCompiler::share_or_fetch(const Lookup& lookup) {
  const auto& find_header = lookup.request.options.find_header;
  std::promise<SharedResult> promise;
  std::unique_lock lock(mutex_);
  while (!in_flight_.try_emplace(lookup.key).second) {
    const auto flight = in_flight_.at(lookup.key);
    lock.unlock();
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
  ByteLock claim;
  if (lookup.uses_cache && options_.cache.disk_bytes > 0 && !disk_.path().empty()) {
    if (auto result = find_on_disk(lookup)) return {std::move(result), CacheUse::hit};
    const auto timeout = options_.workers.timeout_seconds;
    claim = disk_.claim(lookup.key,
                        duration_of(timeout > 0 ? timeout : WorkerOptions{}.timeout_seconds));
    if (auto result = find_on_disk(lookup)) return {std::move(result), CacheUse::hit};
    // The holder has failed or died. Should this fail too, the others must not fail in turn.
    if (claim.waited()) claim = {};
  }
  auto outcome = compile(lookup);
  if (lookup.uses_cache) {
    outcome.cache = CacheUse::miss;
    if (outcome.result->image) store(lookup, outcome.result);
  }
  return outcome;
}

SharedResult CachedCompiler::find_in_memory(const Lookup& lookup) {
  if (!lookup.uses_cache) return nullptr;
  auto result = memory_.find(lookup.key, lookup.request);
  if (result) ++memory_hits_;
  return result;
}

SharedResult CachedCompiler::find_on_disk(const Lookup& lookup) {
  auto [result, bytes] = disk_.find(lookup.key, lookup.request);
  if (!result) return nullptr;
  ++disk_hits_;
  if (lookup.control.keeps_in_memory) memory_.store(lookup.key, result, bytes);
  return result;
}

CachedCompiler::Outcome CachedCompiler::compile(const Lookup& lookup) {
  ++misses_;
  std::optional<BuildResult> result;
  std::optional<Diagnostic> warning;
  try {
    if (options_.workers.count != 0U)
      result =
          pool_.compile(settings_, lookup.request, encode(lookup.request), lookup.control.stop);
  } catch (const NoWorker& failure) {
    if (!warned_of_worker_.exchange(true)) warning = missing_worker(failure);
  }
  if (!result) {
    NvrtcRunner nvrtc(false);
    result = build(lookup.request, own_tools_, nvrtc);
  }
  for (const auto& remark : std::exchange(result->remarks, {})) log_.write(LogLevel::info, remark);
  return {std::make_shared<const BuildResult>(std::move(*result)), CacheUse::off, warning};
}

void CachedCompiler::store(const Lookup& lookup, const SharedResult& result) {
  if (const auto& obstacle = result->dependencies.obstacle(); !obstacle.empty()) {
    return log_.write(LogLevel::info,
                      fmt::format("{} is not cached: {}", lookup.request.source.name(), obstacle));
  }
  const auto encoded = encode(*result);
  if (lookup.control.keeps_in_memory) memory_.store(lookup.key, result, encoded.size());
  if (options_.cache.disk_bytes == 0 || disk_.path().empty()) return;
  const auto problem = disk_.store(lookup.key, encoded);
  if (!problem.empty() && !warned_of_disk_.exchange(true))
    log_.write(LogLevel::warning, fmt::format("cannot cache in {}: {}", disk_.path(), problem));
}

}  // namespace cukiln::detail
