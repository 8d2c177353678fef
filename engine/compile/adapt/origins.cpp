#include "compile/adapt/origins.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <span>

namespace cukiln::detail {
namespace {

struct PlacedToken {
  SourceToken token;
  int line;
  int column;
  std::size_t offset;
};

std::vector<PlacedToken> placed_tokens(std::string_view text) {
  std::vector<PlacedToken> tokens;
  int line = 1;
  std::size_t line_start = 0;
  std::size_t seen = 0;
  for (const auto& token : tokenize(text)) {
    for (const auto offset = offset_in(text, token.text); seen < offset; ++seen) {
      if (text[seen] != '\n') continue;
      ++line;
      line_start = seen + 1;
    }
    tokens.push_back({token, line, static_cast<int>(seen - line_start) + 1, seen});
  }
  return tokens;
}

/// A line's ends are as they were written. Between them, a word that is found nearby is taken for
/// an argument, and all else for what the last macro gave.
void match_line(std::span<const PlacedToken> written, TokenRange range, Preprocessed& code) {
  constexpr std::size_t farthest = 64;
  const auto place = [&code](std::size_t i, const PlacedToken& token) {
    auto& origin = code.origins[i];
    origin.line = token.line;
    origin.column = token.column;
    origin.offset = token.offset;
  };
  auto first = range.first;
  auto end = range.end;
  const auto* macro = &written.back();
  for (; first < end && !written.empty() && written[0].token.text == code.outline.at(first);
       written = written.subspan(1))
    place(first++, written[0]);
  if (!written.empty()) macro = written.data();
  for (; first < end && !written.empty() && written.back().token.text == code.outline.at(end - 1);
       written = written.first(written.size() - 1))
    place(--end, written.back());
  for (; first < end; ++first) {
    const auto near = written.first(std::min(written.size(), farthest));
    const auto same = std::find_if(near.begin(), near.end(), [&](const PlacedToken& other) {
      return other.token.text == code.outline.at(first) &&
             (other.token.kind != SourceToken::Kind::mark || &other == near.data());
    });
    if (same == near.end()) {
      if (!near.empty() && near[0].token.is_word()) macro = near.data();
      place(first, *macro);
    } else {
      place(first, *same);
      written = written.subspan(same - near.begin() + 1);
    }
  }
}

}  // namespace

void find_origins(const SourceFiles& program, Preprocessed& code) {
  std::map<std::size_t, std::vector<PlacedToken>> files;
  const auto& origins = code.origins;
  for (std::size_t first = 0, end = 0; first < origins.size(); first = end) {
    const auto start = origins[first];
    while (end < origins.size() && origins[end].inclusion == start.inclusion &&
           origins[end].line == start.line)
      ++end;
    const auto index = code.inclusions[start.inclusion].file;
    if (program.files()[index].outline.renumbers_lines) continue;
    auto [file, is_new] = files.try_emplace(index);
    if (is_new) file->second = placed_tokens(program.files()[index].text());
    // The arguments of a macro may run on over the lines that gave nothing.
    const int next_line = end < origins.size() && origins[end].inclusion == start.inclusion
                              ? origins[end].line
                              : std::numeric_limits<int>::max();
    const auto from =
        std::partition_point(file->second.begin(), file->second.end(),
                             [&start](const auto& token) { return token.line < start.line; });
    const auto to = std::find_if(from, file->second.end(), [next_line](const PlacedToken& token) {
      return token.line >= next_line || token.token.kind == SourceToken::Kind::directive;
    });
    if (from != to) match_line({from, to}, {first, end}, code);
  }
}

}  // namespace cukiln::detail
