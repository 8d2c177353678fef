#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "compile/messages/tool_log.hpp"
#include "image/source_map.hpp"

namespace cukiln::detail {

/// Tells the front end's messages that have a cause of their own from those that follow from
/// another. It is shown the messages in order, errors first.
class FollowOnErrors {
 public:
  FollowOnErrors(const std::vector<LogMessage>& messages, const SourceMap& sources);

  /// `message` is an element of `messages`.
  bool follows_from_another(const LogMessage& message);
  /// Whether the explanation of a message says something new.
  bool admit(const LogMessage& message, const Diagnostic& diagnostic);

 private:
  const SourceMap& sources_;
  std::set<const LogMessage*> premature_;  // Their cause is reported after them.
  std::set<const LogMessage*> fatal_;      // The rest of the source is misread after them.
  std::set<std::pair<std::string, int>> failed_lines_;
  std::set<std::pair<std::string, int>> misread_lines_;  // They use a name that is settled.
  std::set<std::string>
      settled_names_;  // Reported, or on a line that may have meant to declare them.
  std::vector<Diagnostic> errors_;
  bool is_lost_ = false;
};

}  // namespace cukiln::detail
