#include "toolkit/places.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"
#include "toolkit/search.hpp"

namespace cukiln::detail {
namespace {

void add_prefixes_of(const char* program, std::vector<std::string>& roots) {
  for (const auto& directory : environment_list("PATH")) {
    const auto path = joined_path(directory, program);
    if (is_file(path)) append_new(roots, {directory + "/.."});
  }
}

}  // namespace

void append_new(std::vector<std::string>& directories, const std::vector<std::string>& more) {
  for (const auto& path : more) {
    auto real = real_path(path);
    if (std::find(directories.begin(), directories.end(), real) == directories.end())
      directories.push_back(std::move(real));
  }
}

SearchPlaces search_places(const std::string& toolkit_dir) {
  const auto only = toolkit_dir.empty() ? environment("CUKILN_TOOLKIT") : toolkit_dir;
  if (!only.empty()) return {{only}, false};

  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"})
    append_new(roots, environment_list(variable));
  // A program can ship a toolkit, such as the wheels, beside the directory that holds cukiln.
  append_new(roots, find_paths(own_directory(), "../toolkit"));
  const auto named = roots.size();

  // The Python package's library is in cukiln/lib/, and NVIDIA's wheels are installed beside that.
  // An environment may also take them from the interpreter that it was made from.
  for (const auto& wheels : find_paths(own_directory(), "../../nvidia"))
    append_new(roots, {directory_of(wheels)});
  if (const auto program = real_path("/proc/self/exe");
      file_name_of(program).starts_with("python3"))
    append_new(roots, {directory_of(directory_of(program))});

  // Spack's and Nix's shells list their packages for CMake.
  for (const char* variable :
       {"CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH", "LD_LIBRARY_PATH", "NVHPC_ROOT",
        "CUDAToolkit_ROOT", "CMAKE_PREFIX_PATH", "NIXPKGS_CMAKE_PREFIX_PATH"}) {
    append_new(roots, environment_list(variable));
  }
  add_prefixes_of("nvcc", roots);
  append_new(roots, {"/usr/local/cuda"});
  append_new(roots, find_paths("/usr/local", "cuda-*"));
  append_new(roots, find_paths("/opt", "{cuda,nvidia/hpc_sdk}"));
  add_prefixes_of("python3", roots);
  if (const auto home = environment("HOME"); !home.empty())
    append_new(roots, find_paths(home, "{.local,.nix-profile}"));
  append_new(roots, {"/usr/local", "/usr"});
  // The loader may find it by the host's own run path, which a worker does not have.
  const auto loaded = loaded_library("libnvrtc.so");
  const auto has_nvrtc = [](const std::string& root) { return !find_nvrtc(root).empty(); };
  if (!loaded.empty() && std::none_of(roots.begin(), roots.end(), has_nvrtc))
    append_new(roots, {directory_of(loaded)});
  return {roots, true, named};
}

std::string searched_note(const SearchPlaces& places) {
  return fmt::format("searched: {}{}", join(places.roots),
                     places.use_loader ? ", and the dynamic loader's paths" : "");
}

std::vector<std::string> prefixes_under(const std::string& root) {
  // NVIDIA's wheels for CUDA 12 have a prefix for each component; those for 13 share nvidia/cu13.
  std::vector<std::string> prefixes{root};
  const auto add = [&prefixes](const std::string& directory, std::string_view pattern) {
    for (auto& path : find_paths(directory, pattern)) prefixes.push_back(std::move(path));
  };
  // In two steps: with more after "python3*", glob would follow every link among the libraries.
  for (const auto& python : find_paths(root, "lib{,64}/python3*"))
    add(python, "{site,dist}-packages/nvidia/*");
  add(root, "{targets,nvidia}/*");
  // A release of the HPC SDK has compilers/, cuda/ and math_libs/.
  const bool is_platform = file_name_of(root).starts_with("Linux_");
  for (const auto& libraries :
       find_paths(root, is_platform ? "*/math_libs" : "{.,..,Linux_{x86_64,aarch64}/*}/math_libs"))
    add(directory_of(libraries), "cuda{/1?.*,}{,/targets/*}");
  return prefixes;
}

}  // namespace cukiln::detail
