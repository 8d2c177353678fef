#include "toolkit/search.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnostics/text.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

#ifdef __aarch64__
constexpr auto library_folders = "{lib64,lib,lib/aarch64-linux-gnu,.}";
#else
constexpr auto library_folders = "{lib64,lib,lib/x86_64-linux-gnu,.}";
#endif

/// A cache hit takes this search, and to list a directory of libraries is slow.
constexpr int newest_major_sought = 15;

void append_libraries(std::vector<std::string>& list, const std::vector<std::string>& more) {
  for (const auto& path : more) {
    auto whole = real_path(directory_of(path)) + "/" + file_name_of(path);
    if (std::find(list.begin(), list.end(), whole) == list.end()) list.push_back(std::move(whole));
  }
}

std::vector<std::string> find_in_places(const SearchPlaces& places, std::string_view pattern) {
  std::vector<std::string> found;
  for (const auto& root : places.roots) {
    for (const auto& prefix : prefixes_under(root))
      append_libraries(found, find_paths(prefix, pattern));
  }
  return found;
}

bool is_wheel(const std::string& prefix) {
  return file_name_of(directory_of(prefix)) == "nvidia";
}

bool is_component_wheel(const std::string& prefix) {
  return is_wheel(prefix) && file_name_of(prefix).starts_with("cuda_");
}

std::string prefix_of_library(const std::string& library) {
  const auto directory = directory_of(library);
  return directory_of(directory.ends_with("-linux-gnu") ? directory_of(directory) : directory);
}

/// "12.6" of "12.6.85".
std::optional<Version> read_release(std::string_view text) {
  const auto dot = text.find('.');
  if (dot == std::string_view::npos) return std::nullopt;
  const auto rest = text.substr(dot + 1);
  const auto major = parse_unsigned(text.substr(0, dot));
  const auto minor = parse_unsigned(rest.substr(0, rest.find('.')));
  if (!major || !minor || *major > 99 || *minor > 99) return std::nullopt;
  return Version{static_cast<int>(*major), static_cast<int>(*minor)};
}

std::optional<Version> release_in_name(const std::string& library) {
  return read_release(between(file_name_of(library) + "/", ".so.", "/"));
}

/// In the HPC SDK, cuRAND is in math_libs/, which mirrors cuda/.
std::vector<std::string> math_headers_for(const std::string& include, Version release) {
  auto prefix = directory_of(include);
  if (file_name_of(directory_of(prefix)) == "targets") prefix = directory_of(directory_of(prefix));
  if (file_name_of(prefix) != "cuda") prefix = directory_of(prefix);
  if (file_name_of(prefix) != "cuda") return {};
  const auto found =
      find_paths(directory_of(prefix), fmt::format("math_libs/{{{},.}}/{{.,targets/*}}/include/{}",
                                                   to_string(release), curand_header));
  return found.empty() ? found : std::vector{directory_of(found.front())};
}

/// The set that has this cuda.h.
HeaderSet header_set(const std::string& cuda_header) {
  const auto include = real_path(directory_of(cuda_header));
  HeaderSet set{{include}, std::nullopt};
  const auto text = read_head(cuda_header, 64 << 10);  // The whole is over a megabyte.
  const int number = parse_count(trim(between(text, "#define CUDA_VERSION ", "\n")));
  if (number > 0) set.version = Version::from_number(number);
  append_new(set.directories, find_paths(include, "cccl"));
  if (const auto prefix = directory_of(include); is_component_wheel(prefix))
    append_new(set.directories, find_paths(prefix, "../{cuda_cccl,cuda_nvcc,curand}/include"));
  if (set.version && !set.has(curand_header))
    append_new(set.directories, math_headers_for(include, *set.version));
  return set;
}

void add_separate_package(const std::string& header, const SearchPlaces& places, HeaderSet& set) {
  for (const auto& root : places.roots) {
    const auto include = root + "/include";
    if (is_file(include + "/cuda.h") || holds_host_library(include)) continue;
    for (const auto& directory : {include, include + "/cccl"}) {
      if (is_file(joined_path(directory, header))) return append_new(set.directories, {directory});
    }
  }
}

}  // namespace

std::vector<std::string> find_nvrtc(const std::string& root) {
  std::vector<std::string> found;
  for (const auto& prefix : prefixes_under(root)) {
    const auto name = file_name_of(prefix);
    if (prefix != root && is_wheel(prefix) && name != "cuda_nvrtc" && !name.starts_with("cu1"))
      continue;
    for (const auto& directory : find_paths(prefix, library_folders)) {
      for (int major = newest_major_sought; major >= 12; --major) {
        const auto path = fmt::format("{}/libnvrtc.so.{}", directory, major);
        if (is_file(path)) append_libraries(found, {path});
      }
    }
  }
  return found;
}

std::optional<Version> release_of(const std::string& library) {
  const auto real = real_path(library);
  if (const auto release = release_in_name(real)) return release;
  // A wheel's files have the major number alone.
  const auto name = file_name_of(library);
  const auto major = name.substr(name.rfind('.') + 1);
  if (name.starts_with("libnvrtc")) {
    const auto builtins =
        libraries_beside(library, fmt::format("libnvrtc-builtins.so.{}.*", major));
    return builtins.empty() ? std::nullopt : release_in_name(builtins.front());
  }
  const auto prefix = prefix_of_library(real);
  if (!is_wheel(prefix)) return std::nullopt;
  const auto records =
      find_paths(prefix, fmt::format("../../nvidia_nvjitlink*-{}.*.dist-info", major));
  if (records.empty()) return std::nullopt;
  return read_release(between(file_name_of(records.front()), "-", "-"));
}

std::vector<std::string> libraries_beside(const std::string& nvrtc, const std::string& file) {
  std::vector<std::string> found;
  for (const auto& path : {nvrtc, real_path(nvrtc)}) {
    append_libraries(found, find_paths(directory_of(path), file));
    if (const auto prefix = prefix_of_library(path); is_component_wheel(prefix))
      append_libraries(found, find_paths(prefix, "../{nvjitlink,cuda_runtime}/lib/" + file));
    if (!found.empty()) break;
  }
  return found;
}

std::vector<std::string> find_libraries(const std::string& file, const SearchPlaces& places) {
  return find_in_places(places, fmt::format("{}/{}", library_folders, file));
}

bool HeaderSet::has(const std::string& header) const {
  return std::any_of(directories.begin(), directories.end(), [&header](const auto& directory) {
    return is_file(joined_path(directory, header));
  });
}

HeaderSet headers_beside(const std::string& library) {
  for (const auto& path : {library, real_path(library)}) {
    const auto prefix = prefix_of_library(path);
    const auto found =
        find_paths(prefix, is_component_wheel(prefix) ? "../cuda_runtime/include/cuda.h"
                                                      : "{.,targets/*}/include/cuda.h");
    if (!found.empty()) return header_set(found.front());
  }
  return {};
}

HeaderSet find_headers(const std::string& nvrtc, Version nvrtc_version,
                       const SearchPlaces& places) {
  auto best = headers_beside(nvrtc);
  best.is_whole = best.version == nvrtc_version;
  if (!best.is_whole) {
    for (const auto& header : find_in_places(places, "include/cuda.h")) {
      auto set = header_set(header);
      if (best.directories.empty() || set.version == nvrtc_version) best = std::move(set);
      if (best.version == nvrtc_version) break;
    }
  }
  for (const char* header : {compiler_header, cccl_header, curand_header}) {
    if (best.has(header)) continue;
    best.is_whole = false;
    add_separate_package(header, places, best);
  }
  return best;
}

bool holds_host_library(const std::string& directory) {
  return is_file(directory + "/features.h") || is_file(directory + "/bits/types.h") ||
         is_file(directory + "/bits/stl_algo.h");
}

}  // namespace cukiln::detail
