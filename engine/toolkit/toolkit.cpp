#include "toolkit/toolkit.hpp"

#include <algorithm>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "toolkit/packages.hpp"

namespace cukiln::detail {
namespace {

#define CUKILN_BIND(name) library.find(#name, api.name)

bool bind(const Library& library, NvrtcApi& api) {
  CUKILN_BIND(nvrtcSetPCHHeapSize);
  return CUKILN_BIND(nvrtcVersion) && CUKILN_BIND(nvrtcGetErrorString) &&
         CUKILN_BIND(nvrtcGetNumSupportedArchs) && CUKILN_BIND(nvrtcGetSupportedArchs) &&
         CUKILN_BIND(nvrtcCreateProgram) && CUKILN_BIND(nvrtcDestroyProgram) &&
         CUKILN_BIND(nvrtcAddNameExpression) && CUKILN_BIND(nvrtcCompileProgram) &&
         CUKILN_BIND(nvrtcGetLoweredName) && CUKILN_BIND(nvrtcGetProgramLogSize) &&
         CUKILN_BIND(nvrtcGetProgramLog) && CUKILN_BIND(nvrtcGetPTXSize) &&
         CUKILN_BIND(nvrtcGetPTX) && CUKILN_BIND(nvrtcGetCUBINSize) && CUKILN_BIND(nvrtcGetCUBIN) &&
         CUKILN_BIND(nvrtcGetLTOIRSize) && CUKILN_BIND(nvrtcGetLTOIR);
}

bool bind(const Library& library, NvJitLinkApi& api) {
  return CUKILN_BIND(nvJitLinkVersion) && CUKILN_BIND(nvJitLinkCreate) &&
         CUKILN_BIND(nvJitLinkDestroy) && CUKILN_BIND(nvJitLinkAddData) &&
         CUKILN_BIND(nvJitLinkComplete) && CUKILN_BIND(nvJitLinkGetLinkedCubinSize) &&
         CUKILN_BIND(nvJitLinkGetLinkedCubin) && CUKILN_BIND(nvJitLinkGetErrorLogSize) &&
         CUKILN_BIND(nvJitLinkGetErrorLog) && CUKILN_BIND(nvJitLinkGetInfoLogSize) &&
         CUKILN_BIND(nvJitLinkGetInfoLog);
}

#undef CUKILN_BIND

/// Opens the first candidate that `accept` takes and returns its path. Otherwise throws `missing`,
/// with a note for each file that exists and is unusable.
template <class Accept>
std::string open_first(const std::vector<std::string>& candidates, Diagnostic missing,
                       const Accept& accept) {
  for (const auto& candidate : candidates) {
    const Library library(candidate);
    if (library && accept(library)) return library.path();
    if (library) {
      missing.notes.push_back(library.path() + " lacks functions that cukiln needs: it is too old");
    } else if (contains(candidate, "/")) {
      missing.notes.push_back(library.error());
    }
  }
  fail(std::move(missing));
}

}  // namespace

Toolkit::Toolkit(SearchPlaces places, int driver_major) : places_(std::move(places)) {
  info_.version = {driver_major == 12 ? 12 : 13, 0};  // What to recommend if none is found.
  const auto soname = fmt::format("libnvrtc.so.{}", info_.version.major);
  const auto accept = [this](const Library& library) { return bind(library, nvrtc_); };
  const auto first = find_nvrtc(places_, driver_major, true);  // The whole search is slow.
  if (!first.empty() && accept(Library(first[0]))) {
    nvrtc_path_ = first[0];
  } else {
    auto candidates = find_nvrtc(places_, driver_major);
    if (places_.use_loader) candidates.insert(candidates.end(), {soname, "libnvrtc.so.12"});
    nvrtc_path_ = open_first(candidates, missing(soname), accept);
  }
  nvrtc_.nvrtcVersion(&info_.version.major, &info_.version.minor);
  int count = 0;
  nvrtc_.nvrtcGetNumSupportedArchs(&count);
  info_.architectures.resize(count);
  nvrtc_.nvrtcGetSupportedArchs(info_.architectures.data());
  std::sort(info_.architectures.begin(), info_.architectures.end());
  const auto builtins = load_builtins();
  headers_ = find_headers(nvrtc_path_, info_.version, places_);
  take_fingerprint(builtins);
}

void Toolkit::take_fingerprint(const std::string& builtins) {
  auto files = find_companion(nvrtc_path_, linker_file(), {});
  files.insert(files.end(), {nvrtc_path_, builtins});
  // One header of each package, as they are installed and updated apart.
  for (const char* header :
       {"cuda.h", "crt/host_defines.h", "cuda/std/__cccl/version.h", "curand_kernel.h"}) {
    for (const auto& directory : headers_.directories) {
      if (is_file(files.emplace_back(directory + "/" + header))) break;
    }
  }
  for (const auto& file : files) fingerprint_[file] = stamp_of(file);
}

std::string Toolkit::linker_file() const {
  return fmt::format("libnvJitLink.so.{}", info_.version.major);
}

std::map<std::string, std::string> Toolkit::fingerprint() const {
  const std::lock_guard lock(linker_mutex_);
  return fingerprint_;
}

// NVRTC opens this library by name, which fails in a wheel unless it is loaded already.
std::string Toolkit::load_builtins() const {
  const auto file = "libnvrtc-builtins.so." + to_string(info_.version);
  auto candidates = find_companion(nvrtc_path_, file, places_);
  if (places_.use_loader) candidates.push_back(file);
  return open_first(candidates, missing(file), [](const Library&) { return true; });
}

const Linker& Toolkit::linker() const {
  const std::lock_guard lock(linker_mutex_);
  if (linker_) return *linker_;
  const auto file = linker_file();
  auto candidates = find_companion(nvrtc_path_, file, places_);
  if (places_.use_loader) candidates.push_back(file);
  Linker linker;
  linker.path = open_first(candidates, missing(file),
                           [&linker](const Library& library) { return bind(library, linker.api); });
  unsigned major = 0;
  unsigned minor = 0;
  linker.api.nvJitLinkVersion(&major, &minor);
  linker.version = {static_cast<int>(major), static_cast<int>(minor)};
  if (linker.version < info_.version) {
    fail({.code = code::missing_toolkit,
          .message = fmt::format("nvJitLink {} cannot link the output of the newer NVRTC {}",
                                 to_string(linker.version), to_string(info_.version)),
          .notes = {linker.path, nvrtc_path_},
          .fix = "install both from the same release of CUDA"});
  }
  fingerprint_.emplace(linker.path, stamp_of(linker.path));
  return linker_.emplace(std::move(linker));
}

std::string Toolkit::device_runtime() const {
  const auto found = find_companion(nvrtc_path_, "libcudadevrt.a", places_);
  if (found.empty()) fail(missing("libcudadevrt.a"));
  return found.front();
}

std::optional<Diagnostic> Toolkit::header_mismatch() const {
  if (!headers_.version || *headers_.version == info_.version) return std::nullopt;
  return Diagnostic{
      .severity = Severity::warning,
      .code = code::toolkit_mismatch,
      .message = fmt::format("the headers are from CUDA {}, but NVRTC is from CUDA {}",
                             to_string(*headers_.version), to_string(info_.version)),
      .notes = {"headers: " + headers_.directories.front(), "NVRTC: " + nvrtc_path_},
      .fix = "install both from the same release of CUDA"};
}

Diagnostic Toolkit::missing(const std::string& file) const {
  const bool among_headers = !file.starts_with("lib") && !headers_.directories.empty();
  return {
      .code = code::missing_toolkit,
      .message = fmt::format("cannot find {}, which is part of the CUDA toolkit", file),
      .notes = {among_headers ? "searched: " + join(headers_.directories) : searched_note(places_)},
      .fix = how_to_install(file, info_.version.major).value_or("install the CUDA toolkit")};
}

}  // namespace cukiln::detail
