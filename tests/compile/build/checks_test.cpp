#include "support/command.hpp"
#include "support/curand_sources.hpp"

namespace {

cukiln::Image checked_image(const cukiln::Source& source, cukiln::Options options = {}) {
  options.checked = true;
  return test::compile(source, options);
}

bool has_twin(const cukiln::Image& image) {
  return test::has(image.cubin(), "__cukiln_checked_") &&
         test::has(image.ptx().at(0), "$ck_report");
}

}  // namespace

TEST_CASE("rewritten PTX assembles, and without the option there is no trace of it") {
  const std::string text = "__global__ void k(int* x) { assert(*x); x[threadIdx.x] = 1; }";
  const auto plain = test::compile({"k.cu", text});
  CHECK(!test::has(plain.ptx().at(0) + plain.cubin(), "__cukiln_c"));
  for (const auto* option : {"-std=c++17", "-G"}) {
    const auto image = checked_image({"k.cu", text}, {.nvrtc_options = {option}});
    CHECK((has_twin(image) && image.warnings().empty() && image.kernels().size() == 1));
  }
  for (const auto* target : {"sm_75", "sm_120"})
    CHECK(has_twin(test::compile({"k.cu", text}, {.checked = true}, target)));
}

TEST_CASE("PTX that is written by hand assembles with checks") {
  const auto image = checked_image({"k.ptx", R"(.version 4.3
    .target sm_50
    .address_size 64
    .global .u32 g[4];
    .func nothing { ret; }
    .func (.reg .b64 out) next(.reg .b64 in) { ld.u64 out, [in+-8]; ret; }
    .global .u64 table[1] = {nothing};
    .visible .entry bare { call nothing; st.global.u32 [g+16], 1; st.local.u8 [64], 1; }
    .visible .entry k(.param .u64 p /* ) */) { .reg .b64 r, %r<12>, f; .reg .pred q; .reg .v2 .b64 v;
      .shared .u32 s[2];
      ld.param.u64 r, [p]; setp.eq.u64 q, r, 0;
      { .reg .b32 r; mov.u32 r, s+4; again: @!q st.shared.u32 [r], r; @q bra again; }
      @q call (%r11), next, (r);
      @q ld.u64 %r11, [%r11]; st.u64 [%r11], r; mov.b64 v.x, r;
      ld.global.u64 f, [table]; call f, (), table;
      one: .callprototype _ ; call f, one;
      some: .calltargets next; call (r), f, (r), some; })"});
  for (const auto& warning : image.warnings()) FAIL_CHECK(cukiln::to_text(warning));
  CHECK(has_twin(image));
}

TEST_CASE("large code, which assembles on two threads, gets its checks") {
  const auto padding = "asm volatile(\"// " + std::string(600'000, 'x') + "\");";
  const cukiln::Source other{"other.cu", "__device__ int one() { return 1; }"};
  for (const auto& image :
       {checked_image({"k.cu", "__global__ void k(int* x) { *x = 1; " + padding + "}"}),
        checked_image({"k.cu", "__device__ int one(); __global__ void k(int* x) { *x = one(); " +
                                   padding + "}"},
                      {.link = {other}})}) {
    CHECK(image.ptx().at(0).size() > 600'000);
    CHECK((has_twin(image) && image.warnings().empty()));
  }
}

TEST_CASE("what cannot be checked says so") {
  const auto warning_of = [](const cukiln::Image& image) {
    REQUIRE(image.warnings().size() == 1);
    return test::Refusal{image.warnings()[0]}.is("unchecked-code");
  };
  const auto image =
      checked_image({"k.cu", R"(__global__ void k(unsigned* x, cudaSurfaceObject_t s) {
    for (int i = 0; i < 2; ++i) x[i] = surf1Dread<unsigned>(s, 4 * i); })"});
  warning_of(image).at("k.cu", 2).says("'suld' runs unchecked");
  CHECK(has_twin(image));

  const auto plain = test::compile({"k.cu", "__global__ void k(int* x) { *x = 1; }"});
  const auto binary = checked_image({"k.cubin", plain.cubin()});
  warning_of(binary).says("without PTX");
  CHECK(binary.cubin() == plain.cubin());
  warning_of(checked_image({"again.ptx", image.ptx()[0]})).says("output of a checked compile");
  warning_of(checked_image(test::ptx(".entry k(.param .b8 p[4090]) { ret; }"))).says("parameters");
}
