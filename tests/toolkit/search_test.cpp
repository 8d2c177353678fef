#include "toolkit/search.hpp"

#include <fmt/core.h>

#include <algorithm>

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

std::vector<std::string> ranking(const SearchPlaces& places, int driver_major) {
  std::vector<std::string> paths;
  for (const auto& toolkit : rank_toolkits(places, driver_major)) paths.push_back(toolkit.nvrtc);
  return paths;
}

/// Empty files with the names of a whole toolkit. Returns NVRTC's path.
std::string mock_toolkit(const test::Scratch& scratch, const std::string& prefix, Version release,
                         bool with_curand = true) {
  const auto major = std::to_string(release.major);
  for (const auto* header : {compiler_header, cccl_header, with_curand ? curand_header : "x.h"})
    scratch.write(prefix + "/include/" + header, "");
  scratch.write(prefix + "/include/cuda.h", fmt::format("#define CUDA_VERSION {}\n",
                                                        release.major * 1000 + release.minor * 10));
  scratch.write(prefix + "/lib/libnvrtc-builtins.so." + to_string(release), "");
  scratch.write(prefix + "/lib/libnvJitLink.so." + major, "");
  return scratch.write(prefix + "/lib/libnvrtc.so." + major, "");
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
    CHECK(ranking(places, 0) == std::vector{nvrtc});
    CHECK(libraries_beside(nvrtc, "libnvJitLink.so.13") == std::vector{linker});
    const auto headers = find_headers(nvrtc, {13, 1}, places);
    CHECK(headers.directories == includes);
    CHECK(headers.version == Version{13, 1});
  }
}

TEST_CASE(
    "the newest whole toolkit that the driver can serve comes first, and the rest say why not") {
  const test::Scratch scratch;
  const auto old = mock_toolkit(scratch, "old", {12, 4});
  const auto middle = mock_toolkit(scratch, "middle", {12, 9});
  const auto newest = mock_toolkit(scratch, "newest", {13, 0});
  const auto bare = scratch.write("conda/lib/libnvrtc.so.13", "");
  scratch.write("conda/lib/libnvrtc-builtins.so.13.1", "");
  scratch.write("old/lib/libnvrtc.so.11.2", "");
  SearchPlaces places{
      {scratch.path("old"), scratch.path("conda"), scratch.path("middle"), scratch.path("newest")}};
  CHECK(ranking(places, 13) == std::vector{newest, middle, old, bare});
  CHECK(ranking(places, 12) == std::vector{middle, old, newest, bare});
  CHECK(rank_toolkits(places, 13)[1].passed_over == "it is older");
  CHECK(test::has(rank_toolkits(places, 13)[3].passed_over, "lacks nvJitLink 13.1"));
  CHECK(test::has(rank_toolkits(places, 12)[2].passed_over, "CUDA 12 alone"));

  places.named = 2;  // As by CUDA_HOME and CUDA_PATH.
  CHECK(ranking(places, 13) == std::vector{old, newest, middle, bare});
  CHECK(newest_cuda_for({70}, {13, 0}).major == 12);
  CHECK(newest_cuda_for({75}, {13, 0}).major == 13);
}

TEST_CASE("of wheels for both majors side by side, the newer is taken, with its own headers") {
  const test::Scratch scratch;
  const auto newer = mock_toolkit(scratch, "nvidia/cu13", {13, 0});
  const auto older = scratch.write("nvidia/cuda_nvrtc/lib/libnvrtc.so.12", "");
  scratch.write("nvidia/cuda_runtime/include/cuda.h", "#define CUDA_VERSION 12060\n");
  const SearchPlaces places{{scratch.path()}};
  CHECK(ranking(places, 0) == std::vector{newer, older});
  CHECK(find_headers(newer, {13, 0}, places).directories ==
        std::vector{scratch.path("nvidia/cu13/include")});
  CHECK(find_headers(older, {12, 6}, places).directories ==
        std::vector{scratch.path("nvidia/cuda_runtime/include")});
}

TEST_CASE("the HPC SDK is found from its root, its release or its compilers, with cuRAND") {
  const test::Scratch scratch;
  const std::string release = "sdk/Linux_x86_64/25.1/";
  const auto older = mock_toolkit(scratch, release + "cuda/12.2", {12, 2}, false);
  const auto newer = mock_toolkit(scratch, release + "cuda/12.6", {12, 6}, false);
  for (const std::string version : {"12.2", "12.6"})
    scratch.write(release + "math_libs/" + version + "/include/curand_kernel.h", "");
  scratch.write(release + "compilers/bin/nvcc", "");
  for (const auto& root : test::Words{"sdk", "sdk/Linux_x86_64", release, release + "compilers"}) {
    INFO(root);
    const SearchPlaces places{{scratch.path(root)}};
    CHECK(ranking(places, 0) == std::vector{newer, older});
    CHECK(find_headers(older, {12, 2}, places).directories.back() ==
          scratch.path(release + "math_libs/12.2/include"));
  }
}

TEST_CASE("a farm of links to separate packages, as Spack and Nix make, is one toolkit") {
  const test::Scratch scratch;
  const auto add = [&](const std::string& package, const std::string& file,
                       std::string_view text = "") {
    scratch.link("view/" + file, scratch.write("store/" + package + "/" + file, text));
  };
  add("nvrtc", "lib/libnvrtc.so.12");
  add("nvjitlink", "lib/libnvJitLink.so.12");
  add("cudart", "include/cuda.h", "#define CUDA_VERSION 12060\n");
  add("curand", "include/curand_kernel.h");
  const SearchPlaces view{{scratch.path("view")}};
  const auto nvrtc = ranking(view, 0).at(0);
  CHECK(libraries_beside(nvrtc, "libnvJitLink.so.12").size() == 1);
  CHECK(find_headers(nvrtc, {12, 6}, view).has(curand_header));

  const SearchPlaces packages{
      {scratch.path("store/nvrtc"), scratch.path("store/cudart"), scratch.path("store/curand")}};
  CHECK(find_headers(ranking(packages, 0).at(0), {12, 6}, packages).has(curand_header));
}

TEST_CASE("a lone NVRTC in the environment gives way to a whole toolkit, and doctor says why") {
  const test::Scratch scratch;
  install_nvrtc(scratch, true);
  const auto whole = directory_of(real_toolkit().nvrtc_path());
  for (const std::string variable : {"CUDA_HOME", "CONDA_PREFIX", "VIRTUAL_ENV"}) {
    auto values = test::cukiln_json({"doctor"}, {"CUKILN_TOOLKIT=", variable + "=" + scratch.path(),
                                                 "CUDAToolkit_ROOT=" + whole})
                      .values;
    CHECK(!test::has(values["/machine/NVRTC"], scratch.path()));
    CHECK(std::any_of(values.begin(), values.end(), [&scratch](const auto& entry) {
      return test::has(entry.first, "passed over") && test::has(entry.second, scratch.path()) &&
             test::has(entry.second, "lacks nvJitLink");
    }));
  }
}

TEST_CASE("a linker that does not serve is passed over for one later on the path") {
  const test::Scratch scratch;
  install_nvrtc(scratch, true);
  const auto& real = real_toolkit().linker().path;
  const auto name = fmt::format("libnvJitLink.so.{}", real_toolkit().info().version.major);
  scratch.link("lib/" + name, real_toolkit().nvrtc_path());  // It loads, and lacks the functions.
  scratch.link("later/lib/" + name, real);
  const Toolkit toolkit({{scratch.path(), scratch.path("later")}}, 0);
  CHECK(real_path(toolkit.linker().path) == real_path(real));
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
  CHECK(compile("k.ptx", test::ptx("").content()).status == 0);
  test::cukiln_json(
      {"compile", scratch.path("k.cu"), "--arch", "sm_90", "--link", scratch.path("k.ptx")},
      only_here)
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
