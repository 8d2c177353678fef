#include "toolkit/packages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

struct Package {
  std::string_view file_prefix;
  std::string_view wheel;
  std::string_view system_package;  // In NVIDIA's repository and in conda.
};

constexpr std::array<Package, 17> packages{{
    {"libnvrtc", "nvidia-cuda-nvrtc", "cuda-nvrtc"},
    {"libnvJitLink", "nvidia-nvjitlink", "libnvjitlink"},
    {"libcudadevrt", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"curand", "nvidia-curand", "libcurand-dev"},
    {"cuda/", "nvidia-cuda-cccl", "cuda-cccl"},
    {"cub/", "nvidia-cuda-cccl", "cuda-cccl"},
    {"thrust/", "nvidia-cuda-cccl", "cuda-cccl"},
    {"nv/", "nvidia-cuda-cccl", "cuda-cccl"},
    {"crt/", "nvidia-cuda-crt", "cuda-crt"},
    {"cuda.h", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"cuda_runtime", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"cuda_fp", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"cuda_bf16", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"cooperative_groups", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"cuComplex.h", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"math_constants.h", "nvidia-cuda-runtime", "cuda-cudart-dev"},
    {"mma.h", "nvidia-cuda-runtime", "cuda-cudart-dev"},
}};

const Package* package_of(std::string_view file) {
  for (const auto& package : packages) {
    if (file.starts_with(package.file_prefix)) return &package;
  }
  return nullptr;
}

}  // namespace

std::optional<std::string> how_to_install(std::string_view file, int major) {
  const auto* package = package_of(file);
  if (package == nullptr) return std::nullopt;
  // CUDA 12 has no wheel of its own for crt/.
  const auto wheel =
      major == 12 && package->file_prefix == "crt/" ? "nvidia-cuda-nvcc" : package->wheel;
  const bool may_be_partial = major == 12 && package->wheel.ends_with("cccl");
  return fmt::format(
      "install it (pip: {}{}{}; conda or NVIDIA's repository: {}), or set CUDA_HOME to a toolkit "
      "that has it",
      wheel, major == 12 ? "-cu12" : "",
      may_be_partial
          ? ", as 12.3.101.post1 or another .post1, or 12.6 or later: the rest lack headers"
          : "",
      package->system_package);
}

bool is_in_absent_package(std::string_view header, const std::vector<std::string>& directories) {
  const auto* package = package_of(header);
  return package != nullptr &&
         std::all_of(directories.begin(), directories.end(),
                     [package](const std::string& directory) {
                       const auto prefix = package->file_prefix;
                       // Some wheels have this directory without the headers that have no
                       // extension.
                       return find_paths(directory, prefix == "cuda/" ? "cuda/std/type_traits"
                                                                      : std::string(prefix) + "*")
                           .empty();
                     });
}

}  // namespace cukiln::detail
