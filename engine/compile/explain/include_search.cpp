#include "compile/explain/include_search.hpp"

#include <algorithm>
#include <array>

#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/library_tables.hpp"
#include "compile/adapt/toolkit_headers.hpp"
#include "diagnostics/spelling.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr std::string_view built_in_words =
    "threadIdx blockIdx blockDim gridDim warpSize __global__ __device__ __host__ __shared__ "
    "__constant__ __restrict__ __forceinline__ __launch_bounds__ printf assert x y z w bool const "
    "constexpr double extern float int return short sizeof static struct template typename "
    "unsigned void volatile while size_t";

struct UsualHeader {
  const char* header;
  std::string_view files;     // Where its names are written.
  std::string_view prefixes;  // Sets its names apart from its parameters and from what it calls.
};

constexpr auto usual_headers = std::to_array<UsualHeader>({
    {"cuda_fp16.h", "cuda_fp16.h cuda_fp16.hpp",
     "half __h h2 hs he hl hr hc __float __low __short"},
    {"cuda_bf16.h", "cuda_bf16.h cuda_bf16.hpp", "nv_bf __nv_bf __bf __float __low __high"},
    {"cuda_fp8.h", "cuda_fp8.h", "__nv_ __NV_"},
    {"curand_kernel.h",
     "curand_kernel.h curand_uniform.h curand_normal.h curand_lognormal.h curand_poisson.h",
     "curand skipahead"},
    {"cuComplex.h", "cuComplex.h", "cu make_cu"},
    {"math_constants.h", "math_constants.h", "CUDART_"},
    {"cuda_pipeline.h", "cuda_pipeline_primitives.h", "__pipeline"},
    {"mma.h", "crt/mma.h", "nvcuda wmma"},
    {"cooperative_groups.h", "cooperative_groups.h", "cooperative_groups"},
    {"cub/cub.cuh", "cub/cub.cuh cub/util_namespace.cuh", "cub"},
});

}  // namespace

const std::string& IncludeSearch::text_of(const std::string& path) {
  const auto [entry, is_new] = texts_.try_emplace(path);
  try {
    if (is_new) entry->second = read_file(path);
  } catch (const Error&) {  // The problem being explained matters more.
    entry->second.clear();
  }
  return entry->second;
}

void IncludeSearch::walk(std::string_view header, std::set<std::string>& seen) {
  std::vector<std::string> paths;
  const auto visit = [&](std::optional<std::string> path) {
    if (path && seen.insert(*path = joined_path("", *path)).second)
      paths.push_back(std::move(*path));
  };
  visit(find_in(program_.toolkit_directories(), header));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::string_view rest = text_of(paths[i]); !rest.empty();) {
      const auto line = trim(take_line(rest));
      if (!line.starts_with('#') || !trim(line.substr(1)).starts_with("include")) continue;
      const auto quoted = between(line, "\"", "\"");
      auto path = quoted.empty() ? std::nullopt : find_in({directory_of(paths[i])}, quoted);
      const auto name = quoted.empty() ? between(line, "<", ">") : quoted;
      visit(path ? path : find_in(program_.toolkit_directories(), name));
    }
  }
}

std::optional<IncludeSearch::Inclusion> IncludeSearch::inclusion_of(const std::string& path) {
  std::vector<Inclusion> inclusions;
  for (std::size_t index = 0; index < program_.files().size(); ++index) {
    const auto& file = program_.files()[index];
    for (std::size_t i = 0; i < file.included.size(); ++i) {
      const auto& include = file.outline.includes[i];
      if (!file.included[i] && adapter_.includes(include.name))
        inclusions.push_back({{index, include.offset}, &include});
    }
  }
  const auto wanted = joined_path("", path);
  std::set<std::string> seen;
  for (const auto& inclusion : inclusions) {
    walk(inclusion.include->name, seen);
    const auto* standard = find_standard_header(inclusion.include->name);
    if (seen.contains(wanted) || (standard != nullptr && path.starts_with(library_prefix) &&
                                  is_listed(file_name_of(path), standard->parts)))
      return inclusion;
  }
  return inclusions.empty() ? std::nullopt : std::optional(inclusions.front());
}

IncludeSearch::Spelling IncludeSearch::look_up(std::string_view name, const Words& wrong) {
  if (!vocabulary_) {
    std::set<std::string> seen;
    walk("cuda_runtime.h", seen);  // It declares what NVRTC has built in.
    for (const auto& file : program_.files()) {
      for (const auto& include : file.outline.includes) walk(include.name, seen);
    }
    vocabulary_.emplace();
    for (const auto& path : seen) {
      for (const auto& token : tokenize(text_of(path))) {
        const auto word = token.kind == SourceToken::Kind::directive ? name_defined_by(token.text)
                          : token.is_word()                          ? token.text
                                                                     : "";
        if (word.size() > 3) vocabulary_->insert(word);
      }
    }
  }
  NearestWord nearest(name);
  const auto consider = [&](const Words& words) {
    for (const auto word : words) {
      if (!wrong.contains(word)) nearest.consider(word);
    }
  };
  consider(set_of(built_in_words));
  for (const auto& file : program_.files()) consider(file.outline.words);
  if (name.size() > 3) consider(*vocabulary_);
  return {vocabulary_->contains(name), nearest.best()};
}

std::string IncludeSearch::header_that_defines(std::string_view macro) {
  const auto defines = [macro](std::string_view text) {
    if (!contains(text, macro)) return false;
    const auto macros = outline_of(text).macros;
    return std::any_of(macros.begin(), macros.end(),
                       [macro](const auto& own) { return own.name == macro; });
  };
  std::set<std::string> seen;
  for (const auto& file : program_.files()) {
    for (const auto& include : file.outline.includes) {
      const auto* standard = find_standard_header(include.name);
      for (const auto part : set_of(standard != nullptr ? standard->parts : "")) {
        const auto text = library_parts().texts.find(part);
        if (text != library_parts().texts.end() && defines(text->second)) return include.name;
      }
      const auto earlier = seen;
      walk(include.name, seen);
      for (const auto& path : seen) {
        if (!earlier.contains(path) && defines(text_of(path))) return include.name;
      }
    }
  }
  return {};
}

std::string IncludeSearch::header_with(std::string_view name) {
  const auto& definitions = library_parts().definitions;
  if (const auto definition = definitions.find(name);
      definition != definitions.end() && definition->second.part != "handles")
    return fmt::format("c{}", definition->second.part);
  for (const auto& usual : usual_headers) {
    const auto prefixes = set_of(usual.prefixes);
    if (std::none_of(prefixes.begin(), prefixes.end(),
                     [name](std::string_view prefix) { return name.starts_with(prefix); }))
      continue;
    for (const auto file : set_of(usual.files)) {
      const auto path = find_in(program_.toolkit_directories(), file);
      if (path && outline_of(text_of(*path)).words.contains(name))
        return includes_header(program_, usual.header) ? "" : usual.header;
    }
  }
  return {};
}

}  // namespace cukiln::detail
