#pragma once

#include <optional>
#include <vector>

#include "compile/adapt/adapter.hpp"
#include "compile/explain/include_search.hpp"
#include "toolkit/toolkit.hpp"

namespace cukiln::detail {

/// From the messages of NVRTC's front end to diagnostics in the user's code.
class FrontEndExplainer {
 public:
  FrontEndExplainer(const Adapter& adapter, const Toolkit& toolkit)
      : adapter_(adapter), program_(adapter.program()), toolkit_(toolkit), includes_(adapter) {}

  /// The root cause comes first, and errors that only follow from others are left out.
  std::vector<Diagnostic> explain(const std::vector<LogMessage>& messages);

  /// The error in the compiler's words, at the user's line nearest to it.
  Diagnostic plainly(const LogMessage& error);
  /// Why device code cannot have what it asks for at `use`.
  Diagnostic explain_exclusion(const HostCode::Exclusion& cause, const std::optional<Place>& use);
  /// False where it is plain that no architecture would make an error go away.
  bool may_depend_on_architecture(const LogMessage& error);

 private:
  Diagnostic explain_one(const LogMessage& message, int depth = 0);
  std::optional<Diagnostic> explain_header_macro(const LogMessage& error, Spot spot);
  void blame_user(const LogMessage& message, bool through_templates, Diagnostic& diagnostic);
  void blame_inclusion(const LogMessage& message, Diagnostic& diagnostic);
  std::string note_of(const LogNote& note) const;

  const Adapter& adapter_;
  const SourceFiles& program_;
  const Toolkit& toolkit_;
  IncludeSearch includes_;
  std::set<std::string> missing_names_;
};

/// For generated code that calls what has been left out.
Diagnostic explain_missing_code(const HostCode::Exclusion& cause, const Adapter& adapter,
                                const Toolkit& toolkit);

}  // namespace cukiln::detail
