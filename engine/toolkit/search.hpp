#pragma once

#include <optional>
#include <string>
#include <vector>

#include "toolkit/architecture.hpp"
#include "toolkit/places.hpp"

/// Where the parts of a CUDA toolkit lie. Only looks at files; loads nothing.
///
/// A library's path keeps its last link: in a farm of links, as Spack and Nix make, the rest of the
/// toolkit is beside the link and not beside the file.
namespace cukiln::detail {

/// Every copy of NVRTC 12 or later under a root.
std::vector<std::string> find_nvrtc(const std::string& root);

/// Of NVRTC or nvJitLink, as far as the names of files tell it.
std::optional<Version> release_of(const std::string& library);

/// A library such as "libnvJitLink.so.13", where it was installed with `nvrtc`.
std::vector<std::string> libraries_beside(const std::string& nvrtc, const std::string& file);
/// Every copy of it.
std::vector<std::string> find_libraries(const std::string& file, const SearchPlaces& places);

struct HeaderSet {
  std::vector<std::string> directories;  ///< Empty if there are no headers.
  std::optional<Version> version;
  bool is_whole = false;  ///< `find_headers` has found every package beside NVRTC.

  bool has(const std::string& header) const;
};

/// One header of each package that is installed apart from cuda.h.
inline constexpr const char* compiler_header = "crt/host_defines.h";
inline constexpr const char* cccl_header = "cuda/std/type_traits";
inline constexpr const char* curand_header = "curand_kernel.h";

/// The headers that were installed with a library.
HeaderSet headers_beside(const std::string& library);
/// Those of `nvrtc` if they are of its release; failing that, others that are; failing that, any.
/// What they lack is taken from packages that belong to no other toolkit.
HeaderSet find_headers(const std::string& nvrtc, Version nvrtc_version, const SearchPlaces& places);

/// Whether a directory is /usr/include or its like, whose standard headers NVRTC cannot read.
bool holds_host_library(const std::string& directory);

}  // namespace cukiln::detail
