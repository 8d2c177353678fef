#include "compile/messages/tool_log.hpp"
#include "compile/scan/outline.hpp"
#include "support/mutate.hpp"
#include "support/support.hpp"

using namespace cukiln::detail;

namespace {

constexpr auto outlined_source = R"source(#include "a.h" // #include "no.h"
  #  include <b/c.h>
#define M __global__ void from_macro() { \
  }
const char* s = R"x(__global__ void in_string() { " )x"; char c = '{'; int n = 1'000;
namespace n { extern "C" { __global__ void __launch_bounds__(32) k(int* p) { if (p) {} } } }
__global__ void declared();
#ifdef X
__global__ void maybe() {}
#endif
template <class T> __global__ void generic(T) {}
__global__ void twice(int) {} __global__ void twice(char) {})source";

constexpr auto mixed_log =
    "a (1).cu(3): warning #177-D: variable \"u\" was declared but never referenced\n"
    "  int u; // x(1): error: no\n"
    "      ^\n\n"
    "Remark: The warnings can be suppressed with \"-diag-suppress <warning-number>\"\n\n"
    "k.cu(1): error: expression must have class type\n"
    "  t.x();\n"
    "  ^\n"
    "          detected during instantiation of \"void f(T) [with T=int]\" at line 3\n\n"
    "1 error detected in the compilation of \"k.cu\".\n"
    "ptxas application ptx input, line 37; error   : Feature '.bf16' requires .target sm_80 or "
    "higher\n"
    " ptxas fatal   : Ptx assembly aborted due to errors\n"
    "ptxas info    : Function properties for _Z1kv\n"
    "ptxas         .     96 bytes stack frame, 92 bytes spill stores, 100 bytes spill loads\n"
    "ERROR NVJITLINK_ERROR_PTX_COMPILE: JIT the PTX (u0.ptx)\n";

}  // namespace

TEST_CASE("an outline has the includes, and the kernels that are certainly there") {
  const auto outline = outline_of(outlined_source);
  REQUIRE(outline.includes.size() == 2);
  CHECK((outline.includes[1].name == "b/c.h" && !outline.includes[1].quoted));
  CHECK(outline.kernels == std::set<std::string>{"n::k"});
  CHECK(outline.templates == std::set<std::string>{"generic"});
  CHECK(outline.overloaded == std::set<std::string>{"twice"});
}

TEST_CASE("property: an include's offset is where its name stands, in any text") {
  std::mt19937 random(4);
  for (int round = 0; round < 3000; ++round) {
    const auto text = test::mutated(outlined_source, random, "\"'\\\n#<>{}/*R(");
    for (const auto& include : outline_of(text).includes)
      REQUIRE(text.substr(include.offset + 1, include.name.size()) == include.name);
  }
}

TEST_CASE("a log gives its messages without its summaries") {
  const auto messages = parse_log(mixed_log);
  REQUIRE(messages.size() == 3);
  CHECK((messages[0].severity == cukiln::Severity::warning && messages[0].file == "a (1).cu"));
  CHECK((messages[0].line == 3 && messages[0].column == 5));
  CHECK(messages[1].instantiations.size() == 1);
  CHECK((messages[2].tool == LogMessage::Tool::assembler && messages[2].line == 37));
  CHECK(parse_spills(mixed_log).at("_Z1kv") == 92);
}

TEST_CASE("property: every message's text comes from the log") {
  std::mt19937 random(5);
  for (int round = 0; round < 3000; ++round) {
    const auto log = test::mutated(mixed_log, random, "():;^ \n1");
    for (const auto& message : parse_log(log))
      REQUIRE((test::has(log, message.text) && message.line >= 0 && message.column >= 0));
    for (const auto& [symbol, bytes] : parse_spills(log)) REQUIRE(test::has(log, symbol));
  }
}
