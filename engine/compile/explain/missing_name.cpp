#include "compile/explain/missing_name.hpp"

#include <algorithm>
#include <array>

#include "compile/adapt/device_macros.hpp"
#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/library_tables.hpp"
#include "diagnostics/spelling.hpp"

namespace cukiln::detail {
namespace {

/// In both texts, {0} is the name.
struct Trap {
  std::string_view names;
  const char* message;
  const char* fix;
};

constexpr auto removed_names = std::to_array<Trap>({
    {"__shfl __shfl_up __shfl_down __shfl_xor __any __all __ballot",
     "'{0}' has no mask, and was removed from sm_70 on, where a warp's threads run independently",
     "use {0}_sync(mask, ...), where the mask names the lanes that take part: 0xffffffff for the "
     "whole warp"},
    {"texture textureReference cudaBindTexture cudaBindTexture2D cudaBindTextureToArray",
     "texture references were removed in CUDA 12",
     "pass a texture object (cudaTextureObject_t, from Engine::texture) as a parameter, and read "
     "it with tex1Dfetch<float>(object, i) or tex2D<float>(object, x, y)"},
    {"surface surfaceReference", "surface references were removed in CUDA 12",
     "pass a surface object (cudaSurfaceObject_t) as a parameter, and use it with surf2Dread and "
     "surf2Dwrite"},
    {"int_as_float float_as_int uint_as_float float_as_uint mul24 umul24 mulhi mul64hi float2int "
     "float2uint int2float uint2float double2int double2uint int2double saturate",
     "'{0}' is an old name, which was removed from CUDA",
     "use the intrinsic whose name begins with __{0}"},
});

constexpr auto foreign_names = std::to_array<Trap>({
    {"__kernel __global __local __constant get_global_id get_local_id get_group_id get_local_size "
     "get_global_size CLK_LOCAL_MEM_FENCE",
     "'{0}' is OpenCL, not CUDA",
     "use __global__, __shared__, threadIdx, blockIdx, blockDim and __syncthreads()"},
    {"__int64", "'{0}' is particular to Microsoft's compiler", "use long long"},
    {"alloca __builtin_alloca", "'{0}' is not in NVRTC",
     "use an array of constant size, or malloc"},
    {"inf Inf INF inff Infinity infinity",
     "'{0}' is how a host prints infinity, and no name in C++", "use INFINITY"},
    {"NaN NANf", "'{0}' is how a host prints a NaN, and no name in C++", "use NAN"},
    {"restrict", "'{0}' is C, and kernels are C++", "use __restrict__"},
});

bool apply_trap(std::span<const Trap> traps, std::string_view name, Diagnostic& diagnostic) {
  for (const auto& trap : traps) {
    if (!is_listed(name, trap.names)) continue;
    diagnostic.message = fmt::format(fmt::runtime(trap.message), name);
    diagnostic.fix = fmt::format(fmt::runtime(trap.fix), name);
    return true;
  }
  return false;
}

void blame_host(const std::string& name, std::string_view alternative, Diagnostic& diagnostic) {
  diagnostic.code = code::host_code;
  diagnostic.message = fmt::format("'{}' is for host code, and a device does not have it", name);
  diagnostic.fix = alternative.empty()
                       ? "do this in the host program, and pass the result to the kernel"
                       : fmt::format("in device code, use {}", alternative);
}

/// Where a macro or a declaration of this name stands that was not in effect.
std::optional<Spot> dormant_definition(const SourceFiles& program, std::string_view name) {
  for (std::size_t index = 0; index < program.files().size(); ++index) {
    for (const auto& macro : program.files()[index].outline.macros) {
      if (macro.name == name) return Spot{index, program.files()[index].offset_of(macro.name)};
    }
  }
  return program.declaration_of(name);
}

std::string nearest_std_name(std::string_view name) {
  NearestWord nearest(name);
  for (const auto& [known, part] : library_parts().std_names) nearest.consider(known);
  return nearest.best();
}

}  // namespace

bool was_removed(std::string_view name) {
  return std::any_of(removed_names.begin(), removed_names.end(),
                     [name](const Trap& trap) { return is_listed(name, trap.names); });
}

void explain_missing_name(const MissingName& missing, const Words& wrong,
                          const SourceFiles& program, IncludeSearch& includes,
                          Diagnostic& diagnostic) {
  const auto& [scope, name] = missing;
  const char* alternative = device_alternative(name);
  if (scope == "std" && !libcudacxx_header_of(name).empty()) {
    diagnostic.message = fmt::format("this toolkit's libcu++ has no 'std::{}'", name);
    diagnostic.fix = "use a later CUDA toolkit, or define what you need of it";
    return;
  }
  if (scope == "std" || (scope.starts_with("thrust") && alternative != nullptr)) {
    const auto nearest = alternative != nullptr ? "" : nearest_std_name(name);
    if (nearest.empty())
      return blame_host(scope + "::" + name, alternative != nullptr ? alternative : "", diagnostic);
    diagnostic.fix = fmt::format("did you mean 'std::{}'?", nearest);
    return;
  }
  if (const auto definition = scope.empty() ? dormant_definition(program, name) : std::nullopt) {
    diagnostic.notes.push_back(
        fmt::format("{}: '{}' is declared here", to_string(program.place(*definition)), name));
    diagnostic.fix =
        "declare it before its first use, and check its namespace and any #if around it";
    return;
  }
  if (scope.empty()) {
    if (is_device_fact(name)) {
      diagnostic.fix = fix_for_missing_fact(name);
      return;
    }
    if (apply_trap(removed_names, name, diagnostic) || apply_trap(foreign_names, name, diagnostic))
      return;
    const auto line = std::string_view(diagnostic.source_line);
    // `time`, `map` and `string` are also names that users give to their variables.
    if (alternative != nullptr &&
        (name.size() > 6 || contains(line, name + "(") || contains(line, name + "<") ||
         contains(line, name + " <<") || name == "FILE"))
      return blame_host(name, alternative, diagnostic);
    if (const auto header = includes.header_with(name); !header.empty()) {
      diagnostic.fix = fmt::format("add #include <{}>", header);
      return;
    }
  }
  const auto spelling = includes.look_up(name, wrong);
  if (spelling.is_known && name.starts_with("cuda") && contains(diagnostic.source_line, name + "("))
    return blame_host(name, "", diagnostic);
  diagnostic.fix =
      !scope.empty() ? "check its spelling, and include the header that declares it"
      : is_shouted(name)
          ? fmt::format("declare it, or define it (Options::defines, or -D {}=VALUE)", name)
          : "declare it before this line, or include the header that does";
  if (!spelling.nearest.empty())
    diagnostic.fix = fmt::format("did you mean '{}'?", spelling.nearest);
}

}  // namespace cukiln::detail
