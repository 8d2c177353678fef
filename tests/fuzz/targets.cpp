#include "fuzz/targets.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "compile/adapt/launches.hpp"
#include "compile/build/inputs.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/build/unit.hpp"
#include "compile/explain/back_end.hpp"
#include "compile/explain/compiled_source.hpp"
#include "compile/explain/front_end.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/scan/expansion.hpp"
#include "compile/scan/volatility.hpp"
#include "compile/tools/nvrtc_runner.hpp"
#include "image/cubin.hpp"
#include "image/input_kind.hpp"
#include "platform/checksum.hpp"
#include "ptx/checks/rewrite.hpp"
#include "ptx/line_table.hpp"
#include "service/bundle/bundle.hpp"

namespace fuzz {
namespace {

using namespace cukiln::detail;

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

int lines_of(std::string_view text) {
  return static_cast<int>(std::count_if(text.begin(), text.end(),
                                        [](char c) { return c == '\n' || c == '\r'; })) +
         1;
}

template <class Action>
void allow_refusal(std::string_view text, const Action& action) {
  try {
    action();
  } catch (const cukiln::Error& error) {
    for (const auto& diagnostic : error.diagnostics()) {
      require(!diagnostic.code.empty() && !diagnostic.message.empty() && !diagnostic.fix.empty(),
              "a refusal has a code, a message and a fix");
      require(diagnostic.line >= 0 && diagnostic.line <= lines_of(text) && diagnostic.column >= 0,
              "a refusal points into the input");
    }
  }
}

constexpr auto logged_source = R"(template <class T> __device__ T f(T x) { return x + x; }
struct P { int a; P(const std::string& s) {} }
__global__ void k(P* p) { p[0] = f(p[1]); /* é */ p->a = g() − 1; }
int g() { std::vector<int> v; return rand(); }
int main() { k<<<1, 1>>>(nullptr); }
)";

constexpr auto logged_ptx = R"(.version 8.0
.target sm_75
.address_size 64
.visible .entry _Z1kPf()
{
  .loc 1 3 5
  ret;
}
.file 1 "k.cu"
)";

std::string log_of(const std::vector<LogMessage>& errors) {
  std::string log;
  for (const auto& error : errors) {
    log += fmt::format("k.cu({}): error: {}\n  {:x<{}}\n  {:>{}}\n\n", error.line, error.text, "",
                       error.column % 200, "^", error.column % 200);
  }
  return log;
}

/// All that is done with a source and the front end's messages about it, short of compiling.
void adapt_and_explain(std::string_view text, std::vector<LogMessage> messages) {
  static const Toolkit toolkit(search_places(""), 0);
  const cukiln::Source source{"k.cu", std::string(text)};
  const cukiln::Options options;
  const Dump dump(source, options, "");
  Dependencies dependencies;
  Adapter adapter(source, options, {}, dump, dependencies);
  // The search for a missing header lists directories, and other files would be read from disk.
  std::erase_if(messages,
                [](const LogMessage& message) { return !missing_header_of(message).empty(); });
  for (auto& message : messages) {
    message.file = "k.cu";
    for (auto* notes : {&message.notes, &message.instantiations}) {
      for (auto& note : *notes) note.file = "k.cu";
    }
  }
  // In place of the preprocessor: every branch stays, and no macro is expanded.
  const auto copy = [](NvrtcInput input) { return NvrtcOutput{.ptx = input.texts[0].text}; };
  const NvrtcOutput output{.status = 1, .log = log_of(messages)};
  adapter.prepare(copy);
  for (int round = 0; round < 4 && adapter.adapt(output); ++round) adapter.prepare(copy);
  const auto compiled = adapter.input().texts[0].text;
  require(adapter.code() != nullptr ||
              lines_of(compiled) == lines_of(adapter.program().files()[0].text()),
          "no line of the source moves");
  for (auto& placed : adapter.messages_in(output.log)) messages.push_back(placed.message);
  for (const auto& diagnostic : FrontEndExplainer(adapter, toolkit).explain(messages))
    require(!diagnostic.code.empty() && !cukiln::to_text(diagnostic).empty(),
            "a message has a code");
  if (const auto* code = adapter.code()) {
    require(code->origins.size() == code->outline.code.size(), "each token has an origin");
    for (const auto& declaration : code->declarations) {
      require(declaration.first < declaration.end && declaration.end <= code->origins.size(),
              "a declaration is a range of the code");
    }
    launched_instances(*code);
    explain_kernel_calls(adapter.program(), *code);
    explain_shared_pointers(adapter.program(), *code);
  }
  explain_compiled_source(adapter, options, {}, {});
  explain_missing_instances(adapter, {});
  explain_launch_of_function(adapter.program());
}

}  // namespace

void ptx(std::string_view bytes) {
  const cukiln::detail::ptx::LineTable table(bytes);
  cukiln::detail::ptx::read_debug_types(bytes);
  for (int line = 0; line < std::min(lines_of(bytes), 64); ++line) table.at(line);
  allow_refusal(bytes, [bytes] {
    check_symbols({read_ptx_unit({"fuzz.ptx", std::string(bytes)},
                                 {90, Architecture::Variant::specific}, {13, 0})});
    const auto code = cukiln::detail::ptx::add_checks(
        {cukiln::detail::ptx::parse("fuzz.ptx", std::string(bytes))}, {});
    require(code.units.at(0).size() >= bytes.size(), "checks only add to the text");
  });
}

void binary(std::string_view bytes) {
  allow_refusal(bytes, [bytes] {
    for (const auto& input : unpack_inputs({{"fuzz", std::string(bytes)}, {}, {{90}}})) {
      inspect_cubin("fuzz", input.source.content());
      kernel_usage("fuzz", input.source.content());
    }
  });
  // With a new checksum, as the old one would stop nearly every input.
  allow_refusal(bytes, [bytes] {
    const auto head = std::min(bundle_magic.size() + 4, bytes.size());
    const auto content = bytes.substr(head, bytes.size() - head - 32);
    choose_image({"fuzz", with_checksum(bundle_magic, content.starts_with('{') ? 2 : 1, content)},
                 {{90}}, {13, 0});
  });
}

void log(std::string_view bytes) {
  const auto messages = parse_log(bytes);
  for (const auto& message : messages) {
    require(contains(bytes, message.text) && message.line >= 0 && message.column >= 0,
            "a message comes from the log");
  }
  parse_spills(bytes);
  explain_back_end(messages, {"k.ptx", logged_ptx}, {75});
  adapt_and_explain(logged_source, messages);
}

void source(std::string_view bytes) {
  std::size_t end = 0;
  for (const auto& token : tokenize(bytes)) {
    require(!token.text.empty() && offset_in(bytes, token.text) >= end, "tokens are in order");
    end = offset_in(bytes, token.text) + token.text.size();
  }
  require(end <= bytes.size(), "tokens are in the source");
  require(largest_expansion(bytes).tokens >= 0, "an expansion has a size");
  require(contains(bytes, branching_template(bytes)), "a template's name is in the source");
  for (const auto& name : volatility_of(bytes).tested_headers)
    require(contains(bytes, name), "a tested header's name is in the source");
  for (const auto& token : tokenize(leading_directives(bytes, 9).value_or("")))
    require(token.kind == SourceToken::Kind::directive, "no code is precompiled");

  std::string text(bytes);
  for (auto i = text.find("include"); i != std::string::npos; i = text.find("include", i))
    text[i] = 'I';  // No file is read.
  std::vector<LogMessage> errors;
  for (const auto* said :
       {"expected a \";\"", "expected a declaration", "identifier \"rand\" is undefined",
        "unrecognized token", "explicit type is missing", "not allowed in JIT mode"}) {
    const auto place = static_cast<int>(bytes.size() + errors.size());
    errors.push_back({LogMessage::Tool::front_end, cukiln::Severity::error, "k.cu",
                      1 + place % lines_of(bytes), place % 23, said});
  }
  allow_refusal(bytes, [&] { adapt_and_explain(text, errors); });
}

}  // namespace fuzz
