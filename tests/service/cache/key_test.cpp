#include <unistd.h>

#include <filesystem>
#include <utility>

#include "compile/tools/header_listing.hpp"
#include "platform/files.hpp"
#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

using cukiln::CacheUse;
using test::storing;

/// Compiles one request again and again, in turn with a cache in memory and with one on disk.
struct Repeater {
  test::Scratch scratch{};
  cukiln::Source source{"", ""};
  cukiln::Options options{};
  cukiln::Compiler in_memory = test::compiler_in(scratch);
  cukiln::Compiler on_disk = test::compiler_in(scratch, {.memory_bytes = 0});

  void expect(int number, CacheUse use) const {
    const auto image = in_memory.compile(source, "sm_90", options);
    CHECK(test::stored_number(image) == number);
    CHECK(image.cache() == use);
    const auto again = on_disk.compile(source, "sm_90", options);
    CHECK(test::stored_number(again) == number);
    CHECK(again.cache() == CacheUse::hit);
  }

  void define(const std::string& header, int number) const {
    scratch.write(header, fmt::format("#define N {}\n", number));
  }
};

}  // namespace

TEST_CASE("each part of a request is in the key") {
  const test::Scratch scratch;
  const auto compiler = test::compiler_in(scratch);
  const cukiln::Source source{"k.cu", "template <class T> __global__ void k(T*) {}"};
  struct Request {
    cukiln::Source source;
    const char* target;
    cukiln::Options options;
  };
  const std::vector<Request> requests{
      {source, "sm_90", {}},
      {{"other.cu", source.content()}, "sm_90", {}},
      {{"k.cu", source.content() + " "}, "sm_90", {}},
      {source, "sm_90a", {}},
      {source, "compute_90", {}},
      {source, "sm_90", {.kernels = {"k<int>"}}},
      {source, "sm_90", {.defines = {{"A", "B1"}}}},
      {source, "sm_90", {.defines = {{"AB", "1"}}}},
      {source, "sm_90", {.headers = {{"h", "1"}}}},
      {source, "sm_90", {.headers = {{"h", "2"}}}},
      {source, "sm_90", {.include_dirs = {scratch.path()}}},
      {source, "sm_90", {.link = {storing("1")}}},
      {source, "sm_90", {.link = {storing("2")}}},
      {source, "sm_90", {.fast_math = true}},
      {source, "sm_90", {.checked = true}},
      {source, "sm_90", {.nvrtc_options = {"-std=c++20"}}},
  };
  for (const auto use : {CacheUse::miss, CacheUse::hit}) {
    for (const auto& request : requests)
      CHECK(compiler.compile(request.source, request.target, request.options).cache() == use);
  }
  const auto counts = compiler.cache_counts();
  CHECK((counts.misses == 16 && counts.memory_hits == 16 && counts.disk_hits == 0));
}

TEST_CASE("a header that is edited, shadowed or removed is a miss, however it is named") {
  for (const char* head : {"#include <sub/n.h>", "#define H <sub/n.h>\n#include H",
                           "#include <outer.h>", "#define H <outer.h>\n#include H"}) {
    INFO(head);
    Repeater repeat{.source = storing("N", head)};
    const auto& scratch = repeat.scratch;
    repeat.options.include_dirs = {scratch.path("first"), scratch.path("second")};
    scratch.write("second/outer.h", "#define INNER <sub/n.h>\n#include INNER\n");
    repeat.define("second/sub/n.h", 1);
    repeat.expect(1, CacheUse::miss);
    scratch.write("second/unrelated.h", "");
    repeat.expect(1, CacheUse::hit);

    const auto time = std::filesystem::last_write_time(scratch.path("second/sub/n.h"));
    repeat.define("second/sub/n.h", 2);
    std::filesystem::last_write_time(scratch.path("second/sub/n.h"), time);
    repeat.expect(2, CacheUse::miss);
    repeat.define("first/sub/n.h", 3);
    repeat.expect(3, CacheUse::miss);
    std::filesystem::remove_all(scratch.path("first"));
    repeat.expect(2, CacheUse::hit);
    std::filesystem::remove(scratch.path("second/sub/n.h"));
    REFUSAL(repeat.in_memory.compile(repeat.source, "sm_90", repeat.options)).is("missing-header");
  }
}

TEST_CASE("a new header beside the source, and a link that is turned, are misses") {
  Repeater repeat;
  const auto& scratch = repeat.scratch;
  repeat.source = cukiln::Source::file(
      scratch.write("src/k.cu", storing("N", "#define H \"n.h\"\n#include H").content()));
  repeat.options.include_dirs = {scratch.path("current")};
  repeat.define("one/n.h", 1);
  repeat.define("two/n.h", 2);
  scratch.link("current", "one");
  repeat.expect(1, CacheUse::miss);
  std::filesystem::remove(scratch.path("current"));
  scratch.link("current", "two");
  repeat.expect(2, CacheUse::miss);
  repeat.define("src/n.h", 3);
  repeat.expect(3, CacheUse::miss);
}

TEST_CASE("a header that __has_include finds anew is a miss") {
  Repeater repeat{.source = storing("N", "#include <tester.h>")};
  repeat.options.include_dirs = {repeat.scratch.path("inc")};
  repeat.scratch.write("inc/tester.h",
                       "#define MY_HAS_INCLUDE(x) __has_include(x)\n#if MY_HAS_INCLUDE(<a/b.h>)\n"
                       "#define N 3\n#elif __has_include(\"c.h\")\n#define N 2\n#else\n"
                       "#define N 1\n#endif\n");
  repeat.expect(1, CacheUse::miss);
  repeat.scratch.write("inc/c.h", "");
  repeat.expect(2, CacheUse::miss);
  repeat.scratch.write("inc/a/b.h", "");
  repeat.expect(3, CacheUse::miss);
}

TEST_CASE("so is one that a macro tests for, from the options or in another folder") {
  const std::vector<std::pair<bool, cukiln::Options>> requests{
      {false, {.nvrtc_options = {"-DHAS=__has_include(\"new.h\")"}}},
      {true, {.nvrtc_options = {"-D", "HAS=__has_include(<new.h>)"}}},
      {true, {.defines = {{"CUDA_HAS", "__has_include(<new.h>)"}, {"HAS", "CUDA_HAS"}}}},
      {false, {.defines = {{"HAS", "__has_include(\"new.h\")"}}}}};
  for (const auto& [is_angled, options] : requests) {
    Repeater repeat{.options = options};
    if (is_angled) repeat.options.include_dirs = {repeat.scratch.path("sub")};
    repeat.scratch.write("sub/n.h", "#if HAS\n#define N 2\n#else\n#define N 1\n#endif\n");
    repeat.source = cukiln::Source::file(
        repeat.scratch.write("k.cu", storing("N", "#include \"sub/n.h\"").content()));
    repeat.expect(1, CacheUse::miss);
    repeat.scratch.write("sub/new.h", "");
    repeat.expect(2, CacheUse::miss);
  }
}

TEST_CASE("a header that shadows one of the toolkit's or of cukiln's is a miss") {
  for (const auto& [included, shadowed] : std::vector<std::pair<std::string, std::string>>{
           {"cuda/version", "cuda/std/version"}, {"stdint.h", "stdint.h"}}) {
    Repeater repeat{
        .source = storing("N", "#include <" + included + ">\n#ifndef N\n#define N 1\n#endif")};
    repeat.options.include_dirs = {repeat.scratch.path("inc")};
    repeat.expect(1, CacheUse::miss);
    repeat.define("inc/" + shadowed, 2);
    repeat.expect(2, CacheUse::miss);
  }
}

TEST_CASE("the same relative name in another working directory is a miss") {
  Repeater repeat{.source = storing("N", "#include \"n.h\"")};
  const auto before = std::filesystem::current_path();
  for (const int number : {1, 2}) {
    repeat.define(fmt::format("{}/n.h", number), number);
    std::filesystem::current_path(repeat.scratch.path(std::to_string(number)));
    repeat.expect(number, CacheUse::miss);
  }
  std::filesystem::current_path(before);
}

TEST_CASE("find_header is asked once a compile, and a new answer is a miss") {
  Repeater repeat{.source = storing("N", "#include <n.h>")};
  int number = 1;
  int asked = 0;
  repeat.options.find_header = [&](std::string_view) {
    ++asked;
    return fmt::format("#define N {}\n", number);
  };
  repeat.expect(1, CacheUse::miss);
  number = 2;
  repeat.expect(2, CacheUse::miss);
  repeat.expect(2, CacheUse::hit);
  CHECK(asked == 6);
}

TEST_CASE("a header that is edited during the compile is not cached under its old content") {
  Repeater repeat{.source = storing("N", "#include <n.h>\n#include <late.h>")};
  repeat.options.include_dirs = {repeat.scratch.path()};
  bool edits = true;
  repeat.options.find_header = [&](std::string_view) {
    if (std::exchange(edits, false)) repeat.define("n.h", 2);
    return "";
  };
  repeat.define("n.h", 1);
  CHECK(test::stored_number(repeat.in_memory.compile(repeat.source, "sm_90", repeat.options)) == 2);
  repeat.define("n.h", 1);
  repeat.expect(1, CacheUse::miss);
}

TEST_CASE("what cannot be watched is not cached") {
  const test::Scratch scratch;
  const auto compiler = test::compiler_in(scratch);
  compiler.compile(storing("__TIME__[7]"), "sm_90");
  compiler.compile(storing("1", "#define H <n.h>\n#if __has_include(H)\n#endif"), "sm_90");
  CHECK(compiler.compile(storing("1"), "sm_90", {.dump_dir = scratch.path("dump")}).cache() ==
        CacheUse::off);
  CHECK(cukiln::cache_info({.directory = scratch.path("cache")}).entries == 0);

  cukiln::detail::Dependencies unlisted;
  note_headers("", {{{"k.cu", ""}}}, {}, unlisted);
  CHECK(!unlisted.hold({}));
}

TEST_CASE("an update of the toolkit is a miss") {
  using namespace cukiln::detail;
  const Toolkit real(search_places(""), 0);
  const test::Scratch scratch;
  const auto builtins = "/libnvrtc-builtins.so." + to_string(real.info().version);
  scratch.write("cuda/lib/libnvrtc.so.13", test::read(real.nvrtc_path()));
  scratch.link("cuda/lib" + builtins, directory_of(real.nvrtc_path()) + builtins);
  const auto install = [&](const std::string& number) {
    scratch.write("cuda/include/cuda.h", "// " + number);
    scratch.write("cuda/include/outer.h", "#include <inner.h>\n");
    scratch.write("cuda/include/inner.h", "#define N " + number + "\n");
  };
  const auto compile = [&] {
    return cukiln::Compiler(
               {.toolkit_dir = scratch.path("cuda"), .cache = {.directory = scratch.path("cache")}})
        .compile(storing("N", "#include <outer.h>"), "sm_90");
  };
  install("1");
  CHECK(compile().cache() == CacheUse::miss);
  CHECK(compile().cache() == CacheUse::hit);
  install("22");
  CHECK(test::stored_number(compile()) == 22);

  // Another package's header, which is read through one that stays, and keeps its size and time.
  const auto inner = scratch.path("cuda/include/inner.h");
  const auto time = std::filesystem::last_write_time(inner);
  for (const auto& [text, use] :
       {std::pair("#define N 33\n", CacheUse::miss), {"#define N 33\n", CacheUse::hit}}) {
    scratch.write("cuda/include/inner.h", text);
    std::filesystem::last_write_time(inner, time);
    const auto image = compile();
    CHECK((test::stored_number(image) == 33 && image.cache() == use));
  }
  scratch.write("cuda/include/inner.h",
                "#if __has_include(<extra.h>)\n#define N 5\n#else\n#define N 4\n#endif\n");
  CHECK(test::stored_number(compile()) == 4);
  scratch.write("cuda/include/extra.h", "");
  CHECK(test::stored_number(compile()) == 5);
}

TEST_CASE("alone: a hit" * doctest::skip()) {
  const cukiln::Compiler compiler;
  CHECK(compiler.compile(storing("1"), "sm_90").cache() == CacheUse::hit);
  CHECK(!test::has(test::read("/proc/self/maps"), "libnvrtc"));
  CHECK(test::workers_of(getpid()).empty());
}

TEST_CASE("a hit in a new process loads no NVRTC and starts no worker") {
  const test::Scratch scratch;
  test::compiler_in(scratch).compile(storing("1"), "sm_90");
  test::run_alone("alone: a hit", {"CUKILN_CACHE_DIR=" + scratch.path("cache")});
}

TEST_CASE("a hit has all that the compile gave, warnings too") {
  const test::Scratch scratch;
  const cukiln::Source source{"k.cu", "__global__ void k(const float2* x) {\n int unused; }"};
  const auto made = test::compiler_in(scratch).compile(source, "sm_90");
  const auto found = test::compiler_in(scratch).compile(source, "sm_90");
  CHECK(found.cache() == CacheUse::hit);
  CHECK((found.cubin() == made.cubin() && found.ptx() == made.ptx() && found.log() == made.log()));
  REQUIRE(found.warnings().size() == 1);
  CHECK(to_text(found.warnings()[0]) == to_text(made.warnings().at(0)));
  const auto parameter = found.kernels().at(0).parameters.at(0);
  CHECK((parameter.type_name == "float2 const*" && parameter.pointee.size == 8));
}

TEST_CASE("a fault in a cached kernel is blamed on its line") {
  const test::Scratch scratch;
  for (const std::size_t hits : {0, 1}) {
    const cukiln::Engine engine({.device = "emulator", .cache = {.directory = scratch.path()}});
    const auto kernel = engine.kernel({"k.cu", "__global__ void k(int* x) {\n  x[1] = 1;\n}"}, "k");
    const auto report =
        REFUSAL(kernel(cukiln::threads(1), engine.zeros<int>(1)), engine.synchronize());
    CHECK(report.at("k.cu", 2).diagnostic.source_line == "  x[1] = 1;");
    CHECK(engine.cache_counts().disk_hits == hits);
  }
}
