#include "compile/adapt/minimal.hpp"

#include <set>

#include "compile/adapt/adapter.hpp"
#include "compile/tools/header_listing.hpp"
#include "support/numbers.hpp"

namespace {

using namespace cukiln::detail;

const Toolkit& toolkit_with_minimal() {
  static const Toolkit toolkit(search_places(""), 0);
  if (!toolkit.info().abilities.minimal) test::skip("this NVRTC has no --minimal");
  return toolkit;
}

bool is_minimal(const std::string& text, const cukiln::Options& options = {}) {
  const cukiln::Source source{"k.cu", text};
  const Dump dump(source, options, "sm_90");
  Dependencies dependencies;
  Adapter adapter(source, options, toolkit_with_minimal().headers().directories, dump,
                  dependencies);
  return can_be_minimal(adapter.program(), adapter.input());
}

std::set<std::string> built_in_macros(std::vector<std::string> arguments) {
  arguments.emplace_back("-Xcudafe=--list_macros");
  Dependencies dependencies;
  const auto list =
      HeaderListing().preprocess(toolkit_with_minimal(), {{{"k.cu", ""}}, arguments}, dependencies);
  std::set<std::string> names;
  for (const auto& macro : outline_of(list.ptx).macros) names.emplace(macro.name);
  return names;
}

}  // namespace

TEST_CASE("a plain kernel is compiled with --minimal, to the code that it has without") {
  const std::string text = R"(// A CUDA kernel without textures.
    #if __CUDA_ARCH__ >= 800
    extern "C" __global__ void k(float4* v, unsigned* count) {
      __shared__ float s[32];
      s[threadIdx.x] = sinf(v[threadIdx.x].w);
      __syncthreads();
      if (__shfl_xor_sync(~0u, s[31 - threadIdx.x], 1) > 0) printf("%u", atomicAdd(count, 1));
    }
    #endif)";
  CHECK(is_minimal(text));
  CHECK(is_minimal("#include \"a.h\"\n" + text,
                   {.defines = {{"N", 4}}, .headers = {{"a.h", "struct A {};"}}}));
  const auto raw = run_nvrtc(toolkit_with_minimal(), {{{"k.cu", text}}, {"-arch=sm_90"}});
  CHECK(cukiln::Compiler().compile({"k.cu", text}, "sm_90").ptx()[0] == raw.ptx);
}

TEST_CASE("no source that tests a macro which --minimal changes is compiled with it") {
  const auto whole = built_in_macros({});
  const auto minimal = built_in_macros({"--minimal"});
  std::vector<std::string> changed;
  std::set_symmetric_difference(whole.begin(), whole.end(), minimal.begin(), minimal.end(),
                                std::back_inserter(changed));
  REQUIRE(changed.size() > 50);
  for (const auto& macro : changed) {
    INFO(macro);
    CHECK(!is_minimal("#ifdef " + macro + "\n#endif"));
  }
}

TEST_CASE("the runtime's names are there however a source reaches them") {
  const std::string choose = "\n#if FLAG == 2\n#define N 1\n#else\n#define N 0\n#endif\n";
  const std::vector<std::pair<std::string, cukiln::Options>> ways{
      {"#define FLAG cudaHostAllocMapped", {}},
      {"#define JOIN(a, b) a##b\n#define FLAG JOIN(cu, daHostAllocMapped)", {}},
      {"", {.defines = {{"FLAG", "cudaHostAllocMapped"}}}},
      {"", {.nvrtc_options = {"-DFLAG=cudaHostAllocMapped"}}},
      {"#include \"a.h\"", {.headers = {{"a.h", "#define FLAG cudaHostAllocMapped"}}}},
      {"#define NAME \"a.h\"\n#include NAME",
       {.headers = {{"a.h", "#define FLAG cudaHostAllocMapped"}}}},
  };
  const cukiln::Compiler compiler;
  for (const auto& way : ways) {
    INFO(way.first);
    const auto source = test::storing("N", way.first + choose);
    CHECK(test::stored_number(compiler.compile(source, "sm_90", way.second)) == 1);
  }
}
