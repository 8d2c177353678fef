#pragma once

#include <string>
#include <vector>

#include "support/support.hpp"

namespace test {

/// A case of a file in tests/cases/kinds/, whose README gives the format.
struct SourceCase {
  struct File {
    std::string name;
    std::string text{};
  };
  struct Expectation {
    std::string file;
    int line = 0;
    bool is_warning = false;
    std::string code{};
    std::vector<std::string> phrases{};
  };

  std::string title;
  std::vector<std::string> options{};  ///< For `cukiln compile`.
  bool nvcc_differs = false;
  int only_cuda = 0;          ///< The major version of the toolkits that it holds for; 0 for all.
  std::vector<File> files{};  ///< The source comes first.
  std::vector<Expectation> expected{};

  /// Writes the files, and returns the path of the source.
  std::string write(const Scratch& scratch) const;
};

std::vector<SourceCase> source_cases(const std::string& name);

/// Compiles each case, and checks that exactly what it expects is said.
void check_source_cases(const std::string& name);

}  // namespace test
