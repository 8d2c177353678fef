#include "support/command.hpp"

TEST_CASE("the first program runs in C") {
  test::device();
  const auto outcome = test::run({test::build_path("bin/c_program")});
  CHECK_MESSAGE(outcome.out == "12\n24\n36\n", outcome.err);
  CHECK(outcome.status == 0);
}

TEST_CASE("a host that opens the C API with dlopen launches, and gets diagnostics") {
  test::device();
  const auto outcome =
      test::run({"/usr/bin/env", "python3", "-B", test::source_path("tests/hosts/ctypes_user.py"),
                 test::shared_library()},
                {"PYTHONUTF8=1"});
  INFO(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with(
      "[0.0, 1.5, 3.0]\nerror[invalid-argument\nerror[invalid-argument\n"
      "cukiln has no element 'float128'; pass None to skip the check\nbad é.cu:2:"));
}
