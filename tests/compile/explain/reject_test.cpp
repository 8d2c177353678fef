#include <sstream>

#include "support/source_cases.hpp"

TEST_CASE("a mistake in the source is explained at its line, once") {
  test::check_source_cases("reject_source");
}

TEST_CASE("what the target or the assembler refuses is explained at its line, once") {
  test::check_source_cases("reject_target");
}

TEST_CASE("the cases from other compilers' bug reports get their verdicts") {
  std::string directory = "tests/cases/";
  SUBCASE("sources") {}
  SUBCASE("PTX of other producers") {
    directory += "foreign/";
  }
  std::istringstream rows(test::read(test::source_path(directory + "compile.tsv")));
  std::string row;
  for (std::getline(rows, row); std::getline(rows, row);) {
    std::istringstream cells(row);
    std::string file;
    std::string target;
    std::string verdict;
    std::string lines;
    std::string word;
    cells >> file >> target >> verdict >> lines >> word;
    INFO(file);
    const auto compile = [&] {
      return test::compile(cukiln::Source::file(test::source_path(directory + file)), {}, target);
    };
    if (verdict != "reject") {
      CHECK(!compile().kernels().empty());
      continue;
    }
    const auto error = REFUSAL(compile()).diagnostic;
    CHECK(error.file.ends_with(file));
    CHECK(test::has("," + lines + ",", "," + std::to_string(error.line) + ","));
    CHECK(test::has(error.message + error.fix, word));
  }
}

TEST_CASE("mistakes that do not depend on each other are all reported, errors first") {
  try {
    test::compile({"k.cu",
                   "__device__ int f(int x) { return x == 1.5f ? 1 / 0 : 2; }\n"
                   "__global__ void a(int* o) { o[0] = first; }\n"
                   "__global__ void b(int* o) { o[0] = second + first; }"});
    FAIL("it compiled");
  } catch (const cukiln::Error& error) {
    const auto& all = error.diagnostics();
    REQUIRE(all.size() == 3);
    test::Refusal{all[0]}.at("k.cu", 2).says("first");
    test::Refusal{all[1]}.at("k.cu", 3).says("second");
    test::Refusal{all[2]}.is("compile-warning").at("k.cu", 1).says("zero");
  }
}

TEST_CASE("a merge conflict is named at its first marker") {
  const auto* source = "__global__ void k(int* o) {\n<<<<<<< ours\n=======\n>>>>>>> theirs\n}";
  REFUSAL(test::compile({"k.cu", source})).is("invalid-text").at("k.cu", 2).says("merge conflict");
}

TEST_CASE("a missing header comes with the directories searched") {
  REFUSAL(test::compile({"k.cu", "#include <absent.h>"}, {.include_dirs = {"/first", "/second"}}))
      .says("/first, /second, ");
}

TEST_CASE("a column counts characters, and a missing header's is that of its name") {
  CHECK(REFUSAL(test::compile({"k.cu", "/* é */ __device__ int x = y;"})).diagnostic.column == 28);
  CHECK(REFUSAL(test::compile({"k.cu", "#include <absent.h>  // why"})).diagnostic.column == 10);
}
