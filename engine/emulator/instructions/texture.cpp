#include "device/texture.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

/// In the order of Geometry.
constexpr std::array lookup_names{"tex1Dfetch", "tex1D",        "tex2D",
                                  "tex3D",      "tex1DLayered", "tex2DLayered"};

/// The `immediate` of a texture instruction.
struct Lookup {
  Geometry geometry;
  S8 gathered;  // The channel, or -1.
};

const Sampler& sampler_for(Warp& warp, int lane, U64 handle, Geometry geometry) {
  const auto& textures = warp.block().grid().machine.textures;
  const auto found = textures.find(handle);
  if (found == textures.end()) {
    fail_in(warp, lane,
            {.code = code::invalid_handle,
             .message =
                 fmt::format("{} is a null or destroyed texture, or one of another device", handle),
             .fix = "keep the Texture alive for as long as a kernel samples it"});
  }
  const auto suitable = found->second->geometry();
  if (geometry == suitable) return *found->second;
  fail_in(
      warp, lane,
      {.code = code::kernel_fault,
       .message =
           fmt::format("{} reads a texture that was made for {}",
                       lookup_names.at(to_bits(geometry)), lookup_names.at(to_bits(suitable))),
       .fix =
           "make it with Engine::fetch_texture for tex1Dfetch, and else with the height, depth or "
           "layers that the lookup has"});
}

const std::byte* texels_of(Accessor& accessor, int lane, const Sampler& sampler) {
  if (const auto& layout = sampler.layout; layout.in_place != nullptr)
    accessor.locate(lane, sampler.address + (layout.level(0).rows - 1) * layout.pitch_bytes +
                              layout.row_bytes() - 1);
  return accessor.locate(lane, sampler.address);
}

/// Each texel that a lookup has taken counts as a read, and passes its taints on to the results.
void check_texels(Warp& warp, int lane, const Sampler& sampler, const std::byte* texels,
                  const Sampler::Source& source, int gathered) {
  auto& taints = warp.block().checks()->taints;
  const auto& layout = sampler.layout;
  const auto size = static_cast<U32>(layout.element.size);
  Accessor accessor(warp,
                    {Space::global, Access::Kind::read, static_cast<U8>(layout.texel_bytes())},
                    TaintTracker::texel_position);
  const auto taken = source.taken();
  for (std::size_t i = 0; i < taken.size(); ++i) {
    if (taken[i] == nullptr) continue;
    accessor.one(lane, sampler.address + (taken[i] - texels), [](std::byte*) {});
    for (int channel = 0; channel < layout.options.channels; ++channel) {
      if (gathered < 0 || gathered == channel)
        taints.pass_channel(lane, {channel * size, size}, gathered < 0 ? channel : i,
                            sampler.copies());
    }
    taints.drop_texel(lane);
  }
}

/// The inputs are the handle, x, y, z or the layer, and the level.
void read_texture(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto lookup = from_bits<Lookup>(self.immediate);
  Accessor accessor(warp, {.space = Space::global});
  for_each(lanes, [&](int lane) {
    const auto given = [&](std::size_t index) { return warp.input(self, index)[lane]; };
    const auto& sampler = sampler_for(warp, lane, given(0), lookup.geometry);
    const auto* texels = texels_of(accessor, lane, sampler);
    Sampler::Source source(texels);
    const bool is_layered = lookup.geometry >= Geometry::lines;
    const Sampler::Point point{{from_bits<float>(given(1)), from_bits<float>(given(2)),
                                is_layered ? 0 : from_bits<float>(given(3))},
                               is_layered ? static_cast<U32>(given(3)) : 0,
                               from_bits<float>(given(4))};
    const auto texel = lookup.geometry == Geometry::linear ? sampler.fetch(source, given(1))
                       : lookup.gathered >= 0 ? sampler.gather(source, point, lookup.gathered)
                                              : sampler.sample(source, point);
    if (warp.block().checks() != nullptr)
      check_texels(warp, lane, sampler, texels, source, lookup.gathered);
    for (std::size_t i = 0; i < texel.size(); ++i) warp.output(self, i)[lane] = texel[i];
  });
}

}  // namespace

ImagePlace take_image_place(Decoder& decoder, const ptx::Operand& operand, Kind kind) {
  constexpr std::array<std::string_view, 5> names{".1d", ".2d", ".3d", ".a1d", ".a2d"};
  const auto* name = std::find_if(names.begin(), names.end(),
                                  [&](auto one) { return decoder.modifiers().take(one); });
  if (name == names.end() || operand.items.size() != 2) decoder.refuse();
  const auto geometry = static_cast<Geometry>(name - names.begin() + 1);
  const auto& vector = operand.items[1];
  auto given = vector.items.empty() ? std::span(&vector, 1) : std::span(vector.items);
  ImagePlace place{geometry, Decoder::Slots(4, decoder.constant(0))};
  place.inputs[0] = decoder.input(operand.items[0]);
  if (geometry >= Geometry::lines) {
    place.inputs[3] = decoder.input(given[0]);
    given = given.subspan(1);
  }
  const std::size_t count = (*name)[name->size() - 2] - '0';
  if (given.size() < count) decoder.refuse();
  for (std::size_t i = 0; i < count; ++i) place.inputs[1 + i] = decoder.input(given[i], kind);
  return place;
}

void decode_texture(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  const bool has_level = modifiers.take_any({".base", ".level"}) == ".level";
  const auto channel = modifiers.take_any({".r", ".g", ".b", ".a"});
  const auto result_type = modifiers.take_type();
  const bool by_index = modifiers.take_type() == ".s32";
  auto [geometry, inputs] = take_image_place(decoder, decoder.operand(1), Kind::f32);
  if (modifiers.take_vector() != 4 || result_type == ".f16" ||
      (by_index && geometry != Geometry::line) || decoder.operand_count() != (has_level ? 3 : 2)) {
    decoder.refuse();
  }
  inputs.push_back(has_level && !by_index ? decoder.input(decoder.operand(2), Kind::f32)
                                          : decoder.constant(0));
  auto& instruction = decoder.emit(read_texture, decoder.outputs(decoder.operand(0), 4), inputs);
  instruction.access.bytes = sizeof(Sampler::Texel);
  instruction.immediate = to_bits(
      Lookup{by_index ? Geometry::linear : geometry,
             static_cast<S8>(channel.empty() ? -1 : std::string_view("rgba").find(channel[1]))});
}

}  // namespace cukiln::detail::emulator
