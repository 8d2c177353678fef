#include "cukiln/engine.hpp"

#include <random>

#include "core/engine_parts.hpp"
#include "core/open_device.hpp"
#include "device/stream.hpp"
#include "diagnostics/text.hpp"
#include "graph/state.hpp"
#include "platform/duration.hpp"
#include "platform/files.hpp"
#include "reload/reloader.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

detail::MemoryKind buffer_kind_for(const EngineOptions& options) {
  const bool is_pooled = options.memory_pool
                             ? *options.memory_pool
                             : detail::environment_flag("CUKILN_MEMORY_POOL").value_or(true);
  return is_pooled ? detail::MemoryKind::pooled : detail::MemoryKind::device;
}

std::uint64_t seed_for(const EngineOptions& options) {
  const auto text = detail::environment("CUKILN_SEED");
  if (options.seed != 0 || text.empty()) return options.seed;
  if (text == "random") return std::uint64_t{std::random_device()()} + 1;
  if (const auto seed = detail::parse_unsigned(text)) return *seed;
  detail::fail(detail::code::invalid_option,
               fmt::format("CUKILN_SEED is '{}', which is no seed", text),
               "give a whole number, or 'random'");
}

void raise_limits(detail::Device& device, const DeviceLimits& limits) {
  constexpr std::size_t largest_stack = std::size_t{512} << 10;
  const auto require = [](const char* name, std::size_t bytes, std::size_t most) {
    if (bytes <= most) return;
    detail::fail(detail::code::invalid_option,
                 fmt::format("{} is {}, but the device allows {}", name, bytes, most),
                 "ask for no more than that");
  };
  require("stack_bytes", limits.stack_bytes, largest_stack);
  require("heap_bytes", limits.heap_bytes, device.info().memory_bytes);
  require("printf_bytes", limits.printf_bytes, device.info().memory_bytes);
  if (limits.stack_bytes + limits.heap_bytes + limits.printf_bytes > 0) device.raise_limits(limits);
}

detail::EngineParts parts_for(const EngineOptions& options) {
  const auto device = detail::open_device(options.device, detail::Log(options.log));
  return {device, detail::compile_service_for(*device, options)};
}

}  // namespace

Engine::Engine(const EngineOptions& options) : Engine(parts_for(options), options) {}

Engine::Engine(const detail::EngineParts& parts, const EngineOptions& options)
    : compile_service_(parts.compile_service),
      device_(parts.device),
      fill_stream_(device_->create_stream(false)),
      launch_timeout_seconds_(options.launch_timeout_seconds),
      seed_(seed_for(options)),
      buffer_kind_(buffer_kind_for(options)) {
  detail::require_seconds(launch_timeout_seconds_, "launch_timeout_seconds");
  raise_limits(*device_, options.limits);
  reloader_ = std::make_shared<detail::Reloader>(options.reload, compile_service_);
  compile_service_->log().write(
      LogLevel::info, fmt::format("using device {}: {} ({})", device().index, device().name,
                                  device().architecture));
}

const DeviceInfo& Engine::device() const noexcept {
  return device_->info();
}

CUctx_st* Engine::context() const noexcept {
  return device_->context();
}

Image Engine::compile(const Source& source, const Options& options) const {
  return compile_service_->compile({source, options, destination_of(*device_)});
}

Future<Image> Engine::compile_async(const Source& source, const Options& options) const {
  return compile_service_->compile_async({source, options, destination_of(*device_)});
}

std::vector<Image> Engine::compile_all(const std::vector<Job>& jobs) const {
  return compile_service_->compile_all(jobs, destination_of(*device_));
}

CacheCounts Engine::cache_counts() const {
  return compile_service_->counts();
}

Module Engine::load(const Image& image) const {
  Module module;
  module.state_ =
      reloader_->load(device_, detail::shared_data_of(image), detail::recipe_of(image),
                      {.time_limit = detail::duration_of(launch_timeout_seconds_), .seed = seed_});
  compile_service_->log().write(LogLevel::debug, "loaded " + detail::data_of(image).name);
  return module;
}

Module Engine::module(const Source& source, const Options& options) const {
  return load(compile(source, options));
}

Kernel Engine::kernel(const Source& source, std::string_view name, const Options& options) const {
  auto with_name = options;
  with_name.kernels.emplace_back(name);
  return module(source, with_name).kernel(name);
}

std::size_t Engine::apply_reloads() const {
  return reloader_->apply();
}

Watch Engine::watch(const Source& source, const Options& options,
                    std::function<void(const Reload&)> callback) const {
  Watch watch;
  watch.state_ = reloader_->watch(
      {{source, options, destination_of(*device_)}, nullptr, detail::current_directory()},
      std::move(callback));
  return watch;
}

Graph Engine::graph() const {
  Graph graph;
  graph.state_ = std::make_shared<detail::GraphState>(device_);
  return graph;
}

Stream Engine::stream() const {
  return make_stream(device_->create_stream(true));  // So that a plain copy waits for it.
}

Stream Engine::stream(CUstream_st* handle) const {
  if (handle != nullptr) device_->require_own(handle);
  return make_stream({std::shared_ptr<void>(), handle});
}

Stream Engine::make_stream(std::shared_ptr<CUstream_st> handle) const {
  Stream stream;
  stream.ref_.handle_ = handle.get();
  stream.ref_.owner_ = device_->tag();
  stream.state_ =
      std::make_shared<detail::StreamState>(detail::StreamState{device_, std::move(handle)});
  return stream;
}

bool Engine::is_capturing(StreamRef stream) const {
  return device_->is_capturing(device_->handle_of(stream));
}

WorkTracker Engine::track_work() const {
  WorkTracker tracker;
  tracker.state_ =
      std::make_shared<detail::TrackerState>(detail::TrackerState{device_, device_->create_uses()});
  return tracker;
}

void Engine::synchronize() const {
  device_->synchronize();
}

}  // namespace cukiln::inline CUKILN_RELEASE
