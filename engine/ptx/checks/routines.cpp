#include "ptx/checks/routines.hpp"

#include <fmt/format.h>

namespace cukiln::detail::ptx {

using namespace fmt::literals;

BoundsText open_bounds(int width) {
  if (width == 32) return {"0", "0xFFFFFFFF", "0"};
  return {fmt::format("{:#x}", open_low), fmt::format("{:#x}", open_high), "0"};
}

std::string assign_bounds(const BoundsText& to, const BoundsText& from, int width) {
  return fmt::format("  mov.b{0} {1}, {2};\n  mov.b{0} {3}, {4};\n  mov.b32 {5}, {6};\n", width,
                     to.low, from.low, to.high, from.high, to.object, from.object);
}

std::string select_bounds(const BoundsText& to, const BoundsText& a, const BoundsText& b,
                          std::string_view predicate, int width) {
  const auto one = [predicate](int bits, auto& result, auto& x, auto& y) {
    return fmt::format("  selp.b{} {}, {}, {}, {};\n", bits, result, x, y, predicate);
  };
  return one(width, to.low, a.low, b.low) + one(width, to.high, a.high, b.high) +
         one(32, to.object, a.object, b.object);
}

std::string Routines::declarations() {
  return R"(
  .reg .pred %ck_p, %ck_q, %ck_failed;
  .reg .b32 %ck_turns, %ck_bytes, %ck_n, %ck_m, %ck_object, %ck_at32, %ck_low32, %ck_high32, %ck_spare32;
  .reg .b64 %ck_x, %ck_y, %ck_entry, %ck_at64, %ck_low64, %ck_high64, %ck_spare64;
  .reg .b32 %ck_fault_action, %ck_fault_bytes, %ck_fault_site, %ck_fault_object;
  .reg .b64 %ck_fault_address, %ck_fault_low, %ck_fault_high;
  mov.b32 %ck_turns, 0;
)";
}

std::string Routines::fresh_label() {
  return fmt::format("$ck_{}", labels_++);
}

std::string Routines::unless_skipped(const Instruction& instruction, const std::string& code) {
  if (code.empty() || instruction.guard.empty()) return code;
  return fmt::format("  @{0}{1} bra {2};\n{3}{2}:\n", instruction.guard_negated ? "" : "!",
                     instruction.guard, fresh_label(), code);
}

std::string Routines::load_context(std::string_view to, std::size_t offset, int width) const {
  if (has_context_)
    return fmt::format("  ld.param.b{} {}, [{}+{}];\n", width, to, context_name, offset);
  const bool is_limit = offset == offsetof(Context, shared_bytes);
  return fmt::format("  mov.b{} {}, {};\n", width, to, is_limit ? shared_offset_mask : 0);
}

std::string Routines::look_up(std::string_view pointer, const BoundsText& bounds, bool may_be_end) {
  static_assert(sizeof(TableEntry) == 32);
  return fmt::format(
      R"(  setp.eq.u64 %ck_p, {pointer}, 0;
  selp.b64 {low}, {null_low:#x}, {open_low:#x}, %ck_p;
  mov.b64 {high}, {open_high:#x};
  mov.b32 {object}, 0;
  isspacep.shared %ck_p, {pointer};
  @%ck_p bra {label}_shared;
{load_table}  setp.eq.u64 %ck_p, %ck_entry, 0;
  @%ck_p bra {label}_done;
  ld.global.u32 %ck_n, [%ck_entry];
{label}_halve:
  setp.le.u32 %ck_p, %ck_n, 1;
  @%ck_p bra {label}_found;
  shr.u32 %ck_m, %ck_n, 1;
  sub.u32 %ck_n, %ck_n, %ck_m;
  mad.wide.u32 %ck_y, %ck_m, 32, %ck_entry;
  ld.global.u64 %ck_x, [%ck_y+32];
  setp.ge.u64 %ck_p, {pointer}, %ck_x;
  selp.b64 %ck_entry, %ck_y, %ck_entry, %ck_p;
  bra {label}_halve;
{label}_found:
  ld.global.v2.u64 {{%ck_x, %ck_y}}, [%ck_entry+32];
  setp.lt.u64 %ck_p, {pointer}, %ck_x;
  setp.ge.or.u64 %ck_p, {pointer}, %ck_y, %ck_p;
  @%ck_p bra {label}_done;
  ld.global.v2.u64 {{%ck_y, {high}}}, [%ck_entry+48];
  setp.{test}.u64 %ck_p, {pointer}, %ck_x;
  setp.eq.and.u64 %ck_p, %ck_x, %ck_y, %ck_p;
  selp.b64 {low}, {low}, %ck_y, %ck_p;
  bra {label}_done;
{label}_shared:
  cvta.to.shared.u64 %ck_x, {pointer};
  and.b64 %ck_x, %ck_x, {mask:#x};
  sub.u64 {low}, {pointer}, %ck_x;
{load_size}  cvt.u64.u32 %ck_x, %ck_n;
  add.u64 {high}, {low}, %ck_x;
  mov.b32 {object}, {all_shared};
{label}_done:
)",
      "pointer"_a = pointer, "low"_a = bounds.low, "high"_a = bounds.high,
      "object"_a = bounds.object, "null_low"_a = null_low, "open_low"_a = open_low,
      "open_high"_a = open_high, "label"_a = fresh_label(), "test"_a = may_be_end ? "eq" : "lt",
      "mask"_a = shared_offset_mask, "all_shared"_a = int{Bounds::all_shared},
      "load_table"_a = load_context("%ck_entry", offsetof(Context, table), 64),
      "load_size"_a = load_context("%ck_n", offsetof(Context, shared_bytes), 32));
}

std::string Routines::span_shared(std::string_view address, const BoundsText& bounds) const {
  return fmt::format(
      "  and.b32 {0}, {3}, {4:#x};\n{5}  add.u32 {1}, {0}, %ck_n;\n  mov.b32 {2}, {6};\n",
      bounds.low, bounds.high, bounds.object, address, ~shared_offset_mask,
      load_context("%ck_n", offsetof(Context, shared_bytes), 32), int{Bounds::all_shared});
}

std::string Routines::poll() {
  static_assert(offsetof(FaultRecord, taken) == 0);
  return fmt::format(R"(  add.u32 %ck_turns, %ck_turns, 0x1000000;
  setp.ne.u32 %ck_p, %ck_turns, 0;
  @%ck_p bra {0};
{1}  setp.eq.u64 %ck_p, %ck_x, 0;
  @%ck_p bra {0};
  ld.volatile.global.u32 %ck_n, [%ck_x];
  setp.ne.u32 %ck_p, %ck_n, 0;
  @%ck_p exit;
{0}:
)",
                     fresh_label(), load_context("%ck_x", offsetof(Context, record), 64));
}

std::string Routines::branch(const Instruction& instruction, const std::string& label,
                             bool ends_warp) {
  auto text = fmt::format("  @%ck_p bra {};\n", label);
  if (ends_warp) text = "  vote.sync.any.pred %ck_q, %ck_p, -1;\n" + text + "  @%ck_q exit;\n";
  if (instruction.guard.empty()) return text;
  return fmt::format("  {}.pred %ck_q, {};\n  and.pred %ck_p, %ck_p, %ck_q;\n{}",
                     instruction.guard_negated ? "not" : "mov", instruction.guard, text);
}

std::string Routines::name_fault(std::string_view guard, Action action, std::uint32_t site,
                                 std::uint32_t alignment) {
  static_assert(offsetof(FaultRecord, alignment) == offsetof(FaultRecord, action) + 2);
  return fmt::format("  {0}mov.b32 %ck_fault_action, {1};\n  {0}mov.b32 %ck_fault_site, {2};\n",
                     guard, static_cast<std::uint32_t>(action) | alignment << 16, site);
}

std::string Routines::leave(Action action, std::uint32_t site, std::uint32_t alignment) {
  return name_fault("", action, site, alignment) + "  bra $ck_report;\n";
}

std::string Routines::copy_text(std::string_view from, std::size_t offset) {
  return fmt::format(R"(  mov.b64 %ck_x, 0;
{0}:
  add.u64 %ck_y, {1}, %ck_x;
  ld.u8 %ck_n, [%ck_y];
  add.u64 %ck_y, %ck_entry, %ck_x;
  st.global.u8 [%ck_y+{2}], %ck_n;
  add.u64 %ck_x, %ck_x, 1;
  setp.ne.u32 %ck_p, %ck_n, 0;
  setp.lt.and.u64 %ck_p, %ck_x, {3}, %ck_p;
  @%ck_p bra {0};
)",
                     fresh_label(), from, offset, FaultRecord::text_size);
}

std::string Routines::report(bool has_assertions) {
  auto text = "$ck_report:\n" + load_context("%ck_entry", offsetof(Context, record), 64) +
              R"(  setp.eq.u64 %ck_p, %ck_entry, 0;
  @%ck_p trap;
  atom.global.exch.b32 %ck_n, [%ck_entry], 1;
  setp.ne.u32 %ck_p, %ck_n, 0;
  @%ck_p exit;
)";
  const auto store = [&text](int width, std::size_t offset, std::string_view value) {
    text += fmt::format("  st.global.b{} [%ck_entry+{}], {};\n", width, offset, value);
  };
  store(32, offsetof(FaultRecord, action), "%ck_fault_action");
  store(32, offsetof(FaultRecord, bytes), "%ck_fault_bytes");
  store(32, offsetof(FaultRecord, site), "%ck_fault_site");
  store(64, offsetof(FaultRecord, address), "%ck_fault_address");
  store(64, offsetof(FaultRecord, bounds.low), "%ck_fault_low");
  store(64, offsetof(FaultRecord, bounds.high), "%ck_fault_high");
  store(32, offsetof(FaultRecord, bounds.object), "%ck_fault_object");
  for (auto at = offsetof(Context, launch); at < sizeof(Context); at += 8) {
    text += load_context("%ck_x", at, 64);
    store(64, offsetof(FaultRecord, context) + at, "%ck_x");
  }
  for (std::size_t i = 0; i < 6; ++i) {
    text += fmt::format("  mov.u32 %ck_n, %{}.{};\n", i < 3 ? "ctaid" : "tid", "xyz"[i % 3]);
    store(32, (i < 3 ? offsetof(FaultRecord, block) : offsetof(FaultRecord, thread)) + i % 3 * 4,
          "%ck_n");
  }
  if (has_assertions) {
    text += fmt::format("  setp.ne.u32 %ck_p, %ck_fault_action, {};\n  @%ck_p exit;\n",
                        static_cast<int>(Action::assertion));
    text += copy_text("%ck_fault_address", offsetof(FaultRecord, condition));
    text += copy_text("%ck_fault_low", offsetof(FaultRecord, file));
  }
  return text + "  exit;\n";
}

}  // namespace cukiln::detail::ptx
