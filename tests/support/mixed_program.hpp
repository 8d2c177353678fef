#pragma once

#include <string>

namespace test {

/// A program for nvcc whose kernel writes values that depend on its host declarations: overloads,
/// specializations, traits, virtual functions, macros and layouts.
///
/// Its names end in the seed, so several programs can be joined into one file.
struct MixedProgram {
  explicit MixedProgram(unsigned seed);

  std::string text;
  std::string kernel;  ///< Takes a `long long*`, and runs on one thread.
  std::size_t value_count = 0;
};

}  // namespace test
