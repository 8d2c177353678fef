#include <regex>

#include "support/support.hpp"

TEST_CASE("a diagnostic reads like a compiler's") {
  const cukiln::Diagnostic diagnostic{.code = "unresolved-symbol",
                                      .message = "'f' is never defined",
                                      .file = "walk.ptx",
                                      .line = 11,
                                      .column = 4,
                                      .notes = {"called by kernel 'walk'"},
                                      .fix = "link it",
                                      .source_line = "\té f()"};
  CHECK(cukiln::to_text(diagnostic) ==
        "walk.ptx:11:4: error[unresolved-symbol]: 'f' is never defined\n"
        "   11 | \té f()\n"
        "      | \t  ^\n"
        "  note: called by kernel 'walk'\n"
        "  fix: link it\n");
}

TEST_CASE("a long line is cut around the caret, and control characters are not printed") {
  const auto text =
      cukiln::to_text({.file = "a",
                       .line = 1,
                       .column = 5001,
                       .source_line = std::string(5000, 'x') + "\x1b[2J" + std::string(5000, 'y')});
  CHECK(text.size() < 400);
  const auto excerpt = text.substr(text.find('\n') + 1);
  CHECK(excerpt.find("?[2J") == excerpt.find('^') - (excerpt.find('\n') + 1));
}

TEST_CASE("a note about another place begins with that place") {
  CHECK(cukiln::to_text({.code = "c",
                         .message = "a\x1b[2J",
                         .notes = {"my dir/b.h:7: here", "sizes: 1:2", "it is at b.h:7: here"}}) ==
        "error[c]: a?[2J\n"
        "my dir/b.h:7: note: here\n"
        "  note: sizes: 1:2\n"
        "  note: it is at b.h:7: here\n");
}

TEST_CASE("color adds escapes and nothing else") {
  const cukiln::Diagnostic diagnostic{
      cukiln::Severity::error, "c", "m {}", "a.cu", 1, 2, {"b.h:1: n"}, "f", "text"};
  const auto colored = cukiln::to_text(diagnostic, {.color = true});
  CHECK(test::has(colored, "\x1b[31merror[c]:"));
  CHECK(std::regex_replace(colored, std::regex("\x1b\\[[0-9]+m"), "") ==
        cukiln::to_text(diagnostic));
}

TEST_CASE("an error puts errors before warnings") {
  const cukiln::Error error({{.severity = cukiln::Severity::warning, .code = "w"}, {.code = "e"}},
                            "raw");
  CHECK(error.code() == "e");
  CHECK(std::string(error.what()) == "error[e]: \nwarning[w]: \n");
  CHECK(error.log() == "raw");
}

TEST_CASE("the docs have a section for each code and for no other") {
  const auto words = [](const std::string& text, const char* pattern) {
    const std::regex regex(pattern);
    std::vector<std::string> found(std::sregex_token_iterator(text.begin(), text.end(), regex, 1),
                                   {});
    std::sort(found.begin(), found.end());
    return found;
  };
  const auto codes =
      words(test::read(test::source_path("engine/diagnostics/codes.hpp")), "= \"(.*)\";");
  CHECK(codes.size() > 20);
  CHECK(codes == words(test::read(test::source_path("docs/diagnostics.md")), "### `(.*)`"));
}

TEST_CASE("the README shows the first program as it is compiled") {
  CHECK(test::has(test::read(test::source_path("README.md")),
                  test::read(test::source_path("examples/first_program/main.cpp"))));
}
