#include "diagnostics/report.hpp"

#include <algorithm>

#include "diagnostics/text.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

bool is_error(const Diagnostic& diagnostic) {
  return diagnostic.severity == Severity::error;
}

}  // namespace

struct Error::Content {
  std::vector<Diagnostic> diagnostics;
  std::string log;
  std::string text;
};

Error::Error(Diagnostic diagnostic, std::string log)
    : Error(std::vector{std::move(diagnostic)}, std::move(log)) {}

Error::Error(std::vector<Diagnostic> diagnostics, std::string log) {
  if (diagnostics.empty()) diagnostics.emplace_back();
  std::stable_partition(diagnostics.begin(), diagnostics.end(), is_error);
  std::string text;
  for (const auto& diagnostic : diagnostics) text += to_text(diagnostic);
  content_ = std::make_shared<Content>(Content{std::move(diagnostics), std::move(log), text});
}

const char* Error::what() const noexcept {
  return content_->text.c_str();
}
const std::vector<Diagnostic>& Error::diagnostics() const noexcept {
  return content_->diagnostics;
}
const std::string& Error::code() const noexcept {
  return content_->diagnostics.front().code;
}
const std::string& Error::log() const noexcept {
  return content_->log;
}

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

void fail(Diagnostic diagnostic) {
  throw Error(std::move(diagnostic));
}

void fail(const char* code, std::string message, std::string fix) {
  fail({.code = code, .message = std::move(message), .fix = std::move(fix)});
}

void fail_empty(std::string_view object) {
  fail(code::invalid_handle,
       fmt::format("{} is empty: it was never made, or was moved from", object),
       "use one that an Engine or a Compiler made");
}

bool has_error(const std::vector<Diagnostic>& diagnostics) {
  return std::any_of(diagnostics.begin(), diagnostics.end(), is_error);
}

Place place_in(std::string file, std::string_view text, int line, int column) {
  std::string_view current;
  int number = 0;
  for (; number < line && !text.empty(); ++number) current = take_line(text);
  return {std::move(file), line, column, std::string(number == line ? current : "")};
}

Place place_at(std::string file, std::string_view text, std::size_t offset) {
  const auto before = text.substr(0, offset);
  auto rest = text.substr(before.rfind('\n') + 1);
  const auto line = std::count(before.begin(), before.end(), '\n') + 1;
  const auto column = std::count_if(rest.data(), before.data() + before.size(),
                                    [](char c) { return !continues_character(c); }) +
                      1;
  return {std::move(file), static_cast<int>(line), static_cast<int>(column),
          std::string(take_line(rest))};
}

Diagnostic at(Place place, Diagnostic diagnostic) {
  diagnostic.file = std::move(place.file);
  diagnostic.line = place.line;
  diagnostic.column = place.column;
  diagnostic.source_line = std::move(place.source_line);
  return diagnostic;
}

std::string to_string(const Place& place) {
  return place.line > 0 ? fmt::format("{}:{}", place.file, place.line) : place.file;
}

}  // namespace cukiln::detail
