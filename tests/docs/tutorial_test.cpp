#include <array>

#include "diagnostics/text.hpp"
#include "support/command.hpp"

namespace {

/// The tutorial's folder, as its reader has it.
struct TutorialFolder {
  const test::Scratch scratch;
  const std::string kernel = test::read(test::source_path("examples/tutorial/scale.cu"));

  void edit(std::string_view from, std::string_view to) const {
    scratch.write("scale.cu", std::string(kernel).replace(kernel.find(from), from.size(), to));
  }

  test::Outcome run(std::string_view line) const {
    test::Words words{"/usr/bin/env", "-C", scratch.path("")};
    for (; !line.empty(); line.remove_prefix(std::min(words.back().size() + 1, line.size())))
      words.emplace_back(line.substr(0, line.find(' ')));
    words[3] = test::build_path("bin/" + words[3]);
    return test::run(words, {"CUKILN_DEVICE=emulator"});
  }
};

}  // namespace

TEST_CASE("the tutorial's commands print what it shows") {
  const auto page = test::read(test::source_path("docs/tutorial.md"));
  const TutorialFolder folder;
  CHECK(test::has(page, folder.kernel));
  // What the reader has changed before each block of commands.
  const auto edits = std::to_array<std::pair<const char*, const char*>>(
      {{"", ""}, {"", ""}, {"blockDim", "blockDin"}, {"i < n", "i <= n"}, {"", ""}});
  std::string_view rest = page;
  for (const auto& edit : edits) {
    folder.edit(edit.first, edit.second);
    auto block = cukiln::detail::between(rest, "```console\n", "```");
    REQUIRE(!block.empty());
    rest.remove_prefix(block.end() - rest.begin());
    for (test::Outcome outcome; !block.empty();) {
      const auto line = cukiln::detail::take_line(block);
      if (line.starts_with("$ ")) {
        outcome = folder.run(line.substr(2));
      } else {
        CHECK_MESSAGE(test::has(outcome.out + outcome.err, line), line, "\n", outcome.err);
      }
    }
  }
  CHECK(!test::has(rest, "```console"));
  const auto tuned =
      folder.run("cukiln tune" + std::string(cukiln::detail::between(page, "\ncukiln tune", "\n")));
  CHECK_MESSAGE((tuned.status == 0 && test::has(tuned.out, "BLOCK=256")), tuned.out, tuned.err);
}
