#pragma once

#include <string>
#include <vector>

#include "compile/request/request.hpp"

namespace cukiln::detail {

/// CUDA source, PTX, a cubin or LTO-IR.
struct Input {
  Source source;
  bool is_lto_ir = false;
  /// The same code as PTX, if it came with that. It tells more of the symbols.
  std::string listing{};
  /// It is from an archive, and is linked only if it defines something that is missing.
  bool is_optional = false;
};

/// The request's source and then what it links, taken out of fatbins, objects and archives.
std::vector<Input> unpack_inputs(const BuildRequest& request);

}  // namespace cukiln::detail
