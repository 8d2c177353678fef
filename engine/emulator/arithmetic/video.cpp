#include "emulator/arithmetic/lanewise.hpp"

// The video instructions, on operands of one signedness and without selectors.
namespace cukiln::detail::emulator {
namespace {

template <class Part, class Operation>
U32 on_each_part(Mode mode, U32 a, U32 b, U32 sum, bool accumulate) {
  for (int shift = 0; shift < 32; shift += width<Part>) {
    const S64 exact = Operation()(Part(a >> shift), Part(b >> shift));
    const Part part = mode.sat ? saturate<Part>(exact) : Part(exact);
    sum += accumulate ? U32(exact) : U32{Unsigned<sizeof(Part)>(part)} << shift;
  }
  return sum;
}

template <class Part, class Operation>
void add_video_operation(FormTable& table, const std::string& name) {
  const Rows row(table, std::is_signed_v<Part> ? "s32.s32.s32" : "u32.u32.u32");
  const auto opcode = sizeof(Part) == 4 ? name : name + std::to_string(4 / sizeof(Part));
  row(opcode + ".$.add",
      [](U32 a, U32 b, U32 c) { return on_each_part<Part, Operation>({}, a, b, c, true); });
  if constexpr (sizeof(Part) == 4) {
    // PTX says that this sum saturates, and on a GPU it wraps. Neither answer would be right.
    const bool is_disputed = name == "vadd" && std::is_unsigned_v<Part>;
    row(opcode + (is_disputed ? ".$" : ".${,.sat}"), [](Mode mode, U32 a, U32 b) {
      return on_each_part<Part, Operation>(mode, a, b, 0, false);
    });
  } else {  // The third operand supplies the parts that a selector leaves out.
    row(opcode + ".${,.sat}", [](Mode mode, U32 a, U32 b, U32) {
      return on_each_part<Part, Operation>(mode, a, b, 0, false);
    });
  }
}

template <class Operation>
void add_video_family(FormTable& table, const char* name, Operation, bool has_scalar = true) {
  add_video_operation<U8, Operation>(table, name);
  add_video_operation<S8, Operation>(table, name);
  add_video_operation<U16, Operation>(table, name);
  add_video_operation<S16, Operation>(table, name);
  if (!has_scalar) return;
  add_video_operation<U32, Operation>(table, name);
  add_video_operation<S32, Operation>(table, name);
}

}  // namespace

void add_video_forms(FormTable& table) {
  add_video_family(table, "vadd", [](S64 a, S64 b) { return a + b; });
  add_video_family(table, "vsub", [](S64 a, S64 b) { return a - b; });
  add_video_family(table, "vabsdiff", [](S64 a, S64 b) { return std::abs(a - b); });
  add_video_family(table, "vmin", [](S64 a, S64 b) { return std::min(a, b); });
  add_video_family(table, "vmax", [](S64 a, S64 b) { return std::max(a, b); });
  const auto average = [](S64 a, S64 b) { return (a + b + (a + b >= 0 ? 1 : 0)) >> 1; };
  add_video_family(table, "vavrg", average, false);

  const Rows row(table, "u32.u32.u32");
  row("vshl.$.clamp.add", [](U32 a, U32 n, U32 c) { return U32(U64{a} << std::min(n, 32U)) + c; });
  row("vshr.$.clamp.add", [](U32 a, U32 n, U32 c) { return U32(U64{a} >> std::min(n, 32U)) + c; });
}

}  // namespace cukiln::detail::emulator
