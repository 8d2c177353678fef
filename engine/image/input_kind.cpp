#include "image/input_kind.hpp"

#include <algorithm>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "image/cubin.hpp"
#include "image/fatbin.hpp"
#include "image/host_files.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

bool begins_like_ptx(std::string_view text) {
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  for (text = trim(text); text.starts_with("//") || text.starts_with("/*"); text = trim(text)) {
    const std::string_view close = text[1] == '/' ? "\n" : "*/";
    const auto end = text.find(close, 2);
    if (end == std::string_view::npos) return false;
    text.remove_prefix(end + close.size());
  }
  return text.starts_with(".version");
}

}  // namespace

InputKind kind_of(const Source& source) {
  const auto& name = source.name();
  if (is_host_object(source.content())) return InputKind::object;
  if (has_archive_magic(source.content())) return InputKind::archive;
  if (source.content().starts_with(lto_ir_magic) ||
      source.content().starts_with(llvm_bitcode_magic))
    return InputKind::lto_ir;
  if (has_elf_magic(source.content())) return InputKind::cubin;
  if (has_fatbin_magic(source.content())) return InputKind::fatbin;
  if (source.content().starts_with(bundle_magic) || name.ends_with(".bundle"))
    return InputKind::bundle;
  if (name.ends_with(".ptx") || begins_like_ptx(source.content())) return InputKind::ptx;
  if (name.ends_with(".ltoir")) return InputKind::lto_ir;
  if (name.ends_with(".cubin")) return InputKind::cubin;
  return name.ends_with(".fatbin") ? InputKind::fatbin : InputKind::cuda;
}

std::string clean_text(const Source& source) {
  std::string_view text = source.content();
  if (text.size() > max_input_bytes) {
    fail({.code = code::resource_limit,
          .message =
              fmt::format("the text is larger than the limit of {} MiB", max_input_bytes >> 20),
          .file = source.name(),
          .fix = "split it, and pass large tables to the kernel as buffers"});
  }
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    fail({.code = code::invalid_text,
          .message = "the text is encoded as UTF-16",
          .file = source.name(),
          .line = 1,
          .fix = "save it as UTF-8"});
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  while (text.ends_with('\0')) text.remove_suffix(1);
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    fail(at(place_at(source.name(), text, nul),
            {.code = code::invalid_text,
             .message = "a NUL byte here would silently end the text",
             .fix = "remove it; if the file is UTF-16, save it as UTF-8"}));
  }
  // To the tools a lone CR ends no line, so one comment would swallow the rest of the text.
  std::string clean(text);
  for (std::size_t i = 0; i < clean.size(); ++i) {
    if (clean[i] == '\r' && clean[i + 1] != '\n') clean[i] = '\n';
  }
  return clean;
}

}  // namespace cukiln::detail
