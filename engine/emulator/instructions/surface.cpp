// suld and sust, without a format.
#include "diagnostics/text.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

enum class Boundary : U8 { trap, clamp, zero };

/// The `immediate` of the step that finds a surface's texel.
struct SurfaceAccess {
  Geometry geometry;
  Boundary boundary;
  U16 bytes;
};

/// The handles of a texture's surfaces follow its own.
std::pair<Sampler*, int> surface_for(Warp& warp, int lane, U64 handle, Geometry geometry) {
  const auto& textures = warp.block().grid().machine.textures;
  const auto next = textures.lower_bound(handle);
  auto* sampler = next != textures.begin() ? std::prev(next)->second : nullptr;
  const auto level = sampler != nullptr ? handle - std::prev(next)->first - 1 : 0;
  if (sampler == nullptr || !sampler->layout.options.writable ||
      level >= static_cast<U64>(sampler->layout.options.levels)) {
    fail_in(warp, lane,
            {.code = code::invalid_handle,
             .message =
                 fmt::format("{} is a null or destroyed surface, or one of another device", handle),
             .fix = "keep the Surface alive for as long as a kernel uses it"});
  }
  if (sampler->geometry() != geometry) {
    fail_in(
        warp, lane,
        {.code = code::kernel_fault,
         .message = "this access has other coordinates than its surface has dimensions and layers",
         .fix = "use the function for that kind of surface, such as surf2Dread for one with a "
                "height"});
  }
  return {sampler, static_cast<int>(level)};
}

/// The inputs are the handle, x in bytes, y, and z or the layer. 0 if the access is left out.
U64 address_of_texel(Warp& warp, int lane, const Instruction& self) {
  const auto [geometry, boundary, size] = from_bits<SurfaceAccess>(self.immediate);
  const auto [sampler, number] = surface_for(warp, lane, warp.input(self, 0)[lane], geometry);
  const auto level = sampler->layout.level(number);
  const S64 bytes = size;
  const auto row_bytes = static_cast<S64>(level.width * sampler->layout.texel_bytes());
  const std::array<S64, 3> last{row_bytes / bytes * bytes - bytes, static_cast<S64>(level.rows) - 1,
                                static_cast<S64>(level.planes) - 1};
  std::array<S64, 3> at{};
  for (std::size_t i = 0; i < 3; ++i) at[i] = static_cast<S32>(warp.input(self, 1 + i)[lane]);
  if (geometry >= Geometry::lines)
    at[2] = static_cast<U16>(at[2]);  // A GPU reads no more bits of a layer.
  if (at[0] % bytes != 0) {
    fail_in(warp, lane,
            {.code = code::misaligned_address,
             .message = fmt::format("an access of {} to a surface is at byte {} of a row",
                                    counted(bytes, "byte"), at[0]),
             .fix = "give x in bytes: the index times the size of a texel"});
  }
  for (std::size_t i = 0; i < 3; ++i) {
    if (at[i] >= 0 && at[i] <= last[i]) continue;
    if (boundary == Boundary::zero) return 0;
    if (boundary == Boundary::trap || last[i] < 0) {
      fail_in(warp, lane,
              {.code = code::out_of_bounds,
               .message = fmt::format(
                   "an access at ({}, {}, {}) is outside a surface of {} bytes x {} x {}", at[0],
                   at[1], at[2], row_bytes, level.rows, level.planes),
               .fix = "check the coordinates against the sizes, or choose another boundary mode"});
    }
    at[i] = std::clamp<S64>(at[i], 0, last[i]);
  }
  return sampler->address + sampler->offset_of(number) + (at[2] * level.rows + at[1]) * row_bytes +
         at[0];
}

void locate_texels(Warp& warp, const Instruction& self, Lanes lanes) {
  for_each(lanes,
           [&](int lane) { warp.output(self, 0)[lane] = address_of_texel(warp, lane, self); });
}

/// The first input is the address.
void access_surface(Warp& warp, const Instruction& self, Lanes lanes) {
  const std::size_t count = self.outputs + self.inputs - 1;
  const std::size_t size = self.access.bytes / count;
  const auto addresses = warp.input(self, 0);
  Lanes inside = 0;
  for_each(lanes, [&](int lane) { inside |= addresses[lane] != 0 ? only(lane) : 0; });
  for (std::size_t i = 0; i < self.outputs; ++i) fill_lanes(warp.output(self, i), lanes, 0);
  Accessor(warp, self.access).each(inside, addresses, 0, [&](int lane, std::byte* data) {
    for (std::size_t i = 0; i < count; ++i) {
      self.outputs > 0 ? std::memcpy(&warp.output(self, i)[lane], data + i * size, size)
                       : std::memcpy(data + i * size, &warp.input(self, 1 + i)[lane], size);
    }
  });
}

}  // namespace

void decode_surface_access(Decoder& decoder) {
  auto& modifiers = decoder.modifiers();
  if (!modifiers.take(".b")) decoder.refuse();
  modifiers.take_cache_hints();
  modifiers.take(".trap");
  const auto boundary = modifiers.take(".clamp")  ? Boundary::clamp
                        : modifiers.take(".zero") ? Boundary::zero
                                                  : Boundary::trap;
  const std::size_t count = modifiers.take_vector();
  const U8 bytes = ptx::size_of_type(modifiers.take_type()) * count;
  const bool loads = decoder.opcode() == "suld";
  const auto [geometry, place] =
      take_image_place(decoder, decoder.operand(loads ? 1 : 0), Kind::b64);
  Decoder::Slots inputs{decoder.temporary()};
  decoder.emit(locate_texels, inputs, place).immediate =
      to_bits(SurfaceAccess{geometry, boundary, bytes});
  if (!loads) {
    for (const auto value : decoder.inputs(decoder.operand(1), count)) inputs.push_back(value);
  }
  set_access(
      decoder.emit(access_surface,
                   loads ? decoder.outputs(decoder.operand(0), count) : Decoder::Slots{}, inputs),
      {Space::global, loads ? Access::Kind::read : Access::Kind::write, bytes}, 0);
}

}  // namespace cukiln::detail::emulator
