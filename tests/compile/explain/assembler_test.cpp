#include <fmt/core.h>

#include "support/support.hpp"

namespace {

/// `statements` are on line 6.
cukiln::Source kernel_around(std::string_view statements) {
  return test::ptx(fmt::format(
      ".func (.param .b32 r) f(.param .b32 a) {{ ret; }} .shared .u32 s[4]; .visible .entry k() "
      "{{\n"
      ".reg .b32 %r<3>; .reg .b64 %rd<3>; .reg .f32 %f<3>; .reg .f64 %fd<3>; .reg .pred %p<2>;\n"
      "{}\n}}",
      statements));
}

}  // namespace

TEST_CASE("each mistake in PTX has its own fix, and following it cures the mistake") {
  struct Row {
    const char *wrong, *says, *right;
  };
  for (const auto& row : std::vector<Row>{
           {"add.s64 %rd2, %rd1, %r1;", "'cvt.u64.u32 r, %r1;'",
            "cvt.u64.u32 %rd0, %r1; add.s64 %rd2, %rd1, %rd0;"},
           {"add.s32 %r2, %rd1, %r1;", "operand 2, '%rd1', is .b64 where .b32",
            "cvt.u32.u64 %r0, %rd1; add.s32 %r2, %r0, %r1;"},
           {"add.f32 %f2, %f1, %fd1;", "'cvt.rn.f32.f64 r, %fd1;'",
            "cvt.rn.f32.f64 %f0, %fd1; add.f32 %f2, %f1, %f0;"},
           {"add.s64 %r2, %rd1, %rd1;", "operand 1, '%r2'", "add.s64 %rd2, %rd1, %rd1;"},
           {"add.s32 %r2, %r1, %p1;", "'selp.b32 r, 1, 0, %p1;'",
            "selp.b32 %r0, 1, 0, %p1; add.s32 %r2, %r1, %r0;"},
           {"selp.b32 %r2, 1, 0, %r1;", "'setp.ne.b32 p, %r1, 0;'",
            "setp.ne.b32 %p1, %r1, 0; selp.b32 %r2, 1, 0, %p1;"},
           {"add.s64 %rd2, %r0, %r1;", "'%r0' is .b32, '%r1' is .b32", "add.s64 %rd2, %rd0, %rd1;"},
           {"mov.u32 %r3, 1;", "which gives %r0 to", ".reg .b32 %r3; mov.u32 %r3, 1;"},
           {"ad.s32 %r1, %r1, 1;", "spelling", "add.s32 %r1, %r1, 1;"},
           {"add.s32 %r1, %tid.x, 1;", "mov the special register",
            "mov.u32 %r1, %tid.x; add.s32 %r1, %r1, 1;"},
           {"cvt.f32.s32 %f1, %r1;", "add a rounding", "cvt.rn.f32.s32 %f1, %r1;"},
           {"cvt.rn.s32.f32 %r1, %f1;", ".rzi", "cvt.rzi.s32.f32 %r1, %f1;"},
           {"and.u32 %r1, %r1, 1;", ".b32 for logic", "and.b32 %r1, %r1, 1;"},
           {"ld.global.u32 %r1, [s];", "state space of the variable", "ld.shared.u32 %r1, [s];"},
           {"ld.v4.u32 {%r1, %r2}, [%rd1];", "as many registers", "ld.v2.u32 {%r1, %r2}, [%rd1];"},
           {"bar.sync 16;", "0 to 15", "bar.sync 15;"},
           {"bar.sync 1, 33;", "multiple of 32", "bar.sync 1, 32;"},
           {"bra away;", "before its use", "bra away; away: ret;"},
           {"call (%r1), f, ();", "an argument for each parameter", "call (%r1), f, (%r2);"},
           {"call (%r1), f, (%rd1);", "of the parameter", "call (%r1), f, (%r2);"},
           {".local .align 3 .b8 a[4];", "power of two", ".local .align 4 .b8 a[4];"},
           {"mul.s32 %r1, %r1, 2;", "add the modifier", "mul.lo.s32 %r1, %r1, 2;"},
           {"loop.top: bra loop_top;", "'loop_top'", "loop_top: bra loop_top;"},
           {".reg .b32 a.b;", "'a_b'", ".reg .b32 a_b;"},
       }) {
    INFO(row.wrong);
    REFUSAL(test::compile(kernel_around(row.wrong)))
        .is("invalid-ptx")
        .at("test.ptx", 6)
        .says(row.says);
    CHECK(test::compile(kernel_around(row.right)).kernels().size() == 1);
  }
}

TEST_CASE("an operand of inline asm gets the constraint that it needs") {
  REFUSAL(test::compile({"k.cu", R"x(__global__ void k(long* x, int i) {
  asm("add.s64 %0, %0, %1;" : "+l"(*x) : "r"(i));
})x"}))
      .at("k.cu", 2)
      .says("operand 3")
      .says("\"l\"");
}

TEST_CASE("a version that is too old gives way to the one that the PTX ISA names") {
  const auto with = [](std::string_view target, std::string_view body) {
    return test::compile({"k.ptx", fmt::format(".version 7.0\n.target {}\n.address_size 64\n"
                                               ".entry k() {{ {} }}",
                                               target, body)});
  };
  REFUSAL(with("sm_90", "")).says("raise .version to 7.8");
  REFUSAL(with("sm_86", "")).says("raise .version to 7.1");
  REFUSAL(with("sm_80", ".reg .b32 r; szext.clamp.u32 r, r, 3;")).says("raise .version to 7.6");
}

TEST_CASE("a limit that is passed names what uses the room") {
  const cukiln::Source shared{"k.cu", R"(
__shared__ int elsewhere[12000];
__global__ void other(int* x) { elsewhere[*x] = 1; *x = elsewhere[x[1]]; }
__device__ int f(int i) { __shared__ int tile[9000]; tile[i] = i; return tile[i / 2]; }
__global__ void k(int* x) { __shared__ int row[5000]; row[*x] = 1; *x = f(row[x[1]]); })"};
  for (const auto& others : {std::vector<cukiln::Source>{}, {test::ptx("")}}) {
    const auto refusal = REFUSAL(test::compile(shared, {.link = others}));
    refusal.is("resource-limit").says("tile', with 36000 bytes").says("row', with 20000 bytes");
    CHECK(!test::has(cukiln::to_text(refusal.diagnostic), "'elsewhere'"));
  }
  REFUSAL(test::compile(
              test::ptx(".const .b8 small[9000]; .const .b8 table[60000]; .entry k() { ret; }")))
      .is("resource-limit")
      .says("largest is 'table', with 60000 bytes");
  REFUSAL(test::compile(test::ptx(".entry k(.param .u32 a, .param .b8 b[40000]) { ret; }")))
      .is("resource-limit")
      .says("largest is parameter 1, with 40000 bytes");
}

TEST_CASE("a strange character in inline asm is named at its place") {
  const auto refusal = REFUSAL(test::compile({"k.cu", R"x(__global__ void k(int* x) {
  asm("mov.s32 %0, 1;\n"
      "add.s32 %0, %0, −1;" : "=r"(*x));
})x"}));
  refusal.is("invalid-text").at("k.cu", 3).says("U+2212");
  CHECK(refusal.diagnostic.column == 24);
}

TEST_CASE("the producer's source is blamed too, at compile time and in a launch") {
  const auto from_python = [](std::string_view statement) {
    return test::ptx(
        fmt::format(".extern .func g();\n.visible .entry k(.param .u64 x) {{\n"
                    ".reg .b64 p; ld.param.u64 p, [x];\n.loc 1 42 5\n{}\n}}\n"
                    ".file 1 \"model.py\"",
                    statement));
  };
  for (const auto* wrong : {"add.s32 p, p, 1;", "call g;", "mov.b64 p,, 1;"})
    REFUSAL(test::compile(from_python(wrong))).says("generated from model.py:42");
  const auto engine = test::device({.device = "emulator"});
  const auto x = engine.zeros<int>(1);
  test::refusal_of([&] {
    engine.kernel(from_python("st.u32 [p+4], 1;"), "k")({.grid = 1, .block = 1}, x);
    engine.synchronize();
  })
      .at("test.ptx", 8)
      .says("generated from model.py:42");
}
