#include <fmt/core.h>

#include <random>

#include "support/kernels.hpp"

namespace {

/// Moves four pointers about at random, among two buffers, a variable and shared memory, and then
/// stores through the one that argument 3 names, at the offset in argument 2.
std::string wandering_pointers(std::mt19937& random) {
  std::string text = R"(.global .align 8 .b8 g[24]; .global .u64 kept;
.func (.param .b64 out) same(.param .b64 in) { .reg .b64 r; ld.param.b64 r, [in]; st.param.b64 [out], r; ret; }
.entry k(.param .u64 x, .param .u64 y, .param .u64 offset, .param .u32 which) {
.reg .b64 p<4>, n, t; .reg .b32 w, s32; .reg .pred yes, no; .shared .align 8 .b8 s[16];
ld.param.u64 p0, [x]; ld.param.u64 p1, [y]; ld.param.u64 n, [offset]; ld.param.u32 w, [which];
cvta.global.u64 p2, g; mov.u32 s32, s; cvt.u64.u32 p3, s32; cvta.shared.u64 p3, p3;
setp.lt.u32 yes, w, 9; not.pred no, yes;
)";
  // Only global pointers pass through memory, and each step keeps them within their objects.
  constexpr std::array steps{
      "{2} mov.b64 p{0}, p{1};",
      "{2} add.s64 p{0}, p{1}, 8; {2} sub.s64 p{0}, p{0}, 8;",
      "selp.b64 p{0}, p{1}, p{0}, yes;",
      "selp.b64 p{0}, p{1}, p{0}, no;",
      "{2} and.b64 p{0}, p{1}, -8;",
      "sub.s64 t, 0, n; add.s64 p{0}, n, p{1}; add.s64 p{0}, p{0}, t; mov.b64 t, p{1};",
      "mad.wide.u32 p{0}, w, 0, p{1};",
      "{{ .reg .pred q; .reg .b64 n; isspacep.global q, p{1}; mov.b64 n, p{1};"
      " @q st.global.u64 [kept], n; @q ld.global.u64 p{0}, [kept]; }}",
      "{{ .reg .pred q; isspacep.global q, p{1}; @!q bra L; {{ .param .b64 a, b; st.param.b64 [a], "
      "p{1};"
      " call (b), same, (a); ld.param.b64 p{0}, [b]; }} L: }}"};
  for (int i = 0; i < 6; ++i) {
    const std::array<std::size_t, 4> draws{random(), random(), random(), random()};
    text += fmt::format(fmt::runtime(steps[draws[0] % steps.size()]), draws[1] % 4, draws[2] % 4,
                        std::array{"", "@yes", "@!yes"}[draws[3] % 3]) +
            "\n";
  }
  for (int i = 0; i < 4; ++i)
    text += fmt::format("setp.eq.u32 yes, w, {0}; add.s64 t, p{0}, n; @yes st.u32 [t+4], w;\n", i);
  return text + "}";  // With no line end, which nvJitLink must not be given.
}

}  // namespace

TEST_CASE(
    "property: wherever a pointer has been, a checked launch reports what the emulator does") {
  std::mt19937 random(8);
  const std::array engines{test::device(), test::emulator()};
  int faults = 0;
  for (int round = 0; round < 40; ++round) {
    const auto source = test::ptx(wandering_pointers(random));
    INFO(source.content());
    std::array<std::string, 2> reports;
    for (const int side : {0, 1}) {
      const auto kernel = engines[side].kernel(source, "k", {.checked = side == 0});
      const auto x = engines[side].zeros<char>(32);
      const auto y = engines[side].zeros<char>(41);
      for (unsigned which = 0; which < 4; ++which) {
        for (const long offset : {-4, 1, 8, 12, 20, 28, 32, 36}) {
          const auto report =
              REFUSAL(kernel(cukiln::threads(1), x, y, offset, which), engines[side].synchronize());
          reports[side] +=
              fmt::format("{} {}\n", report.diagnostic.line, report.diagnostic.message);
          faults += side == 0 && !report.diagnostic.code.empty() ? 1 : 0;
        }
      }
    }
    REQUIRE(reports[0] == reports[1]);
  }
  CHECK((faults > 300 && faults < 1000));
}
