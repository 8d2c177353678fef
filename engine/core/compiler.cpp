#include "cukiln/compiler.hpp"

#include <algorithm>

#include "platform/files.hpp"
#include "service/bundle/bundle.hpp"
#include "service/compile_service.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

detail::Destination destination_named(std::string_view target) {
  const auto named = detail::parse_target(target);
  return {named.architecture, named};
}

/// The target that later GPUs need, unless the newest of the images has PTX that serves them.
std::optional<std::string> missing_fallback(const std::vector<Image>& images) {
  int newest = 0;
  int newest_portable = 0;
  for (const auto& image : images) {
    const auto& data = detail::data_of(image);
    newest = std::max(newest, data.architecture.number);
    if (!data.ptx.empty() && data.architecture.variant == detail::Architecture::Variant::portable)
      newest_portable = std::max(newest_portable, data.architecture.number);
  }
  if (newest == newest_portable) return std::nullopt;
  return to_string(detail::Architecture{newest}, "compute_");
}

}  // namespace

Compiler::Compiler(const CompilerOptions& options)
    : compile_service_(detail::CompileService::make(options)) {}

Image Compiler::compile(const Source& source, std::string_view target,
                        const Options& options) const {
  return compile_service_->compile({source, options, destination_named(target)});
}

Future<Image> Compiler::compile_async(const Source& source, std::string_view target,
                                      const Options& options) const {
  return compile_service_->compile_async({source, options, destination_named(target)});
}

std::vector<Image> Compiler::compile_all(const std::vector<Job>& jobs,
                                         std::string_view target) const {
  return compile_service_->compile_all(jobs, destination_named(target));
}

std::vector<Image> Compiler::write_bundle(const std::string& path, const Source& source,
                                          const std::vector<std::string>& targets,
                                          const Options& options) const {
  if (targets.empty())
    detail::fail(detail::code::invalid_option, "a bundle needs a target", "name one, like sm_90");
  std::vector<detail::BuildRequest> requests;
  for (auto target = targets.begin(); target != targets.end(); ++target) {
    if (std::find(targets.begin(), target, *target) == target)
      requests.push_back({source, options, destination_named(*target)});
  }
  auto images = compile_service_->compile_all(std::move(requests));
  std::optional<Diagnostic> warning;
  if (const auto fallback = missing_fallback(images)) {
    try {
      auto image = compile(source, *fallback, options);
      if (image.cubin().empty()) images.push_back(std::move(image));
    } catch (const Error& error) {
      warning = {
          .severity = Severity::warning,
          .code = detail::code::architecture_mismatch,
          .message = fmt::format("the bundle has no PTX for {}, which later GPUs need", *fallback),
          .file = source.name(),
          .notes = {error.diagnostics().front().message},
          .fix = "to run on them, guard the code that needs one architecture with #if"};
    }
  }
  detail::write_file(path, detail::make_bundle(images));
  if (warning) {
    auto data = std::make_shared<detail::ImageData>(detail::data_of(images.back()));
    data->warnings.push_back(*warning);
    images.back() = Image(std::move(data), images.back().cache());
  }
  return images;
}

CacheCounts Compiler::cache_counts() const {
  return compile_service_->counts();
}

}  // namespace cukiln::inline CUKILN_RELEASE
