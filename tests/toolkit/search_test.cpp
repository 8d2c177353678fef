#include "toolkit/search.hpp"

#include "platform/files.hpp"
#include "support/command.hpp"
#include "toolkit/toolkit.hpp"

using namespace cukiln::detail;

namespace {

const Toolkit& real_toolkit() {
  static const Toolkit toolkit(search_places(""), 0);
  return toolkit;
}

/// Copies the real NVRTC, since a link would lead back to the rest of its toolkit.
void install_nvrtc(const test::Scratch& scratch, bool with_builtins) {
  const auto& path = real_toolkit().nvrtc_path();
  const auto version = real_toolkit().info().version;
  scratch.write("lib/libnvrtc.so." + std::to_string(version.major), test::read(path));
  const auto builtins = "/libnvrtc-builtins.so." + to_string(version);
  if (with_builtins) scratch.link("lib" + builtins, directory_of(path) + builtins);
}

}  // namespace

TEST_CASE("each kind of installation is found, with its own linker and headers") {
  struct Layout {
    std::string nvrtc_directory, linker_directory;
    std::vector<std::string> includes;
  };
  const std::string site = "lib/python3.12/site-packages/nvidia/";
  for (const auto& layout : std::vector<Layout>{
           {"lib64", "lib64", {"include", "include/cccl"}},
           {"targets/x86_64-linux/lib",
            "targets/x86_64-linux/lib",
            {"targets/x86_64-linux/include"}},
           {"lib", "lib", {"targets/x86_64-linux/include"}},
           {"lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu", {"include"}},
           {site + "cu13/lib",
            site + "cu13/lib",
            {site + "cu13/include", site + "cu13/include/cccl"}},
           {"nvidia/cuda_nvrtc/lib",
            "nvidia/nvjitlink/lib",
            {"nvidia/cuda_runtime/include", "nvidia/curand/include", "nvidia/cuda_cccl/include"}},
       }) {
    INFO(layout.nvrtc_directory);
    const test::Scratch scratch;
    const std::string root = "cuda [13],{x}/";
    const auto nvrtc = scratch.write(root + layout.nvrtc_directory + "/libnvrtc.so.13", "");
    const auto linker = scratch.write(root + layout.linker_directory + "/libnvJitLink.so.13", "");
    std::vector<std::string> includes;
    for (const auto& include : layout.includes) {
      scratch.write(root + include + (includes.empty() ? "/cuda.h" : "/other.h"),
                    "#define CUDA_VERSION 13010\n");
      includes.push_back(scratch.path(root + include));
    }
    scratch.write("decoy/include/cuda.h", "#define CUDA_VERSION 13010\n");
    const SearchPlaces places{{scratch.path("decoy"), scratch.path(root)}};
    CHECK(find_nvrtc(places, 0) == std::vector{nvrtc});
    CHECK(find_companion(nvrtc, "libnvJitLink.so.13", places) == std::vector{linker});
    const auto headers = find_headers(nvrtc, {13, 1}, places);
    CHECK(headers.directories == includes);
    CHECK(headers.version == Version{13, 1});
  }
}

TEST_CASE("a toolkit that the driver can serve comes before a newer one") {
  const test::Scratch scratch;
  const auto newer = scratch.write("a/lib/libnvrtc.so.13", "");
  const auto older = scratch.write("b/lib/libnvrtc.so.12", "");
  scratch.write("b/lib/libnvrtc.so.11.2", "");
  const SearchPlaces places{{scratch.path("a"), scratch.path("b")}};
  CHECK(find_nvrtc(places, 13) == std::vector{newer, older});
  CHECK(find_nvrtc(places, 12) == std::vector{older, newer});
}

TEST_CASE("the environment leads to a toolkit before the system's does") {
  const test::Scratch scratch;
  install_nvrtc(scratch, true);
  for (const std::string variable : {"CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    test::Words environment{"CUKILN_TOOLKIT=", "CUDA_PATH="};
    for (const std::string other : {"CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
      environment.push_back(other + "=" + (other == variable ? scratch.path() : ""));
    }
    CHECK(test::has(test::cukiln_json({"doctor"}, environment).values["/machine/NVRTC"],
                    scratch.path("lib/libnvrtc.so")));
  }
}

TEST_CASE("a missing part of the toolkit is named, with the places searched and its package") {
  const test::Scratch scratch;
  const test::Words only_here{"CUKILN_TOOLKIT=" + scratch.path()};
  const auto compile = [&](const std::string& name, std::string_view text) {
    return test::cukiln_json({"compile", scratch.write(name, text), "--arch", "sm_90"}, only_here);
  };
  const std::string kernel = "__global__ void k() {}";
  compile("k.cu", kernel)
      .refusal(3)
      .is("missing-toolkit")
      .says("libnvrtc.so")
      .says(scratch.path())
      .says("nvidia-cuda-nvrtc");

  install_nvrtc(scratch, false);
  compile("k.cu", kernel)
      .refusal(3)
      .says("libnvrtc-builtins.so")
      .says(scratch.path())
      .says("nvidia-cuda-nvrtc");

  install_nvrtc(scratch, true);
  CHECK(compile("k.cu", kernel).status == 0);
  compile("k.ptx", test::ptx("").content())
      .refusal(3)
      .says("libnvJitLink.so")
      .says("nvidia-nvjitlink");
  compile("r.cu", "\n#include <curand_kernel.h>")
      .refusal(3)
      .at("r.cu", 2)
      .says(scratch.path())
      .says("nvidia-curand");
  compile("d.cu",
          "struct curandState; __device__ unsigned curand(curandState*);\n"
          "__global__ void k(curandState* s) { curand(s); }")
      .refusal(3)
      .says("nvidia-curand");

  scratch.write("include/cuda.h", "#define CUDA_VERSION 11080\n");
  compile("h.cu", "#include <cuda.h>\n" + kernel)
      .refusal(0)
      .is("toolkit-mismatch")
      .says("11.8")
      .says(to_string(real_toolkit().info().version));
}

TEST_CASE("a library that does not load is reported with the loader's reason") {
  const test::Scratch scratch;
  scratch.write("lib/libnvrtc.so.13", "not a library");
  REFUSAL(Toolkit({{scratch.path()}}, 0))
      .is("missing-toolkit")
      .says("libnvrtc.so.13: file too short");
}
