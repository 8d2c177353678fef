#include "compile/tools/nvrtc_runner.hpp"

#include <unistd.h>

#include <filesystem>

#include "compile/scan/expansion.hpp"
#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

using namespace cukiln::detail;

/// Edits a source again and again, and sees whether its headers come precompiled.
struct Editor {
  test::Scratch scratch{};
  std::string head{};
  cukiln::Options options{.include_dirs = {scratch.path("first"), scratch.path("second")}};
  bool precompiled = false;
  int serial = 0;
  cukiln::Compiler compiler{{.log = {.sink =
                                         [this](auto, std::string_view text) {
                                           precompiled |= test::has(text, "were precompiled");
                                         }},
                             .cache = {.directory = scratch.path("cache"), .headers = false}}};

  void write_heavy(const std::string& name, const std::string& text) const {
    scratch.write(name, text + "\n//" + std::string(200'000, '.') + "\n");
  }
  cukiln::Image compile(const std::string& value = "N") {
    precompiled = false;
    return compiler.compile(test::storing(value, head + fmt::format("\n#define EDIT {}", ++serial)),
                            "sm_90", options);
  }
  /// Each result must be right, and in the end the headers are precompiled.
  void settle(int number) {
    for (int round = 0; round < 12 && (round == 0 || !precompiled); ++round)
      CHECK(test::stored_number(compile()) == number);
    CHECK(precompiled);
  }
};

void require_precompiled_headers() {
  static const Toolkit toolkit(search_places(""), 0);
  if (toolkit.info().version < Version{12, 8}) test::skip("this NVRTC precompiles no headers");
}

NvrtcOutput raw_nvrtc(const std::string& text, std::vector<std::string> arguments) {
  static const Toolkit toolkit(search_places(""), 0);
  for (const auto& directory : toolkit.headers().directories) arguments.push_back("-I" + directory);
  return run_nvrtc(toolkit, {{{"k.cu", text}}, arguments});
}

/// The bytes of a section of an ELF file.
std::string section_of(const std::string& elf, const std::string& name) {
  const auto at = [&elf](std::size_t offset, std::size_t size) {
    std::uint64_t value = 0;
    elf.copy(reinterpret_cast<char*>(&value), size, offset);
    return value;
  };
  const auto header = [&](std::size_t index) { return at(40, 8) + 64 * index; };
  for (std::size_t i = 0; i < at(60, 2); ++i) {
    if (elf.c_str() + at(header(at(62, 2)) + 24, 8) + at(header(i), 4) == name)
      return elf.substr(at(header(i) + 24, 8), at(header(i) + 32, 8));
  }
  return {};
}

}  // namespace

TEST_CASE(
    "the directives to precompile end with the last library's #include, and outside any #if") {
  const std::string head = "// a\n#define A \\\n 1\n#if A\n#include <a>\n#endif";
  CHECK(leading_directives(head + "\n#define B\nint x;", 5) == head);
  CHECK(leading_directives("#define A\nint x;\n#include <a>\n", 3) == "#define A");
  CHECK(leading_directives("#ifndef G\n#include <a>\nint x;\n#endif\n", 2) == "");
  CHECK(!leading_directives("#line 7\n#include <a>\n", 2));
}

TEST_CASE("the size of an expansion is about what the preprocessor would give") {
  CHECK(largest_expansion("#define A 1 2 3\n#define B A A\nx B").tokens == 6);
  CHECK(largest_expansion("#define T(x) x x\n#define Q(y) T(T(y))\nQ(Q(1 2))").tokens == 32);
  CHECK(largest_expansion("#define A B\n#define B A\nA").tokens == 1);
}

TEST_CASE("a precompiled header is never stale") {
  require_precompiled_headers();
  Editor editor{.head = "#include <memory.cuh>\n#include <heavy.h>"};
  editor.options.headers = {{"memory.cuh", "#define M 0\n"}};
  editor.write_heavy("second/heavy.h", "#define N (M + 1)");
  editor.settle(1);
  editor.write_heavy("second/heavy.h", "#define N (M + 2)");
  editor.settle(2);
  editor.write_heavy("first/heavy.h", "#define N (M + 3)");
  editor.settle(3);
  editor.options.headers = {{"memory.cuh", "#define M 10\n"}};
  editor.settle(13);

  // What was compiled with it depends on the headers in it.
  --editor.serial;
  CHECK(editor.compile().cache() == cukiln::CacheUse::hit);
  editor.write_heavy("first/heavy.h", "#define N (M + 4)");
  --editor.serial;
  CHECK(test::stored_number(editor.compile()) == 14);
}

TEST_CASE("headers are precompiled in a pause, in no file, and a later header's edit keeps them") {
  require_precompiled_headers();
  Editor editor{.head = "#include <heavy.h>\n#include \"mine.h\""};
  editor.write_heavy("first/heavy.h", "");
  editor.scratch.write("first/mine.h", "#define N 1\n");
  editor.compile();
  CHECK(!editor.precompiled);
  const auto holds_large_file = [] {
    std::error_code gone;
    for (const int worker : test::workers_of(getpid())) {
      for (const auto& file :
           std::filesystem::directory_iterator(fmt::format("/proc/{}/fd", worker), gone)) {
        if (file.is_regular_file(gone) && file.file_size(gone) > 1'000'000 &&
            file.hard_link_count(gone) == 0)
          return true;
      }
    }
    return false;
  };
  REQUIRE(test::eventually(holds_large_file));
  editor.scratch.write("first/mine.h", "#define N 2\n");
  CHECK(test::stored_number(editor.compile()) == 2);
  CHECK(editor.precompiled);
  CHECK(test::stored_number(editor.compile("__LINE__")) == 4);
  REFUSAL(editor.compile("mistake")).at("k.cu", 4);
  CHECK(editor.precompiled);
}

TEST_CASE("the warnings of a heavy header are given every time") {
  Editor editor{.head = "#include <heavy.h>"};
  editor.write_heavy("first/heavy.h", "#warning mind this");
  for (int round = 0; round < 4; ++round) CHECK(editor.compile("1").warnings().size() == 1);
}

TEST_CASE("cuRAND's code and tables are those of NVRTC alone, precompiled or not") {
  require_precompiled_headers();
  Editor editor{.head = R"(#include <curand_kernel.h>
extern "C" __global__ void k(float* out, unsigned long long seed) {
  curandState a;
  curandStateMRG32k3a b;
  curand_init(seed, threadIdx.x, seed, &a);
  curand_init(seed, threadIdx.x, seed, &b);
  *out = curand_uniform(&a) + curand_uniform(&b);
})"};
  const auto raw = raw_nvrtc(editor.head, {"-arch=sm_90"}).cubin;
  for (int round = 0; round < 3; ++round) {
    const auto image = editor.compile("0");
    const auto code = section_of(image.cubin(), ".text.k");
    CHECK((!code.empty() && code == section_of(raw, ".text.k")));
    const auto tables = section_of(image.cubin(), ".nv.global.init");
    CHECK((tables.size() > 200'000 && test::has(section_of(raw, ".nv.global.init"), tables)));
    if (round > 0) continue;
    CHECK(test::has(image.ptx().at(0), ".b32 precalc_xorwow_matrix[25600] = {850664906, "));
    const auto assembled = test::compile({"k.ptx", image.ptx()[0]}).cubin();
    for (const int offset : {20'000, 130'000})  // The linker has an order of its own.
      CHECK(test::has(assembled, tables.substr(offset, 80'000)));
  }
  CHECK(editor.precompiled);
}

TEST_CASE("cuRAND's header still brings in cuda::std, and yields to the user's own") {
  const auto source =
      test::storing("cuda::std::is_same<int, int>::value", "#include <curand_kernel.h>");
  CHECK(test::stored_number(test::compile(source)) == 1);
  const test::Scratch scratch;
  scratch.write("curand_kernel.h", "#define N 7\n");
  const auto image = test::compile(test::storing("N", "#define H <curand_kernel.h>\n#include H"),
                                   {.include_dirs = {scratch.path()}});
  CHECK(test::stored_number(image) == 7);
}

TEST_CASE("under -default-device, CUTLASS is left to NVRTC unless that refuses it") {
  const test::Scratch scratch;
  const cukiln::Options options{.include_dirs = {scratch.path()},
                                .nvrtc_options = {"-default-device"}};
  const auto source = test::storing("twice(3)", "#include <cute/tensor.hpp>");
  const std::string plain =
      "#ifdef __GNUC__\n#endif\nconstexpr int twice(int n) { return 2 * n; }\n";
  for (const std::string host :
       {"", "#include <iostream>\ninline void show() { std::cout << 1; }\n"}) {
    scratch.write("cute/tensor.hpp", plain + host);
    const auto image = test::compile(source, options);
    CHECK(test::stored_number(image) == 6);
    CHECK(test::has(image.log(), "preprocessed") == !host.empty());
  }
}
