#include "support/support.hpp"

namespace {

const cukiln::Source caller{
    "main.cu",
    "extern \"C\" __device__ int helper(int);\n__global__ void k(int* x) {\n  *x = helper(*x);\n}"};
const cukiln::Source helper_source{"helper.cu",
                                   "\nextern \"C\" __device__ int helper(int x) { return x + 1; }"};

cukiln::Source helper_ptx(const std::string& linkage, const std::string& parameter) {
  return test::ptx(linkage + " .func (.param .b32 r) helper(.param " + parameter +
                       " x) { st.param.b32 [r], 1; ret; }",
                   "helper.ptx");
}

}  // namespace

TEST_CASE("CUDA and PTX units link") {
  CHECK(test::compile(caller, {.link = {helper_source}}).ptx().size() == 2);
  CHECK(test::compile(caller, {.link = {helper_ptx(".visible", ".b32")}}).ptx().size() == 2);
  CHECK(test::compile(helper_ptx(".visible", ".b32"), {.kernels = {"k"}, .link = {caller}})
            .kernels()
            .size() == 1);
}

TEST_CASE("LTO inlines across units, and leaves no PTX") {
  CHECK(test::has(test::compile(caller, {.link = {helper_source}}).cubin(), ".text.helper"));
  const auto image = test::compile(caller, {.link = {helper_source}, .lto = true});
  CHECK(!test::has(image.cubin(), ".text.helper"));
  CHECK(image.ptx().empty());
  CHECK(image.kernels().size() == 1);
}

TEST_CASE("an unresolved symbol names its caller, and a near definition") {
  REFUSAL(test::compile(caller))
      .is("unresolved-symbol")
      .at("main.cu", 3)
      .says("'helper' is called")
      .says("kernel 'k'");
  REFUSAL(test::compile(caller, {.link = {{"b.cu", "__device__ int helper(int x) { return x; }"}}}))
      .says("b.cu defines 'helper(int)'");
  REFUSAL(test::compile(caller, {.link = {helper_ptx("", ".b32")}})).says("other units cannot see");
  REFUSAL(test::compile(test::ptx(
              ".extern .func _ZN5noise6sampleEv();\n.func step() { call _ZN5noise6sampleEv; }\n"
              ".visible .entry walk() { call step; }")))
      .is("unresolved-symbol")
      .at("test.ptx", 4)
      .says("'noise::sample()' is called but never defined")
      .says("kernel 'walk'");
  REFUSAL(test::compile({"v.cu", "extern __device__ int v;\n__global__ void k(int* x) { *x = v; }"},
                        {.link = {helper_source}}))
      .is("unresolved-symbol")
      .at("v.cu", 2)
      .says("'v' is used");
}

TEST_CASE("what is declared and not needed, or comes from the driver, is not unresolved") {
  CHECK(test::compile(test::ptx(".extern .func unused();\n.visible .entry k() { ret; }"))
            .kernels()
            .size() == 1);
  const cukiln::Source system{"s.cu",
                              "__global__ void k(int n) { extern __shared__ int s[]; void* p = "
                              "malloc(n); printf(\"%p %d\", p, s[n]); free(p); }"};
  CHECK(test::compile(system, {.link = {helper_source}}).kernels().size() == 1);
}

TEST_CASE("a duplicate definition, which nvJitLink lets pass, shows both places") {
  for (const bool lto : {false, true}) {
    REFUSAL(test::compile(caller,
                          {.link = {helper_source, helper_ptx(".visible", ".b32")}, .lto = lto}))
        .is("duplicate-symbol")
        .at("helper.ptx", 4)
        .says("helper.cu:2: note: the other");
  }
  CHECK(test::compile(caller, {.link = {helper_ptx(".weak", ".b32"), helper_source}})
            .kernels()
            .size() == 1);
}

TEST_CASE("a declaration unlike its definition, which nvJitLink lets pass, shows both") {
  REFUSAL(test::compile(caller, {.link = {helper_ptx(".visible", ".b64")}}))
      .is("symbol-mismatch")
      .at("main.cu", 3)
      .says("(4) -> 4")
      .says("(8) -> 4")
      .says("helper.ptx:4");
  REFUSAL(test::compile({"v.cu", "extern __device__ int v;\n__global__ void k() { v = 1; }"},
                        {.link = {{"d.cu", "__device__ double v;"}}}))
      .is("symbol-mismatch")
      .says("4 bytes")
      .says("8 bytes");
}

TEST_CASE("a kernel that launches a kernel gets the device runtime") {
  const auto image = test::compile(
      {"k.cu", "__global__ void leaf() {}\n__global__ void root() { leaf<<<1, 1>>>(); }"});
  CHECK(image.kernels().size() == 2);
  CHECK(image.times().back().stage == "link");
}
