#include "support/source_cases.hpp"

#include <algorithm>
#include <sstream>

#include "support/command.hpp"

namespace test {
namespace {

SourceCase read_heading(const std::string& title) {
  SourceCase result{.title = title, .files = {{"k.cu"}}};
  const auto open = std::min(title.rfind('['), title.size() - 1);
  std::istringstream words(title.substr(open + 1, title.size() - open - 2));
  for (std::string word; words >> word;) {
    if (word == ".ptx") {
      result.files[0].name = "k.ptx";
    } else if (word == "not" || word == "nvcc") {
      result.nvcc_differs = true;
    } else if (word == "cuda12" || word == "cuda13") {
      result.only_cuda = std::stoi(word.substr(4));
    } else {
      result.options.push_back(word);
    }
  }
  if (!has(title, "--arch")) result.options.insert(result.options.end(), {"--arch", "sm_90"});
  return result;
}

SourceCase::Expectation read_mark(std::string mark, const SourceCase::File& file) {
  SourceCase::Expectation expected{
      file.name, static_cast<int>(std::count(file.text.begin(), file.text.end(), '\n')) + 1,
      mark.starts_with("warning ")};
  if (expected.is_warning) mark.erase(0, mark.find(' ') + 1);
  expected.code = mark.substr(0, mark.find(':'));
  mark = mark.substr(expected.code.size() + 2) + " | ";
  for (; !mark.empty(); mark.erase(0, mark.find(" | ") + 3))
    expected.phrases.push_back(mark.substr(0, mark.find(" | ")));
  return expected;
}

void check_diagnostic(const cukiln::Diagnostic& said, const SourceCase::Expectation& expected) {
  const Refusal refusal{said};
  refusal.at(expected.file, expected.line);
  if (expected.code != "*") refusal.is(expected.code);
  CHECK((said.severity == cukiln::Severity::warning) == expected.is_warning);
  for (const auto& phrase : expected.phrases)
    CHECK_MESSAGE(has(said.message + said.fix, phrase), phrase);
}

}  // namespace

std::string SourceCase::write(const Scratch& scratch) const {
  for (const auto& file : files) scratch.write(file.name, file.text);
  return scratch.path(files[0].name);
}

std::vector<SourceCase> source_cases(const std::string& name) {
  std::vector<SourceCase> cases;
  std::istringstream lines(read(source_path("tests/cases/kinds/" + name + ".cases")));
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("=== ")) {
      cases.push_back(read_heading(line.substr(4)));
    } else if (line.starts_with("--- ")) {
      cases.back().files.push_back({line.substr(4)});
    } else {
      auto& file = cases.back().files.back();
      const auto mark = line.find("  // <- ");
      if (mark != std::string::npos)
        cases.back().expected.push_back(read_mark(line.substr(mark + 8), file));
      file.text += line.substr(0, mark) + "\n";
    }
  }
  const int major = toolkit_ptx_version().starts_with("8.") ? 12 : 13;
  std::erase_if(cases, [major](const SourceCase& one) {
    return one.only_cuda != 0 && one.only_cuda != major;
  });
  REQUIRE(!cases.empty());
  return cases;
}

void check_source_cases(const std::string& name) {
  for (const auto& source_case : source_cases(name)) {
    const Scratch scratch;
    Words command{"compile", source_case.write(scratch)};
    command.insert(command.end(), source_case.options.begin(), source_case.options.end());
    const auto outcome = cukiln_json(command);
    INFO(source_case.title, "\n", outcome.out);
    const auto& expected = source_case.expected;
    const bool compiles = expected.empty() || expected[0].is_warning;
    CHECK(outcome.status == (compiles ? 0 : 1));
    CHECK(outcome.values.contains("/kernels/0/name") == compiles);
    CHECK(outcome.diagnostics.size() == expected.size());
    for (std::size_t i = 0; i < std::min(expected.size(), outcome.diagnostics.size()); ++i)
      check_diagnostic(outcome.diagnostics[i], expected[i]);
  }
}

}  // namespace test
