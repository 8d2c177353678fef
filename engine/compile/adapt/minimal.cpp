#include "compile/adapt/minimal.hpp"

#include <algorithm>
#include <array>

namespace cukiln::detail {
namespace {

bool may_be_left_out(std::string_view word) {
  if (word.starts_with("CUKILN_") || is_listed(word, "__CUDA_ARCH__ __CUDACC__ __CUDACC_RTC__"))
    return false;
  constexpr std::array parts{"cuda", "CUDA", "tex", "TEX", "surf", "SURF", "libraryProperty"};
  return word.starts_with("CU") || is_listed(word, "MAJOR_VERSION MINOR_VERSION PATCH_LEVEL") ||
         std::any_of(parts.begin(), parts.end(),
                     [word](const char* part) { return contains(word, part); });
}

bool names_only_what_stays(std::string_view text, const Outline& outline) {
  const bool pastes_names = contains(text, "##") || contains(text, "%:%:");
  return !pastes_names && !outline.computes_include &&
         std::none_of(outline.words.begin(), outline.words.end(), may_be_left_out);
}

}  // namespace

bool can_be_minimal(const SourceFiles& program, const NvrtcInput& input) {
  const auto file_fits = [](const SourceFiles::File& file) {
    return !file.is_library && names_only_what_stays(file.text(), file.outline);
  };
  const auto text_fits = [](std::string_view text) {
    const auto outline = outline_of(text);
    return !outline.has_include && names_only_what_stays(text, outline);
  };
  const auto header_fits = [&](const NamedText& header) {
    const auto& all = input.arguments;
    return std::count(all.begin(), all.end(), "--pre-include=" + header.name) == 0 ||
           text_fits(header.text);
  };
  return last_library_include(program) == 0 &&
         std::all_of(program.files().begin(), program.files().end(), file_fits) &&
         std::all_of(input.texts.begin(), input.texts.end(), header_fits) &&
         std::all_of(input.name_expressions.begin(), input.name_expressions.end(), text_fits);
}

}  // namespace cukiln::detail
