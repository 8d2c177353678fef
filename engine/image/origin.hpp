#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "image/source_map.hpp"
#include "ptx/module.hpp"

namespace cukiln::detail {

/// A unit's PTX and where it came from: enough to blame one of its lines on the user's text.
struct Origin {
  std::string name{};
  std::string ptx{};                   ///< Empty for a cubin.
  std::optional<SourceMap> sources{};  ///< Set if the PTX was generated from CUDA source.

  /// The place has no line if the PTX was generated without line information.
  Place place(ptx::Position position) const;
  /// The heading of a function, or else the first mention of a symbol.
  Place place_of_symbol(std::string_view symbol) const;
};

/// Notes where another compiler's `.loc` lines say that a line of its PTX came from.
void note_producer(std::string_view ptx, int line, Diagnostic& diagnostic);

}  // namespace cukiln::detail
