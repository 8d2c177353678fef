#include "compile/build/inputs.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/signatures.hpp"
#include "support/command.hpp"
#include "support/mutate.hpp"

using namespace cukiln::detail;

namespace {

constexpr auto binary_source = R"(
struct Big { char bytes[20000]; };
__constant__ float taps[3];
extern "C" __global__ void plain(int* x, float y, char c) { *x = y * taps[c]; }
extern "C" __global__ void large(Big big, char* x) { *x = big.bytes[*x]; })";

const std::string& cubin_90() {
  static const auto bytes = test::nvcc(binary_source, {"-cubin", "-arch=sm_90"});
  return bytes;
}

const std::string& mixed_fatbin() {
  static const auto bytes =
      test::nvcc(binary_source, {"-fatbin", "-gencode=arch=compute_80,code=sm_80",
                                 "-gencode=arch=compute_90a,code=sm_90a",
                                 "-gencode=arch=compute_86,code=compute_86"});
  return bytes;
}

}  // namespace

TEST_CASE("a cubin gives its kernels and their parameters' sizes") {
  std::vector<std::string> found;
  for (const auto& kernel : test::compile({"k.cubin", cubin_90()}).kernels())
    found.push_back(to_string(kernel));
  std::sort(found.begin(), found.end());
  CHECK(found ==
        std::vector<std::string>{"large(.b8[20000], .b8[8])", "plain(.b8[8], .b8[4], .b8[1])"});
}

TEST_CASE("a cubin needs no toolkit") {
  const cukiln::Compiler without_toolkit({.toolkit_dir = "/nonexistent"});
  CHECK(without_toolkit.compile({"k.cubin", cubin_90()}, "sm_90").cubin() == cubin_90());
}

TEST_CASE("a cubin's architecture is read as it was given to the compiler") {
  for (const std::string target : {"sm_75", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_120a"}) {
    for (const auto* option : {"-rdc=false", "-rdc=true", "-G"}) {
      const auto image = test::compile(
          {"k.cu", "__device__ int v; __global__ void k() { __shared__ int s[99]; v = s[v]; }"},
          {.nvrtc_options = {option}}, target);
      CHECK(to_string(inspect_cubin("k", image.cubin()).architecture) == target);
    }
  }
}

TEST_CASE("a cubin for another architecture names both") {
  REFUSAL(test::compile({"k.cubin", cubin_90()}, {}, "sm_80"))
      .is("architecture-mismatch")
      .says("built for sm_90")
      .says("on sm_80");
  REFUSAL(test::compile({"k.cubin", cubin_90()}, {}, "sm_100"))
      .is("architecture-mismatch")
      .says("fix: build it for sm_100");
}

TEST_CASE("a foreign file is not taken for a cubin") {
  REFUSAL(test::compile(cukiln::Source::file("/proc/self/exe")))
      .is("invalid-binary")
      .says("another processor");
  REFUSAL(test::compile({"k.cubin", "hello"})).is("invalid-binary").says("ELF");
  REFUSAL(test::compile({"k.fatbin", ""})).is("invalid-binary");
}

TEST_CASE("a relocatable cubin links, and a finished one is refused rather than dropped") {
  const cukiln::Source user{
      "k.cu", "__device__ int helper(int);\n__global__ void k(int* x) { *x = helper(*x); }"};
  const cukiln::Source library{"lib.cubin",
                               test::nvcc("__device__ int v; __shared__ int s[9999]; __device__ "
                                          "int helper(int x) { return v + s[x]; }",
                                          {"-cubin", "-rdc=true", "-arch=sm_90"})};
  CHECK(test::compile(user, {.link = {library}}).kernels().size() == 1);
  REFUSAL(test::compile(user, {.link = {library, library}})).is("duplicate-symbol");
  REFUSAL(test::compile(user, {.link = {library, {"done.cubin", cubin_90()}}}))
      .is("link-error")
      .says("done.cubin")
      .says("-rdc=true");
  REFUSAL(test::compile(
              {"k.cubin", test::nvcc(user.content(), {"-cubin", "-rdc=true", "-arch=sm_90"})}))
      .is("unresolved-symbol")
      .says("helper(int)");
}

TEST_CASE("a fatbin yields the best cubin, else its PTX, else a list of what it holds") {
  const cukiln::Source source{"k.fatbin", mixed_fatbin()};
  CHECK(test::compile(source, {}, "sm_90").target() == "sm_90a");
  CHECK(test::compile(source, {}, "sm_89").target() == "sm_80");
  CHECK(test::has(test::compile(source, {}, "sm_120").ptx().at(0), ".target sm_86"));
  REFUSAL(test::compile(source, {}, "sm_75"))
      .is("architecture-mismatch")
      .says("a cubin for sm_90a")
      .says("PTX for sm_86");
}

TEST_CASE("a fatbin's cubin comes out the same under each compression") {
  for (const auto* mode : {"--compress-mode=size", "--compress-mode=speed"}) {
    const auto bytes =
        test::nvcc(binary_source, {"-fatbin", "-arch=sm_90", "-Xfatbin=-compress-all", mode});
    CHECK(bytes.size() < cubin_90().size());
    CHECK(Fatbin("k", bytes, {90}).unpack(Fatbin::Kind::cubin) == cubin_90());
  }
}

TEST_CASE("property: a cubin or fatbin that is cut anywhere is refused") {
  for (std::size_t size = 0; size < cubin_90().size(); size += 37) {
    REFUSAL(test::compile({"k.cubin", cubin_90().substr(0, size)})).is("invalid-binary");
  }
  for (std::size_t size = 0; size < mixed_fatbin().size(); size += 371) {
    REFUSAL(test::compile({"k.fatbin", mixed_fatbin().substr(0, size)})).is("invalid-binary");
  }
}

TEST_CASE("property: damage anywhere gives a result or a diagnostic") {
  std::mt19937 random(6);
  const auto small =
      test::nvcc("__global__ void k(int* x) { *x = 1; }", {"-fatbin", "-arch=sm_90"});
  const auto archive =
      test::nvcc("__device__ int f() { return 1; }", {"-lib", "-rdc=true", "-arch=sm_90"});
  int refused = 0;
  for (int round = 0; round < 4000; ++round) {
    try {
      for (const auto& input : unpack_inputs(
               {{"k.fatbin", test::mutated(round % 2 == 0 ? small : archive, random)}, {}, {{90}}}))
        inspect_cubin("k", input.source.content());
    } catch (const cukiln::Error& error) {
      ++refused;
      REQUIRE((error.code() == "invalid-binary" || error.code() == "architecture-mismatch"));
    }
  }
  CHECK(refused > 500);
}
