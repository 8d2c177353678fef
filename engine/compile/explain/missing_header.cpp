#include "compile/explain/missing_header.hpp"

#include <algorithm>
#include <array>

#include "compile/adapt/library_tables.hpp"
#include "diagnostics/spelling.hpp"
#include "platform/files.hpp"
#include "toolkit/packages.hpp"

namespace cukiln::detail {
namespace {

struct LibraryHeader {
  std::string_view prefixes;
  const char* code;
  const char* fix;
};

constexpr auto strangers = std::to_array<LibraryHeader>({
    {"helper_ cutil", code::missing_header,
     "it belongs to NVIDIA's CUDA samples, not to the toolkit: copy it beside the source, or add "
     "the samples' Common directory (Options::include_dirs, or -I DIR)"},
    {"windows.h Windows.h conio.h", code::host_code,
     "it is a header for host code: move that code to the host program, or put it and this line "
     "under #ifndef __CUDACC_RTC__"},
    {"hip/", code::missing_header, "it belongs to AMD's HIP: CUDA kernels need no such header"},
    {"texture_fetch_functions.h cuda_texture_types.h surface_functions.h cuda_surface_types.h",
     code::missing_header,
     "it was removed in CUDA 12, with texture references: use texture objects, which need no "
     "header"},
});

/// A header whose name is nearly `header`, in its directory or one level deeper.
std::string nearest_header(const std::string& header, const std::vector<std::string>& directories) {
  std::vector<std::string> names;
  for (const auto& row : standard_headers()) {
    for (const auto name : set_of(row.names)) names.emplace_back(name);
  }
  const auto name = file_name_of(header);
  const auto inside = header.substr(0, header.size() - name.size());
  std::string nested;
  for (const auto& directory : directories) {
    for (const auto& path : find_paths(directory + "/" + inside, "*")) {
      if (is_file(path)) names.push_back(inside + file_name_of(path));
      if (nested.empty() && is_file(path + "/" + name))
        nested = inside + file_name_of(path) + "/" + name;
    }
  }
  NearestWord nearest(header);
  for (const auto& candidate : names) nearest.consider(candidate);
  return nearest.best().empty() ? nested : nearest.best();
}

}  // namespace

Diagnostic explain_missing_header(const std::string& header, const std::string& includer,
                                  const SourceFiles& program, const Toolkit& toolkit) {
  if (is_in_absent_package(header, toolkit.headers().directories)) return toolkit.missing(header);
  const auto beside = is_file(includer) ? directory_of(includer) : ".";
  auto directories = program.include_directories();
  directories.insert(directories.end(), toolkit.headers().directories.begin(),
                     toolkit.headers().directories.end());
  Diagnostic result{
      .code = code::missing_header,
      .message = fmt::format("cannot find the header '{}'", header),
      .notes = {fmt::format("searched: {} (for quoted names), {}", beside, join(directories))},
      .fix =
          "add its directory (Options::include_dirs, or -I DIR), or pass it in Options::headers"};
  for (const auto& stranger : strangers) {
    for (const auto prefix : set_of(stranger.prefixes)) {
      if (!header.starts_with(prefix)) continue;
      result.code = stranger.code;
      result.fix = stranger.fix;
      return result;
    }
  }
  directories.insert(directories.begin(), beside);
  if (is_file(beside + "/" + header)) {
    result.fix = fmt::format("it is beside this file, where only #include \"{}\" looks", header);
  } else if (contains(header, "\\")) {
    result.fix = "separate directories with '/'";
  } else if (is_file("/usr/include/" + header)) {
    result.fix =
        "the host's /usr/include has it, which is searched only if it is among "
        "Options::include_dirs (-I DIR); if only host code needs it, remove this line";
  } else if (const auto nearest = nearest_header(header, directories); !nearest.empty()) {
    result.fix = fmt::format("did you mean '{}'? If not, {}", nearest, result.fix);
  }
  return result;
}

}  // namespace cukiln::detail
