#include "compile/adapt/toolkit_headers.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "compile/adapt/library_parts.hpp"
#include "compile/adapt/shared_classes.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// Under NVRTC these define int64_t and INT_MAX themselves, unlike the host and so unlike us.
constexpr std::array with_own_integers{
    "cuda/std/cstdint",        "cuda/std/climits",
    "cuda/std/ctime",          "cuda/std/detail/libcxx/include/ctime",
    "cuda_pipeline_helpers.h", "cuda_awbarrier_helpers.h"};

/// Up to CUDA 12.5, libcu++ includes its own files by these bare names.
constexpr auto bare_names_of_libcudacxx =
    "algorithm array atomic barrier bit cassert cfloat chrono climits cmath compare complex "
    "concepts cstddef "
    "cstdint cstdlib ctime functional initializer_list iosfwd iterator limits ratio stdexcept "
    "string.h tuple type_traits utility version";

/// Each with the parts of the standard library that it needs.
constexpr auto with_stream_operators = std::to_array<std::pair<const char*, const char*>>(
    {{"thrust/complex.h", "complex streams"}, {"thrust/random.h", "streams"}});

/// The real header brings in all of Thrust's algorithms, for swap_ranges.
constexpr auto thrust_swap = R"(#pragma once
#include <cuda/std/utility>
#include <thrust/detail/config.h>
THRUST_NAMESPACE_BEGIN using ::cuda::std::swap; THRUST_NAMESPACE_END
)";

/// All that kernels use of cuFFT, which is a package of its own.
constexpr auto cufft_types = R"(#pragma once
#include <cuComplex.h>
typedef int cufftHandle; typedef float cufftReal; typedef cuComplex cufftComplex;
typedef double cufftDoubleReal; typedef cuDoubleComplex cufftDoubleComplex;
)";

std::string with_our_integers(std::string_view line) {
  if (trim(line).starts_with("_LIBCUDACXX_ADDITIONAL_INTS(")) return {};  // int_fast16_t and more.
  const auto& definitions = library_parts().definitions;
  const auto definition = definitions.find(name_defined_by(line));
  if (definition == definitions.end() || !is_listed(definition->second.part, "stdint limits time"))
    return std::string(line);
  return fmt::format("#include <{}>", path_of_part(definition->second.part));
}

/// A copy in memory has no directory, in which an #include with quotes could look.
std::string with_whole_includes(std::string_view header, std::string_view text) {
  const auto directory = std::filesystem::path(header).parent_path();
  if (directory.empty()) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const auto line = take_line(text);
    const auto name = trim(line).starts_with('#') ? between(line, "include \"", "\"") : "";
    result += name.empty()
                  ? std::string(line)
                  : fmt::format("#include <{}>", (directory / name).lexically_normal().string());
    result += '\n';
  }
  return result;
}

/// <cub/cub.cuh> without its host side, and without the #error that it has for NVRTC.
std::string cub_for_devices(const std::string& path, bool with_iterators) {
  bool error_continues = false;
  return edited_file(path, [&](std::string_view spelled) {
    const auto whole = with_whole_includes("cub/cub.cuh", spelled);
    const auto line = std::string_view(whole).substr(0, whole.find('\n'));
    const bool is_error =
        error_continues || (line.starts_with('#') && trim(line.substr(1)).starts_with("error"));
    error_continues = is_error && line.ends_with('\\');
    const auto header = between(line, "#include <cub/", ">");
    const bool is_host_side = header.starts_with("device/") ||
                              (header.starts_with("iterator/") && !with_iterators) ||
                              is_listed(header,
                                        "util_allocator.cuh util_device.cuh util_debug.cuh "
                                        "util_temporary_storage.cuh");
    return std::string(is_host_side || is_error ? "" : line);
  });
}

/// The host's std::array<T, 0> takes one byte, and libcu++'s takes a T. Ours is libcu++'s class, so
/// that must change, unless the program may use it under its own name too.
std::string with_host_empty_array(std::string_view line, bool has_both) {
  if (!contains(line, "__elems_[sizeof(_ArrayInStructT)]")) return std::string(line);
  if (!has_both) return "_CharType __elems_[1];";
  return std::string(line) +
         R"(static_assert(sizeof(_Tp) == 1, "std::array and cuda::std::array differ in size when )"
         R"(they are empty: write cuda::std::array for both");)";
}

bool names_std_array(const SourceFiles& program) {
  return std::any_of(
      program.files().begin(), program.files().end(), [](const SourceFiles::File& file) {
        return !file.is_library &&
               (std::any_of(file.outline.includes.begin(), file.outline.includes.end(),
                            [](const auto& include) { return include.name == "array"; }) ||
                file.outline.std_names.contains("array"));
      });
}

/// libcu++ derives std::tuple_size from its own integral_constant.
std::string with_our_tuple_size(std::string_view line, std::string_view previous) {
  if (!contains(line, "tuple_size<") && !contains(previous, "tuple_size<"))
    return std::string(line);
  for (const auto* base : {": _CUDA_VSTD::tuple_size<", ": ::cuda::std::tuple_size<",
                           ": ::cuda::std::integral_constant<"}) {
    if (const auto colon = line.find(base); colon != std::string_view::npos) {
      return fmt::format("{}: ::std::integral_constant<::size_t, {}::value>", line.substr(0, colon),
                         line.substr(colon + 2));
    }
  }
  return std::string(line);
}

/// Which of these there are depends on the release.
void add_container_headers(const SourceFiles& program, const std::vector<std::string>& directories,
                           std::vector<NamedText>& texts) {
  const bool has_array = names_std_array(program);
  const bool has_tuple_size = mentions(program, "tuple_size");
  if (!has_array && !has_tuple_size) return;
  const bool has_both =
      includes_header(program, "cuda/std/array") || classes_named_twice(program).contains("array");
  for (const auto name :
       set_of("array detail/libcxx/include/array __tuple_dir/structured_bindings.h "
              "__tuple_dir/tuple.h __tuple_dir/tuple_size.h __utility/pair.h")) {
    const auto header = fmt::format("cuda/std/{}", name);
    const auto path =
        has_tuple_size || name.ends_with("array") ? find_in(directories, header) : std::nullopt;
    if (!path) continue;
    std::string_view previous;
    const auto text = edited_file(*path, [&](std::string_view line) {
      const auto edited = has_array ? with_host_empty_array(line, has_both) : std::string(line);
      return has_tuple_size ? with_our_tuple_size(edited, std::exchange(previous, line)) : edited;
    });
    texts.push_back(
        {header, (has_tuple_size ? include_of("traits") : "") + with_whole_includes(header, text)});
  }
}

/// CUB's iterators need the host's streams before CUDA 13.
bool mentions_iterator(const SourceFiles& program) {
  return std::any_of(
      program.files().begin(), program.files().end(), [](const SourceFiles::File& file) {
        return std::any_of(file.outline.words.begin(), file.outline.words.end(),
                           [](std::string_view word) { return word.ends_with("putIterator"); });
      });
}

}  // namespace

std::optional<std::string> find_in(const std::vector<std::string>& directories,
                                   std::string_view name) {
  for (const auto& directory : directories) {
    if (auto path = fmt::format("{}/{}", directory, name); is_file(path)) return path;
  }
  return std::nullopt;
}

std::string edited_file(const std::string& path,
                        const std::function<std::string(std::string_view)>& edit) {
  const auto text = read_file(path);
  auto result = path.find_first_of("\"\\\n") == std::string::npos
                    ? fmt::format("#line 1 \"{}\"\n", path)
                    : "";
  for (std::string_view rest = text; !rest.empty();) result.append(edit(take_line(rest))) += '\n';
  return result;
}

void unshadow_libcudacxx(const SourceFiles& program, std::vector<NamedText>& texts) {
  const auto& directories = program.toolkit_directories();
  if (!find_in(directories, "cuda/std/detail/libcxx/include/atomic")) return;
  for (auto& [name, text] : texts) {
    if (!is_listed(name, bare_names_of_libcudacxx)) continue;
    const auto own = (is_listed(name, "atomic barrier") ? "cuda/" : "cuda/std/") + name;
    const auto inner = "cuda/std/detail/libcxx/include/" + name;
    if (find_in(directories, own)) {
      // Ours must not come in the middle of libcu++'s, which it may build on.
      text = fmt::format(
          "#ifdef __STD_IN_LIBCUDACXX\n#include <{0}>\n#else\n#define __STD_IN_LIBCUDACXX\n"
          "#include <{0}>\n#undef __STD_IN_LIBCUDACXX\n{1}#endif\n",
          own, includes_header(program, name) ? text : "");
    } else if (find_in(directories, inner)) {
      text = fmt::format(
          "#ifdef __cuda_std__\n#include <{}>\n#endif\n#ifndef __STD_IN_LIBCUDACXX\n{}#endif\n",
          inner, text);
    }
  }
}

std::vector<NamedText> adapted_toolkit_headers(const SourceFiles& program, bool driver_api) {
  auto directories = program.include_directories();  // Users may bring their own CCCL.
  directories.insert(directories.end(), program.toolkit_directories().begin(),
                     program.toolkit_directories().end());
  std::vector<NamedText> texts;
  for (const auto* name : with_own_integers) {
    if (const auto path = find_in(directories, name))
      texts.push_back({name, with_whole_includes(name, edited_file(*path, with_our_integers))});
  }
  constexpr auto old_limits = "cuda/std/detail/libcxx/include/__cuda/climits_prelude.h";
  if (const auto path = find_in(directories, old_limits)) {  // Of CUDA 12.2 to 12.5.
    texts.push_back({"__cuda/climits_prelude.h", edited_file(*path, with_our_integers)});
    texts.push_back({"__cuda/cstdint_prelude.h", include_of("stdint")});
  }
  add_container_headers(program, directories, texts);
  if (const auto path = find_in(directories, "cub/cub.cuh");
      path && includes_header(program, "cub/cub.cuh"))
    texts.push_back({"cub/cub.cuh", cub_for_devices(*path, mentions_iterator(program))});
  for (const auto& [name, parts] : with_stream_operators) {
    const auto path = includes_header(program, name) ? find_in(directories, name) : std::nullopt;
    if (!path) continue;
    auto& text = texts.emplace_back(NamedText{name, ""}).text;
    for (const auto part : set_of(parts)) text += include_of(part);
    text += edited_file(*path, [](std::string_view line) { return std::string(line); });
  }
  if (includes_header(program, "thrust/swap.h")) texts.push_back({"thrust/swap.h", thrust_swap});
  if (!find_in(directories, "cufft.h")) texts.push_back({"cufft.h", cufft_types});
  if (!driver_api && !find_in(program.include_directories(), "cuda.h").has_value())
    texts.push_back({"cuda.h", "#include <stdint.h>\n#define CUDA_VERSION CUDART_VERSION\n"});
  return texts;
}

}  // namespace cukiln::detail
