#include "support/shared_headers.hpp"

TEST_CASE("each accepted case gives the same bytes with a header from the disk as without") {
  if (!test::can_precompile()) test::skip("this NVRTC precompiles no headers");
  int shared = 0;
  for (const auto& path : test::files_under(test::source_path("tests/cases/accept"))) {
    if (!path.ends_with(".cu")) continue;
    INFO(path);
    test::HeaderCache cache;
    const auto compile = [&](int unread) {
      return cache.compile(cukiln::Source::file(path), {.defines = {{"UNREAD", unread}}}, "sm_90a");
    };
    std::optional<cukiln::Image> without;
    try {
      without = compile(1);
    } catch (const cukiln::Error& error) {
      MESSAGE(std::string(error.what()));  // Whether it compiles is another test's matter.
      continue;
    }
    if (cache.headers().empty()) continue;
    const auto with = compile(2);
    if (!cache.was_precompiled) MESSAGE("its headers are not shared");
    shared += cache.was_precompiled ? 1 : 0;
    CHECK((with.cubin() == without->cubin()));
    CHECK((with.ptx() == without->ptx()));
    CHECK(with.warnings().size() == without->warnings().size());
  }
  MESSAGE(shared, " cases have shared headers");
  CHECK(shared >= 10);
}
