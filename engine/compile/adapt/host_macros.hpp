#pragma once

#include <string_view>
#include <vector>

#include "compile/adapt/preprocessed.hpp"
#include "compile/adapt/rewriting.hpp"

/// A header that is there for the host alone is empty, so an #if cannot know its macros.
namespace cukiln::detail {

struct HostMacroTest {
  Spot spot;  ///< Of the macro in the #if.
  std::string_view macro;
  std::string_view header;
};

/// Whether a program includes such a header, and mentions a macro that it may define.
bool may_test_host_macro(const SourceFiles& program);

/// The tests of such macros that decide something which the compile sees.
std::vector<HostMacroTest> host_macro_tests(const SourceFiles& program, const Preprocessed& code,
                                            const TokenEdits& edits, const Options& options);

}  // namespace cukiln::detail
