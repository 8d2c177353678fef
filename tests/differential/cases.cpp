#include "differential/cases.hpp"

#include <fmt/core.h>

#include "emulator/arithmetic/forms.hpp"

namespace test::differential {
namespace {

using cukiln::detail::emulator::expand_pattern;
using cukiln::detail::emulator::Form;
using Cases = std::vector<Case>;
using enum Kind;

Case arithmetic_case(const Form& form, std::string_view number) {
  Case made{form.spelling, "", form.outputs, form.inputs};
  const bool has_two = form.outputs.size() == 2;
  const bool sets_carry = has_two && form.outputs[1] == carry;
  std::string call = form.spelling + (has_two && !sets_carry ? " o0|o1" : " o0");
  for (std::size_t i = 0; i < form.inputs.size(); ++i) {
    if (form.inputs[i] == carry) {
      made.code = fmt::format("add.cc.u32 r, i{}, -1; ", i);
    } else if (form.inputs[i] == literal) {
      call += fmt::format(", {}", number);
      made.name += fmt::format(" {}", number);
    } else {
      call += fmt::format(", i{}", i);
    }
  }
  // A comparison takes vector code only if it has one result.
  if (form.wide)
    made.vectorized_code = has_two ? form.spelling + " o0, i0, i1; not.pred o1, o0;" : call + ";";
  made.code += call + (sets_carry ? "; addc.u32 o1, 0, 0;" : ";");
  return made;
}

void add_arithmetic(Cases& cases) {
  for (const auto& [key, form] : cukiln::detail::emulator::form_table().forms()) {
    if (form.is_of_sm_100) continue;
    cases.push_back(arithmetic_case(form, "0x96"));
    if (form.inputs.back() != literal) continue;
    for (const auto* number : {"0x1E", "0xCA", "0x80"})
      cases.push_back(arithmetic_case(form, number));
  }
}

/// A case for each spelling of `pattern`, which takes the place of {0} in `code`.
void add_each(Cases& cases, std::string_view pattern, std::string_view code,
              const std::vector<Kind>& outputs, const std::vector<Kind>& inputs) {
  for (const auto& spelling : expand_pattern(pattern))
    cases.push_back({spelling, fmt::format(fmt::runtime(code), spelling), outputs, inputs});
}

/// `at` is the address, and `in` the modifier for its space.
void add_atomics(Cases& cases, const std::string& in, const std::string& at,
                 const std::string& prologue) {
  struct Row {
    const char* operations;
    Kind kind;
    int bits;
  };
  const auto first = cases.size();
  for (const auto& [operations, kind, bits] : std::initializer_list<Row>{
           {"{.add,.min,.max}{.u32,.s32}", b32, 32},
           {"{.inc,.dec}.u32", b32, 32},
           {"{.and,.or,.xor}.b32", b32, 32},
           {"{.add.u64,.min.u64,.max.u64,.min.s64,.max.s64,.and.b64,.or.b64,.xor.b64}", b64, 64},
           {".add.f32", f32, 32},
           {".add.f64", f64, 64},
           {".add.noftz.f16", f16, 16},
           {".add.noftz.bf16", bf16, 16},
           {".add.noftz.f16x2", f16x2, 32},
           {".add.noftz.bf16x2", bf16x2, 32}}) {
    const auto around = [&, bits = bits](std::string_view update) {
      return fmt::format("{0} st{1}.b{3} [{2}], i0; {4} ld.volatile{1}.b{3} o0, [{2}];", prologue,
                         in, at, bits, update);
    };
    add_each(cases, "atom" + in + operations, around("{0} o1, [" + at + "], i1;"), {kind, kind},
             {kind, kind});
    add_each(cases, "red" + in + operations, around("{0} [" + at + "], i1;"), {kind}, {kind, kind});
  }
  for (const auto& [kind, bits] : {std::pair(b16, 16), {b32, 32}, {b64, 64}}) {
    const auto code =
        fmt::format("{0} st{1}.b{3} [{2}], i0; {{0}}.b{3} o1, [{2}], i1", prologue, in, at, bits);
    const auto reading = fmt::format("; ld.volatile{}.b{} o0, [{}];", in, bits, at);
    add_each(cases, "atom" + in + ".cas", code + ", i2" + reading, {kind, kind},
             {kind, kind, kind});
    cases.back().name += fmt::format(".b{}", bits);
    if (bits == 16) continue;
    add_each(cases, "atom" + in + ".exch", code + reading, {kind, kind}, {kind, kind});
    cases.back().name += fmt::format(".b{}", bits);
  }
  if (prologue.empty()) return;
  for (auto i = first; i < cases.size(); ++i) cases[i].name += " after " + prologue;
}

void add_wide_atomics(Cases& cases) {
  const auto on_pair = [](int bits) {
    return fmt::format(
        ".reg .b{0} a, b; st.global.v2.b{0} [global], {{{{i0, i2}}}}; "
        "{{0}} {{{{a, b}}}}, [global], {{{{i1, i3}}}}; "
        "ld.volatile.global.v2.b{0} {{{{o0, o1}}}}, [global];",
        bits);
  };
  add_each(cases, "atom.global.add.v2.f32", on_pair(32), {f32, f32}, {f32, f32, f32, f32});
  for (const auto& [type, kind, bits] : {std::tuple("f16", f16, 16),
                                         {"bf16", bf16, 16},
                                         {"f16x2", f16x2, 32},
                                         {"bf16x2", bf16x2, 32}}) {
    add_each(cases, std::string("atom.global{.add,.min,.max}.noftz.v2.") + type, on_pair(bits),
             {kind, kind}, {kind, kind, kind, kind});
  }
  const std::string wide =
      ".reg .b128 a, b; st.global.v2.b64 [global], {{i0, i2}}; "
      "mov.b128 a, {{i1, i2}}; mov.b128 b, {{i3, i4}}; {0} a, [global], a";
  const std::string reading = "; ld.volatile.global.v2.b64 {{o0, o1}}, [global];";
  add_each(cases, "atom.global.cas.b128", wide + ", b" + reading, {b64, b64}, std::vector(5, b64));
  add_each(cases, "atom.global.exch.b128", wide + reading, {b64, b64}, std::vector(5, b64));
}

void add_transfers(Cases& cases) {
  for (const std::string space : {"global", "shared", "local"}) {
    const auto fill = fmt::format("st.{0}.v2.b64 [{0}], {{{{i0, i1}}}}; ", space);
    add_each(cases, "ld." + space + "{.u,.s,.b}{8,16,32,64}", fill + "{0} o0, [" + space + "+8];",
             {b64}, {b64, b64});
    add_each(cases, "ld." + space + ".v2{.u,.s}{8,16,32}",
             fill + "{0} {{o0, o1}}, [" + space + "+8];", {b32, b32}, {b64, b64});
    add_each(cases, "ld." + space + ".v4{.u,.s}{8,16,32}",
             fill + "{0} {{_, o0, r, o1}}, [" + space + "];", {b32, b32}, {b64, b64});
    const auto read_all = fmt::format(" ld.{0}.v2.b64 {{{{o0, o1}}}}, [{0}];", space);
    add_each(cases, "st." + space + ".b{8,16,32,64}",
             fill + "{0} [" + space + "+8], i2;" + read_all, {b64, b64}, {b64, b64, b64});
    add_each(cases, "st." + space + ".v4.b{8,16,32}",
             fill + "{0} [" + space + "], {{i2, i3, i4, i2}};" + read_all, {b64, b64},
             {b64, b64, b32, b32, b32});
    for (const auto* other : {"global", "shared", "local", "const"}) {
      cases.push_back({fmt::format("isspacep.{} of {}", other, space),
                       fmt::format("cvta.{0}.u64 w, {0}; isspacep.{1} o0, w;", space, other),
                       {predicate},
                       {}});
    }
  }
  cases.insert(
      cases.end(),
      {{"mov.b32 from halves", "mov.b32 o0, {i0, i1};", {b32}, {b16, b16}},
       {"mov.b64 from halves", "mov.b64 o0, {i0, i1};", {b64}, {b32, b32}},
       {"mov.b64 from quarters", "mov.b64 o0, {i0, i1, i2, i3};", {b64}, {b16, b16, b16, b16}},
       {"mov.b32 to halves", "mov.b32 {o0, o1}, i0;", {b16, b16}, {b32}},
       {"mov.b64 to halves", "mov.b64 {o0, o1}, i0;", {b32, b32}, {b64}},
       {"mov.b64 to quarters", "mov.b64 {_, o0, _, o1}, i0;", {b16, b16}, {b64}},
       {"a negated predicate",
        "setp.lt.and.s32 o0|o1, i0, i1, !i2;",
        {predicate, predicate},
        {b32, b32, predicate}},
       {"a double as a single", "add.f32 o0, i0, 0.1;", {f32}, {f32}},
       {"cvt into a wider register",
        "cvt.s8.s32 o0, i0; cvt.rzi.u16.f32 o1, i1;",
        {b32, b32},
        {b32, f32}}});
}

void add_collectives(Cases& cases) {
  add_each(cases, "shfl.sync{.up,.down,.bfly,.idx}.b32", "{0} o0|o1, i0, i1, i2, -1;",
           {b32, predicate}, {b32, b32, b32});
  // The predicate i1 divides each warp in two, and r is the mask of a lane's part.
  const std::string parts = "vote.sync.ballot.b32 r, i1, -1; @!i1 not.b32 r, r; ";
  const std::string rarely = "setp.lt.u32 p, i0, 3; ";
  add_each(cases, "vote.sync{.all,.any,.uni}.pred", parts + rarely + "{0} o0, p, r; {0} o1, !p, r;",
           {predicate, predicate}, {b32, predicate});
  add_each(cases, "vote.sync.ballot.b32", parts + rarely + "{0} o0, p, r; and.b32 o0, o0, r;",
           {b32}, {b32, predicate});
  add_each(cases, "redux.sync{.add,.min,.max}{.u32,.s32}", parts + "{0} o0, i0, r;", {b32},
           {b32, predicate});
  add_each(cases, "redux.sync{.and,.or,.xor}.b32", parts + "{0} o0, i0, r;", {b32},
           {b32, predicate});
  add_each(cases, "elect.sync", parts + "{0} o0|o1, r;", {b32, predicate}, {b32, predicate});
  for (const auto& [type, kind] : {std::pair(".b32", b32), {".b64", b64}}) {
    add_each(cases, std::string("match.any.sync") + type, parts + "{0} o0, i2, r;", {b32},
             {b32, predicate, kind});
    cases.push_back({std::string("match.all.sync") + type,
                     parts + "match.all.sync" + type + " o0|o1, i3, r;",
                     {b32, predicate},
                     {b32, predicate, b32, kind}});
    // The second operand stays the same for many threads on end.
    cases.push_back({std::string("match.all.sync") + type + " in a whole warp",
                     std::string("match.all.sync") + type + " o0|o1, i1, -1;",
                     {b32, predicate},
                     {kind, kind}});
  }
  add_each(cases, "barrier.red.popc.u32", rarely + "{0} o0, 1, p;", {b32}, {b32});
  add_each(cases, "barrier.red{.and,.or}.pred", rarely + "{0} o0, 1, p; {0} o1, 2, 256, !p;",
           {predicate, predicate}, {b32});
  add_each(cases, "%{laneid,lanemask_eq,lanemask_lt,lanemask_le,lanemask_gt,lanemask_ge}",
           "mov.u32 o0, {0};", {b32}, {});
  add_each(cases, "%{tid,ntid,ctaid,nctaid}{.x,.y,.z}", "mov.u32 o0, {0};", {b32}, {});
}

}  // namespace

std::vector<Case> all_cases() {
  Cases cases;
  add_arithmetic(cases);
  for (const std::string space : {"global", "shared"}) {
    add_atomics(cases, "." + space, space, "");
    add_atomics(cases, "", "w", fmt::format("cvta.{0}.u64 w, {0};", space));
  }
  add_wide_atomics(cases);
  add_transfers(cases);
  add_collectives(cases);
  return cases;
}

}  // namespace test::differential
