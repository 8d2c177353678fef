#include "service/cached_compiler.hpp"

#include <utility>

#include "compile/build/build.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/duration.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

/// The files of the toolkit that a result came from are among its dependencies. What the key needs
/// is which toolkit would be chosen now.
std::string identity_of(const ToolSettings& settings) {
  return digest_of(std::string(build_id()) + encode(settings) +
                   join(find_nvrtc(settings.places, settings.driver.major, true)));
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

Supply::Supply(const CompilerOptions& options, Version driver)
    : options_(options),
      log_(options.log),
      settings_{search_places(options.toolkit_dir), driver},
      identity_(identity_of(settings_)),
      memory_(options.cache.memory_bytes),
      disk_(options.cache),
      pool_(options.workers),
      own_tools_(settings_) {}

Supply::Delivery Supply::get(const BuildRequest& request, const std::atomic<bool>* stop) {
  // The files of a dump are written by the compile.
  const bool uses_cache = *options_.cache.enabled && request.options.dump_dir.empty();
  auto portable = request;
  portable.destination.facts.clear();
  const Ticket ticket{request, digest_of(identity_ + digest_of(encode(portable))), uses_cache,
                      stop};
  if (auto result = find_in_memory(ticket)) return {std::move(result), CacheUse::hit};
  return share_or_fetch(ticket);
}

Supply::Delivery Supply::share_or_fetch(const Ticket& ticket) {
  const auto& find_header = ticket.request.options.find_header;
  std::promise<SharedResult> promise;
  std::unique_lock lock(mutex_);
  while (!in_flight_.try_emplace(ticket.key).second) {
    const auto flight = in_flight_.at(ticket.key);
    lock.unlock();
    // The other request may have seen other headers. If it failed, it may not have told which.
    const auto& result = flight.get();
    if (result && (result->image || !find_header) && result->serves(ticket.request)) {
      ++memory_hits_;
      return {result, ticket.uses_cache ? CacheUse::hit : CacheUse::off};
    }
    if (result && !result->dependencies.obstacle().empty()) return fetch(ticket);
    lock.lock();
  }
  in_flight_[ticket.key] = promise.get_future();
  lock.unlock();

  const auto land = [&](SharedResult result) {
    lock.lock();
    in_flight_.erase(ticket.key);
    promise.set_value(std::move(result));
  };
  try {
    auto delivery = fetch(ticket);
    land(delivery.result);
    return delivery;
  } catch (...) {
    land(nullptr);
    throw;
  }
}

Supply::Delivery Supply::fetch(const Ticket& ticket) {
  // A compile may have ended since the first look.
  if (auto result = find_in_memory(ticket)) return {std::move(result), CacheUse::hit};
  ByteLock claim;
  if (ticket.uses_cache && options_.cache.disk_bytes > 0 && !disk_.path().empty()) {
    if (auto result = find_on_disk(ticket)) return {std::move(result), CacheUse::hit};
    const auto timeout = options_.workers.timeout_seconds;
    claim = disk_.claim(ticket.key,
                        duration_of(timeout > 0 ? timeout : WorkerOptions{}.timeout_seconds));
    if (auto result = find_on_disk(ticket)) return {std::move(result), CacheUse::hit};
    // The holder has failed or died. Should this fail too, the others must not fail in turn.
    if (claim.waited()) claim = {};
  }
  auto delivery = compile(ticket);
  if (ticket.uses_cache) {
    delivery.cache = CacheUse::miss;
    if (delivery.result->image) store(ticket, delivery.result);
  }
  return delivery;
}

SharedResult Supply::find_in_memory(const Ticket& ticket) {
  if (!ticket.uses_cache) return nullptr;
  auto result = memory_.find(ticket.key, ticket.request);
  if (result) ++memory_hits_;
  return result;
}

SharedResult Supply::find_on_disk(const Ticket& ticket) {
  auto [result, bytes] = disk_.find(ticket.key, ticket.request);
  if (!result) return nullptr;
  ++disk_hits_;
  if (ticket.stop == nullptr) memory_.store(ticket.key, result, bytes);
  return result;
}

Supply::Delivery Supply::compile(const Ticket& ticket) {
  ++misses_;
  std::optional<BuildResult> result;
  std::optional<Diagnostic> warning;
  try {
    if (options_.workers.count != 0U)
      result = pool_.compile(settings_, ticket.request, encode(ticket.request), ticket.stop);
  } catch (const NoWorker& failure) {
    if (!warned_of_worker_.exchange(true)) warning = missing_worker(failure);
  }
  if (!result) {
    Precompiler nvrtc(false);
    result = build(ticket.request, own_tools_, nvrtc);
  }
  for (const auto& remark : std::exchange(result->remarks, {})) log_.write(LogLevel::info, remark);
  return {std::make_shared<const BuildResult>(std::move(*result)), CacheUse::off, warning};
}

void Supply::store(const Ticket& ticket, const SharedResult& result) {
  if (const auto& obstacle = result->dependencies.obstacle(); !obstacle.empty()) {
    return log_.write(LogLevel::info,
                      fmt::format("{} is not cached: {}", ticket.request.source.name(), obstacle));
  }
  const auto encoded = encode(*result);
  if (ticket.stop == nullptr) memory_.store(ticket.key, result, encoded.size());
  if (options_.cache.disk_bytes == 0 || disk_.path().empty()) return;
  const auto problem = disk_.store(ticket.key, encoded);
  if (!problem.empty() && !warned_of_disk_.exchange(true))
    log_.write(LogLevel::warning, fmt::format("cannot cache in {}: {}", disk_.path(), problem));
}

}  // namespace cukiln::detail
