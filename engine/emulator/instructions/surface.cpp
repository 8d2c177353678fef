// suld and sust, without a format.
#include "diagnostics/text.hpp"
#include "emulator/instructions/families.hpp"
#include "emulator/schedule/block.hpp"
#include "emulator/schedule/report.hpp"

namespace cukiln::detail::emulator {
namespace {

enum class Boundary : U8 { trap, clamp, zero };

/// The `immediate` of a surface instruction.
struct SurfaceAccess {
  Geometry geometry;
  Boundary boundary;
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

/// The inputs start with the handle, x in bytes, y, and z or the layer. Null if it is left out.
std::byte* locate_texel(Warp& warp, int lane, const Instruction& self) {
  const auto [geometry, boundary] = from_bits<SurfaceAccess>(self.immediate);
  const auto [sampler, number] = surface_for(warp, lane, warp.input(self, 0)[lane], geometry);
  const auto level = sampler->layout.level(number);
  const S64 bytes = self.access.bytes;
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
    if (boundary == Boundary::zero) return nullptr;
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
  return &sampler->texels[sampler->offset_of(number) + (at[2] * level.rows + at[1]) * row_bytes +
                          at[0]];
}

void access_surface(Warp& warp, const Instruction& self, Lanes lanes) {
  constexpr std::size_t first_value = 4;
  const std::size_t count = self.outputs + self.inputs - first_value;
  const std::size_t size = self.access.bytes / count;
  for_each(lanes, [&](int lane) {
    auto* data = locate_texel(warp, lane, self);
    const std::lock_guard lock(lock_for(data));
    for (std::size_t i = 0; i < count; ++i) {
      if (self.outputs > 0) warp.output(self, i)[lane] = 0;
      if (data == nullptr) continue;
      self.outputs > 0
          ? std::memcpy(&warp.output(self, i)[lane], data + i * size, size)
          : std::memcpy(data + i * size, &warp.input(self, first_value + i)[lane], size);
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
  const auto bytes = ptx::size_of_type(modifiers.take_type()) * count;
  const bool loads = decoder.opcode() == "suld";
  auto [geometry, inputs] = take_image_place(decoder, decoder.operand(loads ? 1 : 0), Kind::b64);
  if (!loads) {
    for (const auto value : decoder.inputs(decoder.operand(1), count)) inputs.push_back(value);
  }
  auto& instruction =
      decoder.emit(access_surface,
                   loads ? decoder.outputs(decoder.operand(0), count) : Decoder::Slots{}, inputs);
  instruction.access.bytes = bytes;
  instruction.immediate = to_bits(SurfaceAccess{geometry, boundary});
}

}  // namespace cukiln::detail::emulator
