#include "ptx/checks/access_checks.hpp"

#include <algorithm>

namespace cukiln::detail::ptx {

bool AccessChecks::is_surely_right(const MemoryAccess& access, const Variable& variable) const {
  const auto* definition = program_.definition_of(variable);
  const auto offset = access.base->bits;
  return definition != nullptr && access.extent.way == AccessExtent::Way::fixed &&
         offset < definition->size() && offset + access.bytes <= definition->size() &&
         offset % access.bytes == 0 &&
         std::max(definition->alignment, size_of_type(definition->type)) >= access.bytes;
}

std::string AccessChecks::locate(const MemoryAccess& access, int width, BoundsText& bounds) {
  const auto& base = *access.base;
  const auto at = fmt::format("%ck_at{}", width);
  const auto offset = static_cast<std::int64_t>(base.bits);
  bounds = {fmt::format("%ck_low{}", width), fmt::format("%ck_high{}", width), "%ck_object"};
  if (base.kind == Operand::Kind::integer || body_.variable_of(base) != nullptr) {
    auto text = fmt::format("  mov.u{} {}, {};\n", width, at, base.name.empty() ? "0" : base.name);
    text += fmt::format("  add.s{0} {1}, {1}, {2};\n", width, at, offset);
    if (const auto* variable = body_.variable_of(base))
      return text + shadows_.span_variable(*variable, at, base.bits, bounds, width);
    return text + by_address(access, bounds);
  }

  const int own_width = body_.width_of(body_.register_of(base));
  auto text = fmt::format("  cvt.u{}.u{} {}, {};\n  add.s{} {}, {}, {};\n", width, own_width, at,
                          base.name, width, at, at, offset);
  if (!provenance_.can_have_bounds(base) || own_width < width)
    return text + by_address(access, bounds);
  const auto own = shadows_.of(base, own_width);
  if (width == 64) {
    bounds = own;
    return text;
  }
  // Outside global memory, only the bounds of a variable count.
  const auto guard = provenance_.is_always_bounded(base) ? "" : "@%ck_p ";
  if (*guard != '\0') {
    text += by_address(access, bounds);
    text += fmt::format("  setp.ne.u32 %ck_p, {}, 0;\n", own.object);
  }
  return text +
         fmt::format(
             "  {0}cvt.u32.u{1} {2}, {3};\n  {0}cvt.u32.u{1} {4}, {5};\n  {0}mov.b32 {6}, {7};\n",
             guard, own_width, bounds.low, own.low, bounds.high, own.high, bounds.object,
             own.object);
}

std::string AccessChecks::by_address(const MemoryAccess& access, const BoundsText& bounds) {
  if (access.space == ".shared") return routines_.span_shared("%ck_at32", bounds);
  if (access.space.empty() || access.space == ".global")
    return shadows_.look_up("%ck_at64", bounds, false);
  return assign_bounds(bounds, open_bounds(32), 32);
}

std::string AccessChecks::measure(const MemoryAccess& access) const {
  const auto& [way, operand, count, bits] = access.extent;
  if (way == AccessExtent::Way::rows) {
    return fmt::format(
        "  mov.u32 %ck_n, %laneid;\n  setp.lt.u32 %ck_p, %ck_n, {};\n"
        "  selp.b32 %ck_bytes, {}, 0, %ck_p;\n",
        count, access.bytes);
  }
  if (operand == nullptr) return fmt::format("  mov.b32 %ck_bytes, {};\n", access.bytes);
  if (way == AccessExtent::Way::strided) {
    return fmt::format(
        "  mul.wide.u32 %ck_x, {}, {};\n  shr.u64 %ck_x, %ck_x, 3;\n  add.u64 %ck_x, %ck_x, {};\n"
        "  cvt.sat.u32.u64 %ck_bytes, %ck_x;\n",
        operand->text, count * bits, access.bytes);
  }
  if (operand->kind == Operand::Kind::name && body_.register_of(*operand) == Body::no_register)
    return fmt::format("  selp.b32 %ck_bytes, 0, {}, {};\n", access.bytes, operand->text);
  return fmt::format("  mov.b32 %ck_bytes, {};\n", operand->text);
}

std::string AccessChecks::test(const MemoryAccess& access, int width,
                               const BoundsText& bounds) const {
  const bool is_fixed = access.extent.way == AccessExtent::Way::fixed;
  // An aligned access ends in time if it starts below the last aligned address.
  auto text = is_fixed
                  ? fmt::format(
                        "  and.b{0} %ck_spare{0}, {1}, -{2};\n  setp.ge.u{0} %ck_p, %ck_at{0}, "
                        "%ck_spare{0};\n",
                        width, bounds.high, access.bytes)
                  : measure(access) +
                        fmt::format(
                            "  sub.u{0} %ck_spare{0}, {1}, %ck_at{0};\n  cvt.u64.u{0} %ck_x, "
                            "%ck_spare{0};\n"
                            "  cvt.u64.u32 %ck_y, %ck_bytes;\n  setp.gt.u64 %ck_p, %ck_y, %ck_x;\n"
                            "  setp.ge.or.u{0} %ck_p, %ck_at{0}, {1}, %ck_p;\n",
                            width, bounds.high);
  text += fmt::format("  setp.lt.or.u{0} %ck_p, %ck_at{0}, {1}, %ck_p;\n", width, bounds.low);
  if (access.alignment > 1) {
    text += fmt::format(
        "  cvt.u32.u{} %ck_n, %ck_at{};\n  and.b32 %ck_n, %ck_n, {};\n  setp.ne.or.u32 %ck_p, "
        "%ck_n, 0, %ck_p;\n",
        width, width, access.alignment - 1);
  }
  return is_fixed ? text : text + "  setp.ne.and.u32 %ck_p, %ck_bytes, 0, %ck_p;\n";
}

std::string AccessChecks::check(const Instruction& instruction, MemoryAccess access,
                                std::string* exits) {
  if (const auto* variable = body_.variable_of(*access.base)) {
    if (variable->space.starts_with(".param") || is_surely_right(access, *variable)) return {};
    access.space = variable->space;
  } else if (access.base->kind == Operand::Kind::name &&
             body_.register_of(*access.base) == Body::no_register) {
    program_.omit("an access through an unusual register", instruction.position);
    return {};
  }
  const int width = access.space.empty() || access.space == ".global" ? 64 : 32;
  BoundsText bounds;
  auto text = locate(access, width, bounds);
  if (access.may_be_of_other_block) {
    for (const auto* part : {"at", "low", "high"})
      text += fmt::format("  and.b32 %ck_{0}32, %ck_{0}32, {1:#x};\n", part, shared_offset_mask);
  }
  text += test(access, width, bounds);
  const bool is_fixed = access.extent.way == AccessExtent::Way::fixed;
  const auto note = fmt::format(
      "  {0}cvt.u64.u{1} %ck_fault_address, %ck_at{1};\n  {0}cvt.u64.u{1} %ck_fault_low, {2};\n"
      "  {0}cvt.u64.u{1} %ck_fault_high, {3};\n  {0}mov.b32 %ck_fault_object, {4};\n"
      "  {0}mov.b32 %ck_fault_bytes, {5};\n",
      exits == nullptr ? "@%ck_q " : "", width, bounds.low, bounds.high, bounds.object,
      is_fixed ? std::to_string(access.bytes) : "%ck_bytes");
  const auto site = program_.site_of(instruction.position);
  if (exits == nullptr) {
    return text + "  and.pred %ck_q, %ck_p, !%ck_failed;\n" + note +
           Routines::name_fault("@%ck_q ", access.action, site, access.alignment) +
           "  or.pred %ck_failed, %ck_failed, %ck_p;\n";
  }
  const auto label = routines_.fresh_label();
  *exits += label + ":\n" + note + Routines::leave(access.action, site, access.alignment);
  return text + Routines::branch(instruction, label, access.is_of_warp());
}

}  // namespace cukiln::detail::ptx
