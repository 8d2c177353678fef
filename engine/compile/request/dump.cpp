#include "compile/request/dump.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "platform/files.hpp"

namespace cukiln::detail {

Dump::Dump(const Source& source, const Options& options, std::string_view target) {
  if (options.dump_dir.empty()) return;
  auto inputs = fmt::format("{} {} {} {} {}", target, options.lto, options.fast_math, source.name(),
                            source.content());
  for (const auto& define : options.defines)
    inputs += fmt::format(" {}={}", define.name, define.value.text());
  for (const auto* list : {&options.headers, &options.link}) {
    for (const auto& other : *list) inputs += fmt::format(" {} {}", other.name(), other.content());
  }
  for (const auto* list :
       {&options.kernels, &options.include_dirs, &options.nvrtc_options, &options.linker_options}) {
    for (const auto& word : *list) inputs += " " + word;
  }
  auto stem = file_name_of(source.name()).substr(0, 64);
  std::replace(stem.begin(), stem.end(), '"', '_');
  directory_ = joined_path(absolute_path(options.dump_dir),
                           fmt::format("{}-{:016x}", stem, std::hash<std::string>{}(inputs)));
}

std::string Dump::write(const std::string& name, std::string_view content) const {
  auto inside = joined_path("/", name);  // ".." goes no higher than the root.
  if (inside.ends_with('/')) inside += "source";
  auto path = directory_ + inside;
  write_file(path, content);
  return path;
}

}  // namespace cukiln::detail
