#include "toolkit/search.hpp"

#include <algorithm>
#include <array>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"

namespace cukiln::detail {
namespace {

// The directories under a root that hold a lib/ and an include/. NVIDIA's wheels for CUDA 12 have
// one for each component; those for CUDA 13 share nvidia/cu13.
constexpr std::array prefix_patterns{
    ".",
    "targets/*",
    "nvidia/*",
    "lib{,64}/python3*/{site,dist}-packages/nvidia/*",
};

constexpr auto library_folders = "{lib64,lib,lib/{x86_64,aarch64}-linux-gnu,.}";

void append_new(std::vector<std::string>& list, const std::vector<std::string>& more) {
  for (const auto& path : more) {
    auto real = real_path(path);
    if (std::find(list.begin(), list.end(), real) == list.end()) list.push_back(std::move(real));
  }
}

std::vector<std::string> find_in_places(const SearchPlaces& places, std::string_view pattern) {
  std::vector<std::string> found;
  for (const auto& root : places.roots) {
    for (const auto* prefix : prefix_patterns) {
      append_new(found, find_paths(root, fmt::format("{}/{}", prefix, pattern)));
    }
  }
  return found;
}

bool is_component_wheel(const std::string& prefix) {
  const auto name = file_name_of(prefix);
  return name.starts_with("cuda_") && file_name_of(directory_of(prefix)) == "nvidia";
}

std::string prefix_of_library(const std::string& library) {
  const auto directory = directory_of(library);
  return directory_of(directory.ends_with("-linux-gnu") ? directory_of(directory) : directory);
}

/// The set whose cuda.h is in `include`.
HeaderSet header_set(const std::string& include) {
  HeaderSet set{{include}, std::nullopt};
  append_new(set.directories, find_paths(include, "cccl"));
  if (const auto prefix = directory_of(include); is_component_wheel(prefix)) {
    append_new(set.directories, find_paths(prefix, "../{cuda_cccl,cuda_nvcc,curand}/include"));
  }
  const auto text = read_head(include + "/cuda.h", 64 << 10);  // The whole is over a megabyte.
  const int number = parse_count(trim(between(text, "#define CUDA_VERSION ", "\n")));
  if (number > 0) set.version = Version::from_number(number);
  return set;
}

}  // namespace

SearchPlaces search_places(const std::string& toolkit_dir) {
  const auto named = toolkit_dir.empty() ? environment("CUKILN_TOOLKIT") : toolkit_dir;
  if (!named.empty()) return {{named}, false};

  std::vector<std::string> roots;
  for (const char* variable :
       {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH", "LD_LIBRARY_PATH"}) {
    append_new(roots, environment_list(variable));
  }
  // A program can ship a toolkit, such as the wheels, beside the directory that holds cukiln.
  append_new(roots, find_paths(own_directory(), "../toolkit"));
  const auto prefixes_of = [&roots](const char* program) {
    for (const auto& directory : environment_list("PATH")) {
      if (is_file(joined_path(directory, program))) append_new(roots, {directory + "/.."});
    }
  };
  prefixes_of("nvcc");
  append_new(roots, {"/usr/local/cuda"});
  append_new(roots, find_paths("/usr/local", "cuda-*"));
  append_new(roots, {"/opt/cuda"});
  prefixes_of("python3");
  if (const auto home = environment("HOME"); !home.empty()) append_new(roots, {home + "/.local"});
  append_new(roots, {"/usr/local", "/usr"});
  // The loader may find it by the host's own run path, which a worker does not have.
  const auto loaded = loaded_library("libnvrtc.so");
  if (!loaded.empty() && find_nvrtc({roots}, 0, true).empty())
    roots.push_back(directory_of(loaded));
  return {roots, true};
}

std::string searched_note(const SearchPlaces& places) {
  return fmt::format("searched: {}{}", join(places.roots),
                     places.use_loader ? ", and the dynamic loader's paths" : "");
}

std::vector<std::string> find_nvrtc(const SearchPlaces& places, int driver_major, bool first_only) {
  std::vector<std::string> suitable;
  std::vector<std::string> too_new;
  for (const auto& root : places.roots) {
    for (const auto* prefix : prefix_patterns) {
      for (const auto& directory :
           find_paths(root, fmt::format("{}/{}", prefix, library_folders))) {
        // A cache hit takes this search, and to list a directory of libraries is slow.
        for (int major = 19; major >= 12; --major) {
          const auto path = fmt::format("{}/libnvrtc.so.{}", directory, major);
          if (is_file(path))
            append_new(driver_major == 0 || major <= driver_major ? suitable : too_new, {path});
          if (first_only && !suitable.empty()) return suitable;
        }
      }
    }
  }
  append_new(suitable, too_new);
  if (first_only && !suitable.empty()) suitable.resize(1);
  return suitable;
}

std::vector<std::string> find_companion(const std::string& nvrtc, const std::string& file,
                                        const SearchPlaces& places) {
  std::vector<std::string> found;
  append_new(found, find_paths(directory_of(nvrtc), file));
  if (const auto prefix = prefix_of_library(nvrtc); is_component_wheel(prefix)) {
    append_new(found, find_paths(prefix, "../{nvjitlink,cuda_runtime}/lib/" + file));
  }
  if (found.empty()) found = find_in_places(places, fmt::format("{}/{}", library_folders, file));
  return found;
}

HeaderSet find_headers(const std::string& nvrtc, Version nvrtc_version,
                       const SearchPlaces& places) {
  const auto prefix = prefix_of_library(nvrtc);
  auto found = find_paths(prefix, is_component_wheel(prefix) ? "../cuda_runtime/include/cuda.h"
                                                             : "{.,targets/*}/include/cuda.h");
  if (found.empty()) found = find_in_places(places, "include/cuda.h");
  HeaderSet best;
  for (const auto& header : found) {
    auto set = header_set(real_path(directory_of(header)));
    if (set.version == nvrtc_version) return set;
    if (best.directories.empty()) best = std::move(set);
  }
  return best;
}

bool holds_host_library(const std::string& directory) {
  return is_file(directory + "/features.h") || is_file(directory + "/bits/types.h") ||
         is_file(directory + "/bits/stl_algo.h");
}

}  // namespace cukiln::detail
