#include "device/texture.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

/// The `immediate` of a texture instruction.
enum class Lookup : U64 { fetch, one_dimension, two_dimensions };
constexpr std::array lookup_names{"tex1Dfetch", "tex1D", "tex2D"};

const Sampler& sampler_for(Warp& warp, int lane, U64 handle, Lookup lookup) {
  const auto& textures = warp.block().grid().machine.textures;
  const auto found = textures.find(handle);
  if (found == textures.end()) {
    fail_in(warp, lane,
            {.code = code::invalid_handle,
             .message =
                 fmt::format("{} is a null or destroyed texture, or one of another device", handle),
             .fix = "keep the Texture alive for as long as a kernel samples it"});
  }
  const auto& layout = found->second->layout;
  if (const auto kind = kind_of(layout);
      (kind != TextureKind::fetch && kind != TextureKind::line && kind != TextureKind::plane) ||
      layout.element == Type{TypeKind::floating, 2}) {
    fail_in(
        warp, lane,
        {.code = code::not_emulated,
         .message = "the emulator does not sample 3D, layered, mipmapped, pitched or half textures",
         .fix = "run it on a GPU"});
  }
  const auto suitable = layout.in_place != nullptr   ? Lookup::fetch
                        : layout.options.height == 0 ? Lookup::one_dimension
                                                     : Lookup::two_dimensions;
  if (lookup == suitable) return *found->second;
  fail_in(
      warp, lane,
      {.code = code::kernel_fault,
       .message = fmt::format("{} reads a texture that was made for {}",
                              lookup_names.at(to_bits(lookup)), lookup_names.at(to_bits(suitable))),
       .fix = "make it with Engine::fetch_texture for tex1Dfetch, and give it a height for tex2D"});
}

/// Outside the texture, it reads zeros.
Sampler::Texel fetch_texel(Warp& warp, int lane, const Sampler& sampler, U32 index) {
  if (index >= sampler.layout.options.width) return {};
  const auto bytes = static_cast<U8>(sampler.texel_bytes());
  const auto address =
      reinterpret_cast<std::uintptr_t>(sampler.layout.in_place) + U64{index} * bytes;
  return sampler.decode(
      Accessor(warp, {.space = Space::global, .bytes = bytes}).locate(lane, address));
}

/// The inputs are the handle and the coordinates.
void read_texture(Warp& warp, const Instruction& self, Lanes lanes) {
  const auto lookup = static_cast<Lookup>(self.immediate);
  for_each(lanes, [&](int lane) {
    const auto& sampler = sampler_for(warp, lane, warp.input(self, 0)[lane], lookup);
    const auto x = warp.input(self, 1)[lane];
    const auto texel =
        lookup == Lookup::fetch
            ? fetch_texel(warp, lane, sampler, U32(x))
            : sampler.sample(from_bits<float>(x), from_bits<float>(warp.input(self, 2)[lane]));
    for (std::size_t i = 0; i < texel.size(); ++i) warp.output(self, i)[lane] = texel[i];
  });
}

}  // namespace

void decode_texture(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  const auto geometry = modifiers.take_any({".1d", ".2d"});
  // No mipmap is sampled, so every level is the first.
  const std::size_t operands = modifiers.take_any({".base", ".level"}) == ".level" ? 3 : 2;
  const auto result_type = modifiers.take_type();
  const bool by_index = modifiers.take_type() == ".s32";
  const auto& where = decoder.operand(1).items;
  if (geometry.empty() || modifiers.take_vector() != 4 || result_type == ".f16" ||
      where.size() != 2 || (by_index && geometry != ".1d") || decoder.operand_count() != operands) {
    decoder.refuse();
  }
  const auto coordinates =
      where[1].items.empty() ? std::span(&where[1], 1) : std::span(where[1].items);
  const auto lookup = by_index            ? Lookup::fetch
                      : geometry == ".1d" ? Lookup::one_dimension
                                          : Lookup::two_dimensions;
  const bool has_y = lookup == Lookup::two_dimensions && coordinates.size() > 1;
  decoder
      .emit(read_texture, decoder.outputs(decoder.operand(0), 4),
            {decoder.input(where[0]), decoder.input(coordinates[0], Kind::f32),
             has_y ? decoder.input(coordinates[1], Kind::f32) : decoder.constant(0)})
      .immediate = to_bits(lookup);
}

}  // namespace cukiln::detail::emulator
