#include "service/bundle/bundle.hpp"

#include <algorithm>
#include <tuple>

#include "diagnostics/text.hpp"
#include "image/byte_reader.hpp"
#include "image/input_kind.hpp"
#include "image/loadable.hpp"
#include "platform/checksum.hpp"
#include "platform/files.hpp"
#include "service/bundle/formats.hpp"
#include "service/bundle/hidden_paths.hpp"

namespace cukiln::detail {
namespace {

/// Every later release must read this version, and those before it. tests/cases/bundles/ has a
/// sample of each.
constexpr std::uint32_t bundle_version = 2;

/// What loading and launching take for granted.
bool is_coherent(const ImageData& image) {
  return std::all_of(image.variables.begin(), image.variables.end(),
                     [](const auto& variable) { return variable.layout->size == variable.size; }) &&
         image.ptx_names.size() == image.ptx.size() &&
         image.ptx_sources.size() == image.ptx.size() &&
         !(image.cubin.empty() && image.ptx.empty());
}

std::string contents_note(const std::vector<ImageData>& images) {
  std::vector<std::string> cubins;
  std::vector<std::string> ptx;
  for (const auto& image : images) {
    if (!image.cubin.empty()) cubins.push_back(to_string(image.architecture));
    if (!image.ptx.empty()) ptx.push_back(to_string(image.architecture));
  }
  return fmt::format("it holds {} and {}, from CUDA {}",
                     cubins.empty() ? "no machine code" : "machine code for " + join(cubins),
                     ptx.empty() ? "no PTX" : "PTX for " + join(ptx),
                     to_string(images.front().toolkit));
}

}  // namespace

std::string make_bundle(const std::vector<Image>& images) {
  std::vector<ImageData> contents;
  for (const auto& image : images)
    hide_paths(contents.emplace_back(data_of(image)), *recipe_of(image));
  auto bytes = with_checksum(bundle_magic, bundle_version, write_bundle_version_2(contents));
  if (bytes.size() <= max_input_bytes) return bytes;
  fail(code::resource_limit,
       fmt::format("the bundle would be larger than the limit of {} MiB", max_input_bytes >> 20),
       "make several, each for fewer targets");
}

std::vector<ImageData> read_bundle(const Source& bundle) {
  const ByteReader file(bundle.name(), "bundle", bundle.content());
  const auto frame = checked_content(bundle_magic, bundle.content());
  if (!frame) file.reject("is truncated or corrupt: its checksum does not match");
  if (frame->version < 1 || frame->version > bundle_version) {
    file.reject(fmt::format("has format version {}, but this cukiln reads up to version {}",
                            frame->version, bundle_version),
                "update cukiln, or make the bundle again with this release");
  }
  auto images = frame->version == 1 ? read_bundle_version_1(frame->content)
                                    : read_bundle_version_2(frame->content);
  if (!images || images->empty() || !std::all_of(images->begin(), images->end(), is_coherent))
    file.reject("is malformed");
  for (const auto& image : *images) {
    if (!image.cubin.empty()) inspect_cubin(bundle.name(), image.cubin);
  }
  return std::move(*images);
}

ImageData choose_image(const Source& bundle, const Destination& destination, Version driver) {
  auto images = read_bundle(bundle);
  const auto gpu = destination.architecture;
  const bool needs_ptx = destination.emulated || (destination.named && destination.named->ptx_only);
  const auto note = contents_note(images);
  std::optional<Diagnostic> driver_fault;
  std::optional<std::tuple<bool, int, Architecture::Variant>> best_rank;
  ImageData* best = nullptr;
  for (auto& image : images) {
    if (needs_ptx) image.cubin.clear();
    try {
      const auto form = choose_code(image, gpu, driver.major == 0 ? image.toolkit : driver);
      if (form == CodeForm::ptx) image.cubin.clear();
      const std::tuple rank{form == CodeForm::cubin, image.architecture.number,
                            image.architecture.variant};
      if (best_rank && rank <= *best_rank) continue;
      best_rank = rank;
      best = &image;
    } catch (const Error& error) {
      if (error.code() == code::driver_too_old) driver_fault = error.diagnostics().front();
    }
  }
  if (best != nullptr) return std::move(*best);
  auto refusal = driver_fault.value_or(Diagnostic{
      .code = code::architecture_mismatch,
      .message = fmt::format("the bundle has no {} that runs on {}", needs_ptx ? "PTX" : "code",
                             to_string(gpu)),
      .fix = fmt::format("make it again with {} among the targets",
                         to_string(Architecture{gpu.number}, needs_ptx ? "compute_" : "sm_"))});
  refusal.file = bundle.name();
  refusal.notes.push_back(note);
  fail(std::move(refusal));
}

}  // namespace cukiln::detail
