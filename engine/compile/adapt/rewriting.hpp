#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "compile/adapt/preprocessed.hpp"

namespace cukiln::detail {

/// Changes to preprocessed code, by token.
class TokenEdits {
 public:
  explicit TokenEdits(std::size_t tokens = 0) : removed_(tokens) {}

  /// `text` is one line. It takes the place of any earlier edits of the range.
  void replace(TokenRange range, const std::string& text = {});
  void insert_before(std::size_t token, const std::string& text) { added_[token] += text + ' '; }

  bool is_removed(std::size_t token) const { return token < removed_.size() && removed_[token]; }
  std::string_view text_before(std::size_t token) const;

 private:
  std::vector<bool> removed_;
  std::map<std::size_t, std::string> added_;
};

/// Edited code as files for NVRTC. Each token stays on its line, and in its column if it can.
class RewrittenProgram {
 public:
  /// `header_for` gives what to include for a library's header; nothing to leave it out.
  RewrittenProgram(SourceFiles& program, const Preprocessed& code, const TokenEdits& edits,
                   const std::function<std::string(std::string_view)>& header_for);

  /// The source, then the headers to pass in memory.
  const std::vector<NamedText>& texts() const { return texts_; }
  /// The token at a place that NVRTC reports. Column 0 gives the first of the line.
  std::optional<std::size_t> token_at(const std::string& file, int line, int column) const;

 private:
  class Writer;

  std::vector<NamedText> texts_;
  std::map<std::string, std::vector<std::tuple<int, int, std::size_t>>> places_;
};

}  // namespace cukiln::detail
