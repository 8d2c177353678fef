#pragma once

#include <fmt/core.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/diagnostic.hpp"
#include "diagnostics/codes.hpp"

namespace cukiln::detail {

/// No more than this many diagnostics come from one step; the log has the rest.
inline constexpr std::size_t max_diagnostics = 50;
inline constexpr std::size_t most_notes = 8;

[[noreturn]] void fail(Diagnostic diagnostic);
[[noreturn]] void fail(const char* code, std::string message, std::string fix);

/// Throws `invalid-handle` for a handle that was default-constructed or moved from.
[[noreturn]] void fail_empty(std::string_view object);

template <class State>
State& require(const std::shared_ptr<State>& state, std::string_view object) {
  if (!state) fail_empty(object);
  return *state;
}

bool has_error(const std::vector<Diagnostic>& diagnostics);

/// Where a diagnostic points.
struct Place {
  std::string file{};
  int line = 0;
  int column = 0;
  std::string source_line{};
};

/// The place of `line` in `text`, with a copy of that line.
Place place_in(std::string file, std::string_view text, int line, int column = 0);
/// The place of the byte at `offset`.
Place place_at(std::string file, std::string_view text, std::size_t offset);
Diagnostic at(Place place, Diagnostic diagnostic);
/// "file:line", for a note.
std::string to_string(const Place& place);

}  // namespace cukiln::detail
