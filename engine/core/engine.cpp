#include "cukiln/engine.hpp"

#include <cstdint>

#include "core/engine_parts.hpp"
#include "core/open_device.hpp"
#include "device/moving_memory.hpp"
#include "device/stream.hpp"
#include "device/texture.hpp"
#include "platform/duration.hpp"
#include "platform/files.hpp"
#include "reload/reloader.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

std::size_t bytes_for(std::size_t count, std::size_t element_size) {
  if (count <= PTRDIFF_MAX / element_size) return count * element_size;
  detail::fail(
      detail::code::invalid_argument,
      fmt::format("{} elements of {} bytes are more than can be addressed", count, element_size),
      "check the count: a negative one turns into a huge size_t");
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
      launch_timeout_seconds_(options.launch_timeout_seconds) {
  detail::require_seconds(launch_timeout_seconds_, "launch_timeout_seconds");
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
  module.state_ = reloader_->load(device_, detail::shared_data_of(image), detail::recipe_of(image),
                                  {detail::duration_of(launch_timeout_seconds_)});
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

std::shared_ptr<void> Engine::allocate(std::size_t count, std::size_t element_size,
                                       bool on_host) const {
  if (count == 0) return nullptr;
  const auto bytes = bytes_for(count, element_size);
  const auto memory = device_->allocate(bytes, on_host);
  return device_->own_buffers().add(memory.get(), bytes, memory);
}

detail::Memory Engine::memory(const void* address, std::size_t count,
                              std::size_t element_size) const {
  if (address == nullptr && count > 0) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("a view of {} elements starts at a null pointer", count),
                 "check that the allocation succeeded");
  }
  return {device_, device_->tag(), const_cast<void*>(address), bytes_for(count, element_size)};
}

std::shared_ptr<void> Engine::register_range(const detail::Memory& memory) const {
  if (memory.bytes == 0) return nullptr;
  return device_->own_buffers().add(memory.address, memory.bytes,
                                    device_->register_range(memory.address, memory.bytes));
}

Texture Engine::make_texture(const detail::Texels& texels, const TextureOptions& options,
                             bool in_place) const {
  if (texels.device != nullptr)
    device_->require_own(device_of(texels.device->owner), "the source of the texels");
  auto layout = plan_texture(texels, options, in_place);
  if (in_place && texels.device->owner.moves) layout.in_place = texels.device->exposed_address();
  Texture texture;
  texture.state_ = std::make_shared<detail::TextureState>(
      detail::TextureState{device_, layout, device_->create_texture(layout)});
  texture.owner_ = device_->tag();
  if (!in_place) texture.write(texels, nullptr);
  return texture;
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

void Engine::synchronize() const {
  device_->synchronize();
}

}  // namespace cukiln::inline CUKILN_RELEASE
