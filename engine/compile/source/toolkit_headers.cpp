#include "compile/source/toolkit_headers.hpp"

#include <algorithm>
#include <array>

#include "compile/source/library_parts.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// Under NVRTC these define int64_t and INT_MAX themselves, unlike the host and so unlike us.
constexpr std::array with_own_integers{"cuda/std/cstdint", "cuda/std/climits",
                                       "cuda_pipeline_helpers.h", "cuda_awbarrier_helpers.h"};

template <class Edit>
std::string edited_file(const std::string& path, const Edit& edit) {
  const auto text = read_file(path);
  auto result = path.find_first_of("\"\\\n") == std::string::npos
                    ? fmt::format("#line 1 \"{}\"\n", path)
                    : "";
  for (std::string_view rest = text; !rest.empty();) result.append(edit(take_line(rest))) += '\n';
  return result;
}

std::string with_our_integers(std::string_view line) {
  const auto& definitions = library_parts().definitions;
  const auto definition = definitions.find(name_defined_by(line));
  if (definition == definitions.end() || !is_listed(definition->second.part, "stdint limits"))
    return std::string(line);
  return fmt::format("#include <{}>", path_of_part(definition->second.part));
}

std::string_view without_host_side(std::string_view line) {
  const auto header = between(line, "#include <cub/", ">");
  const bool is_host_side = header.starts_with("device/") ||
                            is_listed(header,
                                      "util_allocator.cuh util_device.cuh util_debug.cuh "
                                      "util_temporary_storage.cuh");
  return is_host_side || line.starts_with("#  error") ? "" : line;
}

/// The line before each of these declarations is its template heading.
std::string_view without_streams(std::string_view line) {
  if (contains(line, "std::basic_ostream<")) return "struct __no_output;";
  return contains(line, "std::basic_istream<") ? "struct __no_input;" : line;
}

}  // namespace

std::optional<std::string> find_in(const std::vector<std::string>& directories,
                                   std::string_view name) {
  for (const auto& directory : directories) {
    if (auto path = fmt::format("{}/{}", directory, name); is_file(path)) return path;
  }
  return std::nullopt;
}

std::vector<NamedText> adapted_toolkit_headers(const Program& program, bool driver_api) {
  auto directories = program.include_directories();  // Users may bring their own CCCL.
  directories.insert(directories.end(), program.toolkit_directories().begin(),
                     program.toolkit_directories().end());
  std::vector<NamedText> texts;
  for (const auto* name : with_own_integers) {
    if (const auto path = find_in(directories, name))
      texts.push_back({name, edited_file(*path, with_our_integers)});
  }
  if (const auto path = find_in(directories, "cub/cub.cuh");
      path && includes_header(program, "cub/cub.cuh"))
    texts.push_back({"cub/cub.cuh", edited_file(*path, without_host_side)});
  if (const auto path = find_in(directories, "thrust/complex.h");
      path && includes_header(program, "thrust/complex.h")) {
    texts.push_back({"thrust/complex.h", fmt::format("#include <{}>\n{}", path_of_part("complex"),
                                                     edited_file(*path, without_streams))});
    texts.push_back({"thrust/detail/complex/stream.h", ""});
  }
  if (!driver_api && !find_in(program.include_directories(), "cuda.h").has_value())
    texts.push_back({"cuda.h", "#include <stdint.h>\n#define CUDA_VERSION CUDART_VERSION\n"});
  return texts;
}

}  // namespace cukiln::detail
