// The half of an Engine that makes buffers, textures and tensor maps.
#include <cstdint>
#include <numeric>

#include "cukiln/engine.hpp"
#include "device/copies.hpp"
#include "device/tensor_map.hpp"
#include "device/texture.hpp"
#include "diagnostics/report.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

std::size_t bytes_for(std::size_t count, std::size_t element_size) {
  if (count <= PTRDIFF_MAX / element_size) return count * element_size;
  detail::fail(
      detail::code::invalid_argument,
      fmt::format("{} elements of {} bytes are more than can be addressed", count, element_size),
      "check the count: a negative one turns into a huge size_t");
}

}  // namespace

std::shared_ptr<void> Engine::allocate(std::size_t count, std::size_t element_size,
                                       detail::MemoryKind kind, detail::Memory& made) const {
  const auto bytes = bytes_for(count, element_size);
  made = {device_, device_->tag()};
  if (bytes == 0) return nullptr;
  auto [memory, uses] = device_->allocate(bytes, kind);
  made.address = memory.get();
  made.bytes = bytes;
  made.uses = std::move(uses);
  return device_->own_buffers().add(made.address, bytes, std::move(memory), true);
}

// Queued work may still be writing to host memory that the device reaches.
CUstream_st* Engine::stream_to_fill_from(const void* host) const {
  const bool may_be_written =
      host != nullptr && (device_->reaches_host_memory() ||
                          device_->allocation_at(reinterpret_cast<std::uintptr_t>(host)));
  return may_be_written ? nullptr : fill_stream_.get();
}

void Engine::fill_new(const detail::Memory& memory, const void* host) const {
  if (memory.bytes == 0) return;
  auto* stream = stream_to_fill_from(host);
  device_->outside_capture([&] {
    host != nullptr ? device_->copy(memory.address, host, memory.bytes,
                                    detail::CopyDirection::to_device, stream)
                    : device_->zero(memory.address, memory.bytes, stream);
    device_->synchronize(stream);
  });
}

std::size_t Engine::pitch_for(std::size_t width, std::size_t height, std::size_t element_size) {
  constexpr std::size_t row_alignment = 512;
  const auto step = row_alignment / std::gcd(row_alignment, element_size);
  const auto pitch = (bytes_for(width, element_size) / element_size + step - 1) / step * step;
  if (pitch > 0) bytes_for(height, bytes_for(pitch, element_size));
  return pitch;
}

void Engine::release_memory() const {
  device_->synchronize();
  device_->release_memory();
}

void Engine::reserve_l2(std::size_t bytes) const {
  const auto limit = device_->attribute_limits().persisting_l2_bytes;
  if (bytes > limit) {
    detail::fail(detail::code::invalid_argument,
                 fmt::format("cannot set {} bytes of L2 aside: the device allows {}", bytes, limit),
                 "ask for no more than that");
  }
  if (limit > 0) device_->reserve_l2(bytes);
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

std::optional<int> Engine::device_holding(const void* address) const {
  return device_->device_holding(reinterpret_cast<std::uintptr_t>(address));
}

std::shared_ptr<void> Engine::register_range(const detail::Memory& memory) const {
  if (memory.bytes == 0) return nullptr;
  return device_->own_buffers().add(memory.address, memory.bytes,
                                    device_->register_range(memory.address, memory.bytes), false);
}

Texture Engine::make_texture(const detail::Texels& texels, const TextureOptions& options,
                             bool in_place, const detail::Rows* rows) const {
  if (texels.device != nullptr)
    device_->require_own(device_of(texels.device->owner), "the source of the texels");
  auto layout = plan_texture(texels, options, in_place, rows);
  if (in_place) layout.in_place = texels.device->exposed_address();
  Texture texture;
  texture.state_ = std::make_shared<detail::TextureState>(
      detail::TextureState{device_, layout, device_->create_texture(layout)});
  texture.owner_ = device_->tag();
  texture.uses_ = texture.state_->texture->uses();
  if (in_place) {
    auto& kept = texture.state_->kept;
    device_->own_buffers().add_owners_of(reinterpret_cast<std::uintptr_t>(layout.in_place), kept);
    kept.push_back(texels.device->device);  // That of a variable keeps its module.
    return texture;
  }
  const StreamRef stream = texels.device != nullptr ? nullptr : stream_to_fill_from(texels.address);
  device_->outside_capture([&] {
    texture.copy(texels, Texture::Way::in, &stream);
    device_->synchronize(stream.handle());
  });
  return texture;
}

TensorMap Engine::make_tensor_map(const detail::Memory& memory, const detail::HostType& element,
                                  const TensorMapOptions& options) const {
  if (!memory.device) detail::fail_empty("the tensor's buffer");
  device_->require_own(device_of(memory.owner), "the tensor's buffer");
  auto state = std::make_shared<detail::TensorMapState>();
  state->memory = memory;
  state->element = &element;
  if (memory.owner.moves) {
    state->memory.address = memory.exposed_address();
    state->memory.owner = device_->tag();
  }
  device_->encode(plan_tensor_map(device(), state->memory.address, memory.bytes, element, options),
                  state->bytes);
  device_->own_buffers().add_owners_of(reinterpret_cast<std::uintptr_t>(state->memory.address),
                                       state->kept);
  TensorMap map;
  map.state_ = std::move(state);
  return map;
}

}  // namespace cukiln::inline CUKILN_RELEASE
