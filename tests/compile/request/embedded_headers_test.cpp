#include <random>

#include "compile/request/embedded_headers.hpp"
#include "support/live.hpp"
#include "support/mutate.hpp"
#include "support/numbers.hpp"

namespace {

const std::vector<cukiln::Source> carried{{"a/one.cuh", "#include \"../b/two.cuh\"\n#define ONE 1"},
                                          {"b/two.cuh", "#pragma once\nconstexpr int two = 2;"},
                                          {"a/two.cuh", "constexpr int near_two = 20;"},
                                          {"unused.cuh", "#error never read"},
                                          {"built.cubin", std::string("\177ELF\0", 5)}};

}  // namespace

TEST_CASE("a source finds the headers that it carries, however it spells them") {
  for (const char* head :
       {"#include \"one.cuh\"\n#include \"two.cuh\"",
        " #  include<a/one.cuh>\r\n#include <a/two.cuh>",
        "#define H(x) <a/x.cuh>\n#include H(one)\n#include H(two)",
        "#/**/include /**/ \"a/one.cuh\"\n#include \"./two.cuh\"\n#include \"b/two.cuh\"",
        "#if __has_include(\"unused.cuh\")\n#include \"one.cuh\"\n#include \"two.cuh\"\n#endif"}) {
    INFO(std::string(head));
    const auto source = test::storing("ONE + two + near_two", head, "a/k.cu");
    CHECK(test::stored_number(test::compile(source.with_headers(carried))) == 23);
  }
}

TEST_CASE("a carried header counts for the cache only if it is included") {
  const test::Scratch scratch;
  const auto compiler = test::compiler_in(scratch);
  const auto compile = [&](const char* used, const char* unused) {
    return compiler.compile(
        test::storing("N", "#include \"n.h\"").with_headers({{"n.h", used}, {"other.h", unused}}),
        "sm_90");
  };
  compile("#define N 1", "a");
  CHECK(compile("#define N 1", "b").cache() == cukiln::CacheUse::hit);
  CHECK(test::stored_number(compile("#define N 2", "b")) == 2);
}

TEST_CASE("the options' header comes first, and two carried ones of one name must agree") {
  const auto source = test::storing("N", "#include \"n.h\"").with_headers({{"n.h", "#define N 1"}});
  CHECK(test::stored_number(test::compile(source, {.headers = {{"n.h", "#define N 2"}}})) == 2);
  const cukiln::Source unit{"unit.cu", "#include \"u.h\"\n__device__ int f() { return U; }"};
  CHECK(test::stored_number(test::compile(
            source,
            {.link = {unit.with_headers({{"u.h", "#define U 1"}, {"n.h", "#define N 1"}})}})) == 1);
  REFUSAL(test::compile(source, {.link = {unit.with_headers({{"n.h", "#define N 3"}})}}))
      .is("invalid-option")
      .says("two different headers named 'n.h'");
}

TEST_CASE("a reload follows the carried headers in use, also one that an edit brings in") {
  test::Live live({.device = "emulator"});
  const auto embedded = [&live](const std::string& name, const std::string& text) {
    return cukiln::Source::embedded(name, text, live.save(name, text));
  };
  const std::vector files{embedded("k.cu", test::kernel_storing("A", "#include \"a.h\"")),
                          embedded("a.h", "#define A 1"), embedded("b.h", "#define B 10")};
  const auto kernel = live.engine.kernel(files[0].with_headers(files), "k");
  live.save("b.h", "#define B 20");
  live.save("a.h", "#define A 2");
  CHECK(live.run_next(kernel) == 2);
  live.save("a.h", "#include \"b.h\"\n#define A B");
  CHECK(live.run_next(kernel) == 20);
  live.save("b.h", "#define B 30");
  CHECK(live.run_next(kernel) == 30);
  CHECK(live.unheard() == 0);
}

TEST_CASE("property: a carried header is adopted at most once, and always if it is included") {
  std::mt19937 random(9);
  for (int round = 0; round < 2000; ++round) {
    const auto noise =
        test::mutated("#include \"one.cuh\"\n# include <two.cuh\n__has_include(", random);
    const auto source =
        cukiln::Source("k.cu", noise + "\n#include \"unused.cuh\"").with_headers(carried);
    cukiln::Options options;
    cukiln::detail::adopt_carried_headers(source, options);
    const auto count = options.headers.size();
    REQUIRE(
        (count > 0 && count <= carried.size() && options.headers.back().name() == "unused.cuh"));
    cukiln::detail::adopt_carried_headers(source, options);
    REQUIRE(options.headers.size() == count);
  }
}
