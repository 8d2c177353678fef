// An option takes effect, or is refused.
#include "image/cubin.hpp"
#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

const cukiln::Source hungry{"k.cu", R"(__global__ void k(float* x) {
  float v[48];
  for (int i = 0; i < 48; ++i) v[i] = x[i * 32 + threadIdx.x];
  __syncthreads();
  for (int i = 0; i < 48; ++i) x[i * 32 + threadIdx.x] = v[i] * v[47 - i] + sqrtf(v[i]) / v[0];
})"};

int registers_of(const cukiln::Image& image) {
  int most = 0;
  for (const auto& [name, usage] : cukiln::detail::kernel_usage("", image.cubin()))
    most = std::max(most, usage.registers);
  return most;
}

/// The machine code alone: the rest of a cubin records the options.
std::string code_of(const cukiln::Image& image) {
  std::string code;
  for (const auto& [name, offset, size] : cukiln::detail::sections_of("", image.cubin())) {
    if (name.starts_with(".text.")) code += image.cubin().substr(offset, size);
  }
  return code;
}

}  // namespace

TEST_CASE("the assembler's options reach it under lto, under checks and for PTX") {
  const cukiln::Source ptx{"k.ptx", test::compile(hungry).ptx().at(0)};
  for (auto [source, options] :
       std::vector<cukiln::Job>{{hungry, {.lto = true}}, {hungry, {.checked = true}}, {ptx}}) {
    const auto plain = test::compile(source, options);
    CHECK(registers_of(plain) > 40);
    for (const auto& words :
         std::vector<test::Words>{{"--maxrregcount=40"}, {"-Xptxas", "-maxrregcount=40"}}) {
      options.nvrtc_options = words;
      CHECK(registers_of(test::compile(source, options)) <= 40);
    }
    options.nvrtc_options = {"--ptxas-options=-O0"};
    CHECK(code_of(test::compile(source, options)) != code_of(plain));
  }
}

TEST_CASE("an option that the assembler refuses is not blamed on the architecture") {
  const auto refusal =
      REFUSAL(test::compile(hungry, {.nvrtc_options = {"-Xptxas=-maxrregcount=many"}}));
  CHECK(refusal.says("maxrregcount").diagnostic.code != "architecture-mismatch");
}

TEST_CASE("the options of arithmetic take effect under lto") {
  const auto plain = code_of(test::compile(hungry, {.lto = true}));
  for (const auto* option : {"--prec-div=false", "--prec-sqrt=false", "--ftz=true", "--fmad=false"})
    CHECK(code_of(test::compile(hungry, {.lto = true, .nvrtc_options = {option}})) != plain);
  CHECK(code_of(test::compile(hungry, {.lto = true, .fast_math = true})) != plain);
  CHECK(code_of(test::compile(hungry, {.lto = true, .nvrtc_options = {"--fmad=true"}})) == plain);
}

TEST_CASE("the linker's options for the code take effect without lto too") {
  const auto with = [](const std::string& option) {
    return test::compile(hungry, {.linker_options = {option}});
  };
  CHECK(registers_of(with("-maxrregcount=40")) <= 40);
  const auto plain = code_of(with("-fma=1"));
  for (const auto* option : {"-fma=0", "-ftz=1", "-prec-div=0", "-Xptxas=-O0"})
    CHECK(code_of(with(option)) != plain);
}

TEST_CASE("an option that can have no effect on compiled code is refused") {
  const test::Scratch scratch;
  cukiln::Compiler().write_bundle(scratch.path("k.bundle"), hungry, {"sm_90"});
  const auto image = test::compile(hungry);
  const auto bundle = cukiln::Source::file(scratch.path("k.bundle"));
  const cukiln::Source cubin{"k.cubin", image.cubin()};
  for (const auto& source : {bundle, cubin, cukiln::Source("k.ptx", image.ptx().at(0))}) {
    REFUSAL(test::compile(source, {.defines = {{"N", 64}}}))
        .is("invalid-option")
        .says("the macro N");
    REFUSAL(test::compile(source, {.fast_math = true})).says("fast math");
    REFUSAL(test::compile(source, {.lto = true})).says("link-time");
    REFUSAL(test::compile(source, {.nvrtc_options = {"--fmad=false"}})).says("--fmad=false");
    CHECK(test::compile(source, {.kernels = {"k"}}).kernels().size() == 1);
  }
  for (const auto& source : {bundle, cubin})
    REFUSAL(test::compile(source, {.linker_options = {"-maxrregcount=32"}})).says("no effect");
  test::cukiln_json({"compile", bundle.path(), "--arch", "sm_90", "-D", "N=64"})
      .refusal(2)
      .says("a bundle");
}

TEST_CASE("a source's defaults apply to it alone, unless the options override them") {
  const auto source = test::storing("A + B + C + __cplusplus / 100 % 100")
                          .with_defaults({"A=1000", "B=200"}, {"-D", "C=30000", "-std=c++20"});
  const auto number = [&source](const cukiln::Options& options) {
    return test::stored_number(test::compile(source, options));
  };
  CHECK(number({}) == 31'220);
  CHECK(number({.defines = {{"A", 4000}, {"C", 0}}}) == 4220);
  CHECK(number({.nvrtc_options = {"-DB=500", "--std=c++17"}}) == 31'517);
  const auto other = cukiln::Source("other.cu", "static_assert(A == 7);").with_defaults({"A=7"});
  CHECK(number({.link = {other}}) == 31'220);

  const auto sized =
      test::storing("CUKILN_MULTIPROCESSORS").with_defaults({"CUKILN_MULTIPROCESSORS=5"});
  CHECK(test::stored_number(test::compile(sized)) == 5);
  CHECK(test::stored_number(cukiln::Engine({.device = "emulator"}).compile(sized)) == 132);
}
