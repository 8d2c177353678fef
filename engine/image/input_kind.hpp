#pragma once

#include <string>
#include <string_view>

#include "cukiln/source.hpp"

namespace cukiln::detail {

enum class InputKind { cuda, ptx, cubin, fatbin, lto_ir, object, archive, bundle };

inline constexpr std::string_view lto_ir_magic = "\xED\x43\x4E\x7F";
inline constexpr std::string_view llvm_bitcode_magic = "BC\xC0\xDE";

inline constexpr std::string_view bundle_magic =
    "\x89"
    "cukiln bundle\n";

/// By the first bytes, then the name's extension, then whether the text begins with `.version`.
InputKind kind_of(const Source& source);

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// The text without a byte-order mark or final NULs. Throws `invalid-text` where the tools would
/// misread it: they take the first NUL for the end.
std::string clean_text(const Source& source);

}  // namespace cukiln::detail
