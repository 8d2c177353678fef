// The C API's textures and tensor maps.
#include "capi/objects.hpp"

namespace cukiln::capi {
namespace {

template <class Enum>
Enum enumerator_from(int value, Enum last, const char* field) {
  if (value >= 0 && value <= static_cast<int>(last)) return static_cast<Enum>(value);
  refuse_call(std::string("cukiln_texture_options.") + field + " is " + std::to_string(value),
              "use a constant such as CUKILN_FILTER_LINEAR or CUKILN_ADDRESS_WRAP");
}

TextureOptions texture_options_from(const cukiln_texture_options* pointer) {
  const auto given = read_sized(pointer, "cukiln_texture_options",
                                offsetof(cukiln_texture_options, writable) + sizeof(int));
  return {.width = given.width,
          .height = given.height,
          .channels = given.channels != 0 ? given.channels : 1,
          .filter = enumerator_from(given.filter, Filter::linear, "filter"),
          .address = enumerator_from(given.address, AddressMode::mirror, "address"),
          .border = std::to_array(given.border),
          .normalized_coordinates = given.normalized_coordinates != 0,
          .normalized_values = given.normalized_values != 0,
          .depth = given.depth,
          .layers = given.layers,
          .levels = given.levels != 0 ? given.levels : 1,
          .level_filter = enumerator_from(given.level_filter, Filter::linear, "level_filter"),
          .writable = given.writable != 0};
}

TensorMapOptions map_options_from(const cukiln_tensor_map_options* pointer) {
  const auto given = read_sized(required(pointer, "options"), "cukiln_tensor_map_options",
                                offsetof(cukiln_tensor_map_options, read_only) + sizeof(int));
  if (given.rank < 1 || given.rank > 5)
    refuse_call("a tensor map's rank is " + std::to_string(given.rank), "give 1 to 5 dimensions");
  TensorMapOptions options{.swizzle = static_cast<Swizzle>(given.swizzle_bytes),
                           .interleave = static_cast<Interleave>(given.interleave_bytes),
                           .l2_promotion_bytes = given.l2_promotion_bytes,
                           .nan_fill = given.nan_fill != 0,
                           .tf32 = given.tf32 != 0,
                           .read_only = given.read_only != 0};
  const auto read = [](const std::int64_t* list, std::size_t count, Extents& extents) {
    if (list != nullptr) extents.values.assign(list, list + count);
  };
  read(required(given.sizes, "sizes"), given.rank, options.sizes);
  read(given.strides, given.rank - 1, options.strides);
  read(required(given.box, "box"), given.rank, options.box);
  read(given.steps, given.rank, options.steps);
  return options;
}

/// Calls `use` with a buffer as a view of the texture's elements.
template <class Use>
void with_texels(const cukiln_texture* texture, const cukiln_buffer* buffer, const Use& use) {
  require_same_element(required(texture, "texture")->element, required(buffer, "buffer")->element);
  with_element(texture->element, [&]<class T>(T) { use(buffer->bytes.as<T>()); });
}

}  // namespace
}  // namespace cukiln::capi

namespace capi = cukiln::capi;

cukiln_error* cukiln_texture_create(const cukiln_engine* engine, cukiln_element element,
                                    const void* host, size_t count,
                                    const cukiln_texture_options* options,
                                    cukiln_texture** texture) {
  return capi::deliver(texture, [&] {
    const auto& owner = capi::required(engine, "engine")->engine;
    const auto given = capi::texture_options_from(options);
    return new cukiln_texture{
        capi::with_element(
            element,
            [&]<class T>(T) {
              return owner.texture(
                  std::span(static_cast<const T*>(capi::required(host, "host")), count), given);
            }),
        element};
  });
}

cukiln_error* cukiln_texture_create_in_place(const cukiln_engine* engine,
                                             const cukiln_buffer* buffer, size_t pitch,
                                             const cukiln_texture_options* options,
                                             cukiln_texture** texture) {
  return capi::deliver(texture, [&] {
    const auto& owner = capi::required(engine, "engine")->engine;
    const auto given = capi::texture_options_from(options);
    const auto element = capi::required(buffer, "buffer")->element;
    return new cukiln_texture{
        capi::with_element(element,
                           [&]<class T>(T) {
                             const auto view = buffer->bytes.as<T>();
                             if (pitch == 0) return owner.fetch_texture(view, given);
                             return owner.pitched_texture(
                                 cukiln::PitchedView<T>(view, given.width * given.channels,
                                                        given.height, pitch),
                                 given);
                           }),
        element};
  });
}

cukiln_error* cukiln_texture_upload(const cukiln_texture* texture, const void* host, size_t count) {
  return capi::guarded([&] {
    capi::with_element(capi::required(texture, "texture")->element, [&]<class T>(T) {
      texture->texture.upload(
          std::span(static_cast<const T*>(capi::required(host, "host")), count));
    });
  });
}

cukiln_error* cukiln_texture_download(const cukiln_texture* texture, void* host, size_t count) {
  return capi::guarded([&] {
    capi::with_element(capi::required(texture, "texture")->element, [&]<class T>(T) {
      std::span texels(static_cast<T*>(capi::required(host, "host")), count);
      texture->texture.download(texels);
    });
  });
}

cukiln_error* cukiln_texture_copy_from_async(const cukiln_texture* texture,
                                             const cukiln_buffer* from, void* queue) {
  return capi::guarded([&] {
    capi::with_texels(texture, from, [&](const auto& view) {
      texture->texture.copy_from_async(view, capi::stream_from(queue));
    });
  });
}

cukiln_error* cukiln_texture_copy_to_async(const cukiln_texture* texture, const cukiln_buffer* to,
                                           void* queue) {
  return capi::guarded([&] {
    capi::with_texels(texture, to, [&](const auto& view) {
      texture->texture.copy_to_async(view, capi::stream_from(queue));
    });
  });
}

uint64_t cukiln_texture_handle(const cukiln_texture* texture) {
  return texture != nullptr ? texture->texture.handle() : 0;
}

void cukiln_texture_free(cukiln_texture* texture) {
  delete texture;
}

cukiln_error* cukiln_tensor_map_create(const cukiln_engine* engine, const cukiln_buffer* buffer,
                                       const cukiln_tensor_map_options* options,
                                       cukiln_tensor_map** map) {
  return capi::deliver(map, [&] {
    const auto& owner = capi::required(engine, "engine")->engine;
    const auto given = capi::map_options_from(options);
    return new cukiln_tensor_map{capi::with_element(
        capi::required(buffer, "buffer")->element,
        [&]<class T>(T) { return owner.tensor_map(buffer->bytes.as<T>(), given); })};
  });
}

cukiln_error* cukiln_tensor_map_bytes(const cukiln_tensor_map* map, void* bytes) {
  return capi::guarded([&] {
    const auto own = capi::required(map, "map")->map.as();
    std::memcpy(capi::required(bytes, "bytes"), own.data(), own.size());
  });
}

void cukiln_tensor_map_free(cukiln_tensor_map* map) {
  delete map;
}
