#include <algorithm>
#include <filesystem>
#include <set>
#include <sstream>

#include "diagnostics/text.hpp"
#include "support/support.hpp"

namespace {

std::vector<std::string> pages_of_manual() {
  auto pages = test::files_under(test::source_path("docs"));
  pages.push_back(test::source_path("README.md"));
  return pages;
}

std::vector<std::string> parts_between(std::string_view text, std::string_view open,
                                       std::string_view close) {
  std::vector<std::string> parts;
  for (auto at = text.find(open); at != text.npos; at = text.find(open)) {
    text.remove_prefix(at + open.size());
    parts.emplace_back(text.substr(0, text.find(close)));
  }
  return parts;
}

std::string without_indents(std::string_view text) {
  std::string result;
  while (!text.empty())
    result.append(cukiln::detail::trim(cukiln::detail::take_line(text))) += '\n';
  return result;
}

std::string anchor_of(std::string_view heading) {
  std::string anchor;
  for (const char c : heading) {
    if (c == ' ' || c == '-') anchor += '-';
    if (cukiln::detail::is_word_character(c)) anchor += static_cast<char>(std::tolower(c));
  }
  return anchor;
}

}  // namespace

TEST_CASE("code in the manual that extract.cmake leaves out is part of a file that is built") {
  std::string built;
  for (const char* directory : {"examples", "tests/packaging"}) {
    for (const auto& file : test::files_under(test::source_path(directory)))
      built += without_indents(test::read(file));
  }
  for (const auto& page : pages_of_manual()) {
    for (const std::string language : {"c", "cpp", "cmake", "python"}) {
      for (const auto& block : parts_between(test::read(page), "```" + language + "\n", "```")) {
        if (language != "cpp" || test::has(block, "int main("))
          CHECK_MESSAGE(test::has(built, without_indents(block)), page, ":\n", block);
      }
    }
  }
}

TEST_CASE("each link in the manual leads to a file and a heading") {
  for (const auto& page : pages_of_manual()) {
    for (const auto& link : parts_between(test::read(page), "](", ")")) {
      if (link.find_first_of("./#") == std::string::npos || test::has(link, " "))
        continue;  // Code.
      INFO(page, ": ", link);
      const auto mark = link.find('#');
      const auto file = mark == 0
                            ? std::filesystem::path(page)
                            : std::filesystem::path(page).parent_path() / link.substr(0, mark);
      REQUIRE(std::filesystem::exists(file));
      if (mark == std::string::npos) continue;
      std::set<std::string> anchors;
      for (const auto& heading : parts_between(test::read(file), "## ", "\n"))
        anchors.insert(anchor_of(heading));
      CHECK(anchors.contains(link.substr(mark + 1)));
    }
  }
}

TEST_CASE("the references name every public type and function") {
  const auto reference =
      test::read(test::source_path("docs/api.md")) + test::read(test::source_path("docs/c.md"));
  for (const auto& header : test::files_under(test::source_path("include"))) {
    std::istringstream lines(test::read(header));
    bool is_public = true;
    long depth = 0;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("namespace ") && test::has(line, "detail")) is_public = false;
      if (line == "}  // namespace detail" || (line == "}" && depth == 0)) is_public = true;
      if (!line.starts_with("namespace "))
        depth +=
            std::count(line.begin(), line.end(), '{') - std::count(line.begin(), line.end(), '}');
      depth = std::max(depth, 0L);
      std::string name;
      if (line.starts_with("CUKILN_API ")) {
        name = line.substr(0, line.find('('));
      } else if (line.ends_with('{') &&
                 (line.starts_with("class ") || line.starts_with("struct "))) {
        name = line.substr(0, std::min(line.find(" :"), line.size() - 2));
      }
      if (is_public && !name.empty()) {
        name.erase(0, name.rfind(' ') + 1);
        CHECK_MESSAGE(test::has(reference, "`" + name), name);
      }
    }
  }
}
