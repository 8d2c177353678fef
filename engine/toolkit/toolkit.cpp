#include "toolkit/toolkit.hpp"

#include <algorithm>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/resources.hpp"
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

#undef CUKILN_BIND
// Before CUDA 12.3, each name has a release's number.
#define CUKILN_BIND(name) \
  (library.find(#name, api.name) || library.find("__" #name "_12_0", api.name))

bool bind(const Library& library, NvJitLinkApi& api) {
  CUKILN_BIND(nvJitLinkVersion);
  return CUKILN_BIND(nvJitLinkCreate) && CUKILN_BIND(nvJitLinkDestroy) &&
         CUKILN_BIND(nvJitLinkAddData) && CUKILN_BIND(nvJitLinkComplete) &&
         CUKILN_BIND(nvJitLinkGetLinkedCubinSize) && CUKILN_BIND(nvJitLinkGetLinkedCubin) &&
         CUKILN_BIND(nvJitLinkGetLinkedPtxSize) && CUKILN_BIND(nvJitLinkGetLinkedPtx) &&
         CUKILN_BIND(nvJitLinkGetErrorLogSize) && CUKILN_BIND(nvJitLinkGetErrorLog) &&
         CUKILN_BIND(nvJitLinkGetInfoLogSize) && CUKILN_BIND(nvJitLinkGetInfoLog);
}

#undef CUKILN_BIND

Version release_of_linker(const Library& library, const NvJitLinkApi& api) {
  unsigned major = 12;
  unsigned minor = 0;
  if (api.nvJitLinkVersion != nullptr) {
    api.nvJitLinkVersion(&major, &minor);
  } else {
    void (*function)() = nullptr;
    while (library.find(fmt::format("__nvJitLinkCreate_12_{}", minor + 1).c_str(), function))
      ++minor;
  }
  return {static_cast<int>(major), static_cast<int>(minor)};
}

std::string lacks_functions(const Library& library) {
  return library.path() + " lacks functions that cukiln needs: it is too old";
}

}  // namespace

Toolkit::Toolkit(SearchPlaces places, int driver_major, std::vector<FoundToolkit> ranked)
    : places_(std::move(places)) {
  if (ranked.empty() || !is_file(ranked.front().nvrtc))
    ranked = rank_toolkits(places_, driver_major);
  load_nvrtc(driver_major, std::move(ranked));
  nvrtc_.nvrtcVersion(&info_.version.major, &info_.version.minor);
  int count = 0;
  nvrtc_.nvrtcGetNumSupportedArchs(&count);
  info_.architectures.resize(count);
  nvrtc_.nvrtcGetSupportedArchs(info_.architectures.data());
  std::sort(info_.architectures.begin(), info_.architectures.end());
  // NVRTC opens this library by name, which fails in a wheel unless it is loaded already.
  const auto builtins = open_companion("libnvrtc-builtins.so." + to_string(info_.version),
                                       [](const Library&) { return ""; });
  info_.abilities = abilities_of(nvrtc_);
  headers_ = find_headers(nvrtc_path_, info_.version, places_);
  take_fingerprint(builtins);
}

void Toolkit::load_nvrtc(int driver_major, std::vector<FoundToolkit> found) {
  info_.version = {driver_major == 12 ? 12 : 13, 0};  // What to recommend if none is found.
  const auto soname = fmt::format("libnvrtc.so.{}", info_.version.major);
  if (places_.use_loader) found.insert(found.end(), {{soname}, {"libnvrtc.so.12"}});
  for (auto& toolkit : found) {
    const bool is_path = contains(toolkit.nvrtc, "/");
    if (nvrtc_path_.empty()) {
      const Library library(toolkit.nvrtc);
      if (library && bind(library, nvrtc_)) {
        nvrtc_path_ = is_path ? toolkit.nvrtc : library.path();
        is_whole_ = is_path && passed_over_.empty();
        continue;
      }
      toolkit.passed_over = library ? lacks_functions(library) : library.error();
    }
    if (is_path) passed_over_.push_back(std::move(toolkit));
  }
  if (!nvrtc_path_.empty()) return;
  auto diagnostic = missing(soname);
  for (const auto& toolkit : passed_over_) diagnostic.notes.push_back(toolkit.passed_over);
  fail(std::move(diagnostic));
}

std::string Toolkit::open_companion(
    const std::string& file, const std::function<std::string(const Library&)>& refusal_of) const {
  auto diagnostic = missing(file);
  auto& notes = diagnostic.notes;
  for (const bool anywhere : {false, true}) {
    auto paths = anywhere ? find_libraries(file, places_) : libraries_beside(nvrtc_path_, file);
    if (anywhere && places_.use_loader) paths.push_back(file);
    for (const auto& path : paths) {
      const Library library(path);
      if (!library && path == file) continue;
      const auto refusal = library ? refusal_of(library) : library.error();
      if (refusal.empty()) return library.path();
      if (std::find(notes.begin(), notes.end(), refusal) == notes.end()) notes.push_back(refusal);
    }
  }
  if (notes.size() > 1 && diagnostic.code == code::missing_toolkit)
    diagnostic.message = fmt::format("cannot find a {} that works with {}", file, nvrtc_path_);
  fail(std::move(diagnostic));
}

void Toolkit::take_fingerprint(const std::string& builtins) {
  auto files = libraries_beside(nvrtc_path_, linker_file());
  is_whole_ = is_whole_ && headers_.is_whole && !files.empty();
  files.insert(files.end(), {nvrtc_path_, builtins});
  // One header of each package, as they are installed and updated apart.
  for (const char* header :
       {"cuda.h", compiler_header, "cuda/std/__cccl/version.h", cccl_header, curand_header}) {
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

const Linker& Toolkit::linker() const {
  const std::lock_guard lock(linker_mutex_);
  if (linker_) return *linker_;
  Linker linker;
  linker.path = open_companion(linker_file(), [&](const Library& library) {
    if (!bind(library, linker.api)) return lacks_functions(library);
    linker.version = release_of_linker(library, linker.api);
    if (linker.version >= info_.version) return std::string();
    return fmt::format("{} is nvJitLink {}, and cannot link the output of the newer NVRTC {}",
                       library.path(), to_string(linker.version), to_string(info_.version));
  });
  linker.abilities = abilities_of(linker.api, {info_.architectures.back()});
  fingerprint_.emplace(linker.path, stamp_of(linker.path));
  return linker_.emplace(std::move(linker));
}

std::string Toolkit::device_runtime() const {
  const std::string file = "libcudadevrt.a";
  if (const auto own = libraries_beside(nvrtc_path_, file); !own.empty()) return own.front();
  for (const auto& path : find_libraries(file, places_)) {
    if (headers_beside(path).version.value_or(info_.version) == info_.version) return path;
  }
  fail(missing(file));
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
  constexpr std::size_t largest_library = std::size_t{128} << 20;
  if (auto limit = reached_limit(file.starts_with("lib") ? largest_library : 0)) {
    limit->notes = {"it was loading " + file};
    return *limit;
  }
  const bool among_headers = !file.starts_with("lib") && !headers_.directories.empty();
  return {
      .code = code::missing_toolkit,
      .message = fmt::format("cannot find {}, which is part of the CUDA toolkit", file),
      .notes = {among_headers ? "searched: " + join(headers_.directories) : searched_note(places_)},
      .fix = how_to_install(file, info_.version.major).value_or("install the CUDA toolkit")};
}

}  // namespace cukiln::detail
