#include "support/command.hpp"

TEST_CASE("a Python script launches on PyTorch's tensors, whose types are checked") {
  test::gpu();
  const auto outcome =
      test::run({"/usr/bin/env", "python3", "-B",
                 test::source_path("examples/python/pytorch_tensors.py"), test::shared_library()});
  if (test::has(outcome.err, "No module named 'torch'")) test::skip("PyTorch was not found");
  INFO(outcome.out, outcome.err);
  CHECK(outcome.status == 0);
  CHECK(outcome.out.starts_with("equal to PyTorch's result: True\n"));
  CHECK(test::has(outcome.out, "argument 2 of 'axpy' is a pointer to 'double'"));
}
