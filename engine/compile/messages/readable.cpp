#include "compile/messages/readable.hpp"

#include <algorithm>

#include "compile/scan/replaced_builtins.hpp"
#include "compile/scan/tokens.hpp"
#include "diagnostics/names.hpp"
#include "image/source_map.hpp"

namespace cukiln::detail {

std::string readable(std::string_view said) {
  std::string result;
  if (said.starts_with("Internal Compiler Error (codegen): \"asm "))  // It is the user's error.
    said = between(said, "\"", "\"");
  if (const auto own = said.rfind(" (declared at line ");
      own != std::string_view::npos && contains(said.substr(own), library_prefix))
    return readable(said.substr(0, own)) + " (declared in a standard header)";
  while (!said.empty()) {
    const auto word = said.substr(0, std::max<std::size_t>(word_at(said, 0).size(), 1));
    said.remove_prefix(word.size());
    if (result.ends_with("::") && said.starts_with("::") &&
        (word == "__4" || word.starts_with("CUB_") || word.starts_with("THRUST_") ||
         word == "__v1")) {
      said.remove_prefix(2);
      continue;
    }
    const bool is_size =
        word.starts_with("0x") && (said.starts_with(" bytes") || said.starts_with(" max"));
    const auto size = is_size ? parse_unsigned(word.substr(2), 16) : std::nullopt;
    const auto builtin = builtin_replaced_by(word);
    result += size              ? std::to_string(*size)
              : builtin.empty() ? demangle(word)
                                : std::string(builtin);
  }
  return result;
}

}  // namespace cukiln::detail
