#include "fuzz/targets.hpp"
#include "support/mutate.hpp"
#include "support/support.hpp"

namespace {

/// Gives a reader each file as it is, and then with a few edits at a time.
void replay(void (*target)(std::string_view), const std::vector<std::string>& directories) {
  std::mt19937 random(6);
  for (const auto& directory : directories) {
    for (const auto& path : test::files_under(test::source_path(directory))) {
      INFO(path);
      const auto text = test::read(path);
      CHECK_NOTHROW(target(text));
      for (int round = 0; round < 20; ++round) {
        const auto mutant = test::mutated(text, random, "(){}<>:;#\"'\\\n^ 1a\xC3");
        INFO(mutant);
        CHECK_NOTHROW(target(mutant));
      }
    }
  }
}

}  // namespace

TEST_CASE("property: the readers keep their promises on the fuzzer's seeds and findings") {
  replay(fuzz::ptx, {"tests/cases/reject"});
  replay(fuzz::binary, {"tests/cases/reject", "tests/cases/bundles"});
  replay(fuzz::log, {"tests/fuzz/seeds/log"});
  replay(fuzz::source, {"tests/cases/accept", "tests/cases/reject"});
}
