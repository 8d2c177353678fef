#include "ptx/checks/barriers.hpp"

#include <fmt/format.h>

#include "ptx/checks/body.hpp"

// From the lowest up, a barrier's word has 16 bits each for: the threads that have arrived, their
// votes, the votes of the last round, and the number of the round. As in hardware, a warp counts as
// 32 threads.
namespace cukiln::detail::ptx {
namespace {

/// Puts the address of the barrier's word in %ck_entry, which holds that of the first block's.
std::string find_barrier_word(std::string_view number) {
  static_assert(barrier_bytes_per_block == 16 * 8);
  return fmt::format(R"(  mov.u32 %ck_n, %ctaid.z;
  mov.u32 %ck_m, %nctaid.y;
  mov.u32 %ck_spare32, %ctaid.y;
  mad.lo.u32 %ck_n, %ck_n, %ck_m, %ck_spare32;
  mov.u32 %ck_m, %nctaid.x;
  mov.u32 %ck_spare32, %ctaid.x;
  mad.lo.u32 %ck_n, %ck_n, %ck_m, %ck_spare32;
  and.b32 %ck_m, {}, 15;
  mad.lo.u32 %ck_n, %ck_n, 16, %ck_m;
  mad.wide.u32 %ck_entry, %ck_n, 8, %ck_entry;
)",
                     number);
}

/// Adds the warp and its votes, which are in %ck_m. Each lane gets the round in %ck_m.
std::string arrive_at_barrier(std::string_view count, const std::string& label) {
  return fmt::format(R"(  membar.cta;
  setp.eq.u32 %ck_p, %ck_m, %ck_m;
  vote.sync.ballot.b32 %ck_n, %ck_p, -1;
  bfind.u32 %ck_n, %ck_n;
  mad.lo.u32 %ck_m, %ck_m, 0x10000, 32;
  cvt.u64.u32 %ck_spare64, %ck_m;
  mov.u32 %ck_m, %laneid;
  setp.ne.u32 %ck_p, %ck_m, %ck_n;
  @%ck_p bra {0}_arrived;
{0}_again:
  ld.volatile.global.u64 %ck_x, [%ck_entry];
  add.u64 %ck_y, %ck_x, %ck_spare64;
  mov.b64 {{%ck_low32, %ck_high32}}, %ck_y;
  and.b32 %ck_m, %ck_low32, 0xFFFF;
  setp.ge.u32 %ck_p, %ck_m, {1};
  shr.u32 %ck_m, %ck_low32, 16;
  and.b32 %ck_high32, %ck_high32, 0xFFFF0000;
  add.u32 %ck_high32, %ck_high32, 0x10000;
  or.b32 %ck_high32, %ck_high32, %ck_m;
  mov.b32 %ck_low32, 0;
  @%ck_p mov.b64 %ck_y, {{%ck_low32, %ck_high32}};
  atom.global.cas.b64 %ck_y, [%ck_entry], %ck_x, %ck_y;
  setp.ne.u64 %ck_p, %ck_y, %ck_x;
  @%ck_p bra {0}_again;
  shr.u64 %ck_x, %ck_x, 48;
  cvt.u32.u64 %ck_m, %ck_x;
{0}_arrived:
  shfl.sync.idx.b32 %ck_m, %ck_m, %ck_n, 31, -1;
)",
                     label, count);
}

/// Leaves the round's votes in %ck_n.
std::string wait_at_barrier(const std::string& label, Routines& routines) {
  return fmt::format(R"({0}_wait:
{1}  ld.volatile.global.u64 %ck_x, [%ck_entry];
  mov.b64 {{%ck_low32, %ck_high32}}, %ck_x;
  shr.u32 %ck_n, %ck_high32, 16;
  setp.eq.u32 %ck_p, %ck_n, %ck_m;
  @%ck_p bra {0}_wait;
  and.b32 %ck_n, %ck_high32, 0xFFFF;
  membar.cta;
  bar.warp.sync -1;
)",
                     label, routines.poll());
}

}  // namespace

bool is_counted_barrier(const Instruction& instruction) {
  if (instruction.opcode != "bar" && instruction.opcode != "barrier") return false;
  return instruction.operands.size() == (has_modifier(instruction, ".red") ? 4 : 2);
}

std::string replace_barrier(const Instruction& barrier, const std::string& done,
                            Routines& routines) {
  const auto& operands = barrier.operands;
  const bool votes = has_modifier(barrier, ".red");
  const bool needs_all = has_modifier(barrier, ".and");  // Then it counts the votes against.
  const auto label = routines.fresh_label();
  auto text = routines.load_context("%ck_entry", offsetof(Context, barriers), 64) +
              fmt::format("  setp.eq.u64 %ck_p, %ck_entry, 0;\n  @%ck_p bra {};\n", label) +
              find_barrier_word(operands[votes ? 1 : 0].text);
  text += votes ? fmt::format("  vote.sync.ballot.b32 %ck_m, {}{}, -1;\n  popc.b32 %ck_m, %ck_m;\n",
                              operands[3].negated != needs_all ? "!" : "", operands[3].name)
                : "  mov.b32 %ck_m, 0;\n";
  text += arrive_at_barrier(operands[votes ? 2 : 1].text, label);
  if (!has_modifier(barrier, ".arrive")) text += wait_at_barrier(label, routines);
  if (has_modifier(barrier, ".popc")) {
    text += fmt::format("  mov.b32 {}, %ck_n;\n", operands[0].text);
  } else if (votes) {
    text += fmt::format("  setp.{}.u32 {}, %ck_n, 0;\n", needs_all ? "eq" : "ne", operands[0].text);
  }
  return text + fmt::format("  bra {};\n{}:\n", done, label);
}

}  // namespace cukiln::detail::ptx
