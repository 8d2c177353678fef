#include "platform/files.hpp"
#include "support/support.hpp"

namespace {

/// Compiles only if `condition` holds after `prelude`.
cukiln::Source asserting(const std::string& prelude, const std::string& condition,
                         std::string name = "k.cu") {
  return {std::move(name), prelude + "\nstatic_assert(" + condition + ");\n__global__ void k() {}"};
}

bool compiles(const cukiln::Source& source, const cukiln::Options& options = {}) {
  return test::compile(source, options).kernels().size() == 1;
}

}  // namespace

TEST_CASE("a source compiles to a cubin and PTX for the named target, with no driver") {
  for (const std::string target : {"sm_75", "sm_90a", "sm_100f"}) {
    const auto image = test::compile(
        asserting("", "__CUDA_ARCH__ == " + std::to_string(std::stoi(target.substr(3)) * 10)), {},
        target);
    CHECK(image.target() == target);
    CHECK(image.cubin().starts_with("\177ELF"));
    CHECK(test::has(image.ptx().at(0), ".target " + target));
  }
  const auto portable = test::compile(asserting("", "true"), {}, "compute_80");
  CHECK((portable.target() == "compute_80" && portable.cubin().empty()));
}

TEST_CASE("a target for PTX alone still gets the assembler's checks") {
  REFUSAL(
      test::compile({"k.cu", "__global__ void k() {\n asm(\"nonsense;\"); }"}, {}, "compute_90"))
      .is("invalid-ptx")
      .at("k.cu", 2);
}

TEST_CASE("an error has its place, its line's text and the raw log; warnings come with the image") {
  try {
    test::compile({"dir/k \"(1): error.cu", "__global__ void k() {\n  nope = 1;\n}"});
    FAIL("compiled");
  } catch (const cukiln::Error& error) {
    const auto& first = error.diagnostics().front();
    CHECK((first.file == "dir/k \"(1): error.cu" && first.line == 2 && first.column == 3));
    CHECK(first.source_line == "  nope = 1;");
    CHECK(test::has(error.log(), "1 error detected"));
  }
  const auto warnings =
      test::compile({"k.cu", "__global__ void k() {\n  int unused;\n}"}).warnings();
  REQUIRE(warnings.size() == 1);
  test::Refusal{warnings[0]}.is("compile-warning").at("k.cu", 2);
}

TEST_CASE("an instruction that is too new is blamed on the user's line in a header") {
  const cukiln::Source header{
      "fence.cuh", "\n__device__ void fence() { asm volatile(\"wgmma.fence.sync.aligned;\"); }"};
  const cukiln::Source source{"k.cu", "#include \"fence.cuh\"\n__global__ void k() { fence(); }"};
  REFUSAL(test::compile(source, {.headers = {header}}))
      .is("architecture-mismatch")
      .at("fence.cuh", 2)
      .says("sm_90a");
  CHECK(test::compile(source, {.headers = {header}}, "sm_90a").kernels().size() == 1);
}

TEST_CASE("defines reach the source as the text that they are") {
  CHECK(compiles(
      asserting("", "sizeof(S) == 12 && ADD(2, 3) == 5 && ON == 1 && T == 2"),
      {.defines = {{"S", R"("a -I b,\"c\\'")"}, {"ADD(a, b)", "a + b"}, {"ON"}, {"T", "2"}}}));
  REFUSAL(compiles(asserting("", "true"), {.defines = {{"A B", "1"}}}))
      .is("invalid-option")
      .says("A B");
  REFUSAL(compiles(asserting("", "true"), {.defines = {{"A", "1\n#error"}}})).is("invalid-option");
}

TEST_CASE("a define may have a name that NVRTC's own header uses, and the last one holds") {
  const cukiln::Source source{
      "k.cu", "extern \"C\" __global__ void k(T* x) { static_assert(N == 2); assert(x); }"};
  const auto image = test::compile(source, {.defines = {{"T", "float"}, {"N", "1"}, {"N", "2"}}});
  CHECK(image.kernels().at(0).parameters.at(0).type_name == "float*");
  CHECK(image.warnings().empty());
  CHECK(test::has(image.ptx()[0], "__assertfail"));
  CHECK(!test::has(
      test::compile(source, {.defines = {{"T", "int"}, {"N", "2"}, {"NDEBUG"}}}).ptx()[0],
      "__assertfail"));
  REFUSAL(test::compile(source, {.defines = {{"T", "int /*"}, {"N", "*/"}}})).at("define-T", 1);
}

TEST_CASE("raw options reach NVRTC, and wrong ones are named") {
  CHECK(compiles(asserting("", "__cplusplus >= 202002L"), {.nvrtc_options = {"-std=c++20"}}));
  CHECK(compiles({"k.cu", "extern \"C\" __global__ void k(int*) {}"},
                 {.nvrtc_options = {"-std=c++11"}}));
  REFUSAL(compiles(asserting("", "true"), {.nvrtc_options = {"--nope"}}))
      .is("invalid-option")
      .says("--nope");
  REFUSAL(compiles(asserting("", "true"), {.nvrtc_options = {"-arch=sm_80"}}))
      .is("invalid-option")
      .says("architecture");
  REFUSAL(compiles(asserting("", "true"), {.linker_options = {"-nope"}}))
      .is("invalid-option")
      .says("-nope");
  const cukiln::Source sine{"k.cu", "__global__ void k(float* x) { *x = sinf(*x); }"};
  CHECK(test::has(test::compile(sine, {.fast_math = true}).ptx()[0], "sin.approx"));
}

TEST_CASE("headers in memory include each other by relative names") {
  CHECK(compiles(asserting("#include <a/x.h>\n#include \"b/x.h\"", "a + b + top == 7"),
                 {.headers = {{"a/x.h", "#include \"y.h\""},
                              {"a/y.h", "\xEF\xBB\xBF#include \"../top.h\"\nconstexpr int a = 1;"},
                              {"b/x.h", "#include \"y.h\""},
                              {"b/y.h", "#include \"top.h\"\nconstexpr int b = 2;"},
                              {"top.h", "#pragma once\nconstexpr int top = 4;"}}}));
}

TEST_CASE("lines may end in LF, CRLF or CR") {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const auto text = "// A comment" + end + "__global__ void k() {}" + end;
    CHECK(test::compile({"k.cu", text}).kernels().size() == 1);
    REFUSAL(test::compile({"k.cu", text + "broken"})).at("k.cu", 3);
  }
}

TEST_CASE("headers on disk are found beside the file and in directories, with a BOM too") {
  for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
    const test::Scratch scratch;
    scratch.write("src/a/common.h", mark + "#pragma once\r\nconstexpr int a = 1;\r\n");
    scratch.write("src/a/outer.h", "#include \"common.h\"");
    scratch.write("lib/common.h", "constexpr int b = 2;");
    const auto text =
        asserting("#include \"a/outer.h\"\n#include \"a/../a/common.h\"\n#include <common.h>",
                  "a + b == 3")
            .content();
    CHECK(compiles(cukiln::Source::file(scratch.write("src/k.cu", mark + text)),
                   {.include_dirs = {scratch.path("lib")}}));
    scratch.write("lib/common.h", mark + "\nbroken");
    REFUSAL(compiles(cukiln::Source::file(scratch.path("src/k.cu")),
                     {.include_dirs = {scratch.path("lib")}}))
        .at("lib/common.h", 2);
  }
}

TEST_CASE("the callback is asked once for each header that is nowhere else, computed names too") {
  std::vector<std::string> asked;
  const auto find_header = [&asked](std::string_view name) -> std::optional<std::string> {
    asked.emplace_back(name);
    if (name == "gen/a.h") return "#pragma once\n#include \"b.h\"";
    if (name == "gen/b.h") return "constexpr int b = 1;";
    if (name == "late.h") return "constexpr int late = 2;";
    return std::nullopt;
  };
  CHECK(compiles(
      asserting(
          "#include <gen/a.h>\n#include <gen/a.h>\n#include <math_constants.h>\n#include LATE",
          "b + late == 3"),
      {.defines = {{"LATE", "<late.h>"}}, .find_header = find_header}));
  CHECK(asked == std::vector<std::string>{"gen/a.h", "gen/b.h", "late.h"});
  REFUSAL(compiles(asserting("#include <absent.h>", "true"),
                   {.include_dirs = {"/some/dir"}, .find_header = find_header}))
      .is("missing-header")
      .at("k.cu", 1)
      .says("/some/dir");
}

TEST_CASE("a file that cannot be read is named") {
  const test::Scratch scratch;
  REFUSAL(cukiln::Source::file(scratch.path("absent.cu")))
      .is("file-error")
      .says("absent.cu")
      .says("No such file");
  REFUSAL(cukiln::Source::file(scratch.path())).is("file-error").says("directory");
  REFUSAL(cukiln::Source::file("/dev/zero")).is("resource-limit").says("256 MiB");
}

TEST_CASE("a dump holds the source that the line information points at") {
  const test::Scratch scratch;
  const cukiln::Source source{
      "../../k.cu", "#include \"h.cuh\"\n__global__ void k(int* x) { int unused; *x = f(*x); }"};
  const cukiln::Options options{.headers = {{"h.cuh", "__device__ int f(int x) { return x * x; }"}},
                                .dump_dir = scratch.path("dump")};
  const auto image = test::compile(source, options);
  const auto files = test::files_under(scratch.path());
  REQUIRE(files.size() == 4);
  const auto directory = cukiln::detail::directory_of(files[0]);
  CHECK(test::read(directory + "/k.cu") == source.content());
  CHECK(test::read(directory + "/k.cu.ptx") == image.ptx()[0]);
  CHECK(test::read(directory + "/k.cu.cubin") == image.cubin());
  CHECK(test::has(image.ptx()[0], cukiln::detail::file_name_of(directory) + "/k.cu\""));
  CHECK(test::has(image.ptx()[0], cukiln::detail::file_name_of(directory) + "/h.cuh\""));
  test::Refusal{image.warnings().at(0)}.at("../../k.cu", 2);

  test::compile({source.name(), source.content() + "\n"}, options);
  CHECK(test::files_under(scratch.path()).size() == 8);
  CHECK(!test::has(test::compile(source, {.headers = options.headers}).ptx()[0], ".loc"));
}
