#include "ptx/validate.hpp"

#include <algorithm>

namespace cukiln::detail::ptx {
namespace {

Diagnostic target_mismatch(Architecture wanted, Architecture target) {
  Diagnostic result{.code = code::architecture_mismatch};
  const auto name = to_string(wanted);
  if (ptx_runs_on(wanted, target)) {
    result.message = fmt::format("the PTX is for {}, whose special features the target {} excludes",
                                 name, to_string(target));
    result.fix = fmt::format("compile for {}", name);
    return result;
  }
  const char* reach = wanted.variant == Architecture::Variant::specific ? "only"
                      : wanted.variant == Architecture::Variant::family
                          ? "and the rest of its family"
                          : "and later";
  result.message =
      fmt::format("the PTX is for {} {}, but the target is {}", name, reach, to_string(target));
  result.fix = fmt::format("generate it for compute_{} or older, or use a GPU that runs {}",
                           target.number, name);
  return result;
}

}  // namespace

void validate_header(const Module& module, Architecture target, Version toolkit) {
  const auto& header = module.header;
  std::vector<Diagnostic> errors;
  if (header.version > newest_ptx(toolkit)) {
    errors.push_back(at(
        module.place(header.version_position),
        {.code = code::invalid_ptx,
         .message = fmt::format("PTX version {} is newer than {}, the newest that CUDA {} reads",
                                to_string(header.version), to_string(newest_ptx(toolkit)),
                                to_string(toolkit)),
         .fix = fmt::format("generate the PTX with CUDA {} or older, or install CUDA {} or later",
                            to_string(toolkit), to_string(first_cuda_for_ptx(header.version)))}));
  }
  if (!ptx_builds_for(header.target, target)) {
    errors.push_back(
        at(module.place(header.target_position), target_mismatch(header.target, target)));
  }
  if (header.address_size != 64) {
    errors.push_back(
        at(module.place(header.address_size_position),
           {.code = code::invalid_ptx,
            .message = fmt::format("the PTX has {}-bit addresses, but the GPU's are 64-bit",
                                   header.address_size),
            .fix = "generate it again with -m64"}));
  }
  if (!errors.empty()) throw Error(std::move(errors));
}

std::string ascii_text(const Module& module) {
  auto text = *module.text;
  std::replace_if(
      text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }, '?');
  return text;
}

}  // namespace cukiln::detail::ptx
