// Texture, Surface and TensorMap.
#include "operands.hpp"
#include "options.hpp"
#include "texels.hpp"

namespace cukiln::python {
namespace {

/// Queues `copy(view, stream)` for the array as texels.
template <class Copy>
void copy_texels(const Held<Engine>& engine, nb::handle array, bool is_written,
                 const std::optional<StreamRef>& stream, const Copy& copy) {
  const std::string callee = "a texture";
  Operands operands(engine, callee);
  const auto texels = operands.add_array(array, std::nullopt, is_written, "the array of texels");
  operands.run(stream, [&](StreamRef queue) {
    with_texel_type(operands.array(texels).type,
                    [&]<class T>(T) { copy(operands.memory(texels).template as<T>(), queue); });
  });
}

TextureObject make_texture(const EngineObject& self, const ArrayLike& array,
                           const nb::kwargs& given) {
  const auto options = texture_options_from(given, array);
  const Held texture{std::optional<Texture>()};
  copy_texels(self.engine, array, false, StreamRef(), [&](const auto& view, StreamRef) {
    texture->emplace(self.engine->texture(view, options));
  });
  return {self.engine, Held(std::move(texture->value()))};
}

TensorMapObject make_tensor_map(const EngineObject& self, const ArrayLike& array,
                                const nb::kwargs& given) {
  TensorMapOptions options;
  int swizzle = 0;
  int interleave = 0;
  Keywords(given, "a tensor map")
      .read("sizes", options.sizes.values)
      .read("strides", options.strides.values)
      .read("box", options.box.values)
      .read("steps", options.steps.values)
      .read("swizzle", swizzle)
      .read("interleave", interleave)
      .read("l2_promotion_bytes", options.l2_promotion_bytes)
      .read("nan_fill", options.nan_fill)
      .read("tf32", options.tf32)
      .read("read_only", options.read_only)
      .finish();
  options.swizzle = static_cast<Swizzle>(swizzle);
  options.interleave = static_cast<Interleave>(interleave);
  if (auto& sizes = options.sizes.values;
      sizes.empty() && nb::try_cast(nb::getattr(array, "shape", nb::none()), sizes))
    std::reverse(sizes.begin(), sizes.end());

  const std::string callee = "tensor_map";
  Operands operands(self.engine, callee);
  const auto tensor = operands.add_array(array, std::nullopt, false, "the tensor");
  operands.require_device_arrays("a tensor map keeps its address");
  return {{hold([&] {
             operands.place();
             const auto& described = operands.array(tensor);
             options.read_only |= described.read_only;
             return Argument(
                 self.engine->tensor_map(operands.memory(tensor), described.type, options));
           }),
           array}};
}

}  // namespace

TextureOptions texture_options_from(nb::handle given, nb::handle array) {
  TextureOptions options;
  Keywords(given, "a texture")
      .read("width", options.width)
      .read("height", options.height)
      .read("depth", options.depth)
      .read("layers", options.layers)
      .read("channels", options.channels)
      .read("levels", options.levels)
      .read_word("filter", options.filter, {"point", "linear"})
      .read_word("level_filter", options.level_filter, {"point", "linear"})
      .read_word("address", options.address, {"clamp", "border", "wrap", "mirror"})
      .read("border", options.border)
      .read("normalized_coordinates", options.normalized_coordinates)
      .read("normalized_values", options.normalized_values)
      .read("writable", options.writable)
      .finish();
  std::vector<std::size_t> shape;
  if (options.width + options.height + options.depth + options.layers > 0 ||
      !nb::try_cast(nb::getattr(array, "shape", nb::none()), shape) || shape.size() < 2)
    return options;
  if (options.channels > 1 && shape.back() == static_cast<std::size_t>(options.channels))
    shape.pop_back();
  for (auto* size : {&options.width, &options.height, &options.depth}) {
    if (shape.empty()) break;
    *size = shape.back();
    shape.pop_back();
  }
  return options;
}

void bind_textures(nb::module_& module, EngineClass& engine) {
  const nb::class_<SurfaceObject> surface(
      module, "Surface", "One level of a writable texture, as a `cudaSurfaceObject_t`.");
  const nb::class_<TensorMapObject> tensor_map(
      module, "TensorMap", "A descriptor for TMA, as a `const __grid_constant__ CUtensorMap`.");
  using Self = TextureObject;
  nb::class_<Self>(module, "Texture", "A kernel takes it as a `cudaTextureObject_t`.")
      .def(
          "copy_from",
          [](const Self& self, const ArrayLike& array, const StreamLike& stream) {
            copy_texels(self.engine, array, false, stream_from(stream),
                        [&](const auto& view, StreamRef queue) {
                          self.texture->copy_from_async(view, queue);
                        });
          },
          "array"_a, "stream"_a = nb::none(), "Replaces the texels.")
      .def(
          "copy_to",
          [](const Self& self, const ArrayLike& array, const StreamLike& stream) {
            copy_texels(self.engine, array, true, stream_from(stream),
                        [&](const auto& view, StreamRef queue) {
                          self.texture->copy_to_async(view, queue);
                        });
          },
          "array"_a, "stream"_a = nb::none(), "Writes the texels to an array.")
      .def(
          "surface",
          [](const Self& self, int level) {
            return SurfaceObject{{hold([&] { return Argument(self.texture->surface(level)); })}};
          },
          "level"_a = 0, "Raises unless the texture is `writable`.")
      .def_prop_ro(
          "handle", [](const Self& self) { return self.texture->handle(); }, "The CUtexObject.");

  engine
      .def("texture", &make_texture, "array"_a, "options"_a,
           nb::sig(
               "def texture(self, array: ArrayLike, **options: Unpack[TextureOptions]) -> Texture"),
           "A texture that holds a copy of an array, whose shape gives the default sizes.")
      .def("tensor_map", &make_tensor_map, "array"_a, "options"_a,
           nb::sig("def tensor_map(self, array: ArrayLike, **options: Unpack[TensorMapOptions]) -> "
                   "TensorMap"),
           "Describes a device array for TMA. Its sizes run from the contiguous dimension on.");
}

}  // namespace cukiln::python
