#include "compile/build/build.hpp"

#include <algorithm>

#include "compile/build/rounds.hpp"
#include "compile/request/source_defaults.hpp"
#include "image/input_kind.hpp"

namespace cukiln::detail {
namespace {

bool has_cuda_source(const BuildRequest& request) {
  const auto is_cuda = [](const Source& unit) { return kind_of(unit) == InputKind::cuda; };
  const auto& others = request.options.link;
  return is_cuda(request.source) || std::any_of(others.begin(), others.end(), is_cuda);
}

/// Line information makes cubins up to five times larger, so it is added only where it is needed.
ImageData build_explaining_failure(const BuildRequest& request, LazyToolkit& tools,
                                   NvrtcRunner& nvrtc, Dependencies& dependencies) {
  const bool line_info =
      !request.options.dump_dir.empty() || request.options.checked || request.destination.emulated;
  try {
    return build_image(request, line_info, tools, nvrtc, dependencies);
  } catch (const Error& error) {
    if (line_info || !needs_line_information(error) || !has_cuda_source(request)) throw;
    try {
      build_image(request, true, tools, nvrtc, dependencies);
    } catch (const Error& located) {
      if (located.code() == error.code()) throw;
    }
    throw;
  }
}

void note_raw_options(const Options& options, Dependencies& dependencies) {
  if (asks_for_precompiled_headers(options))
    dependencies.forbid_reuse("NVRTC does not list the headers in a precompiled one");
  for (const auto& value : values_among_raw_options(options)) {
    if (dependencies.is_file(value)) dependencies.note_content(value);
  }
}

}  // namespace

BuildResult build(const BuildRequest& request, LazyToolkit& tools, NvrtcRunner& nvrtc) {
  const auto start = std::chrono::system_clock::now();
  const int hits = nvrtc.hits();
  BuildResult result;
  Dependencies dependencies;
  try {
    result.image = std::make_shared<const ImageData>(
        build_explaining_failure(request, tools, nvrtc, dependencies));
  } catch (const Error& error) {
    result = BuildResult::of(error);
  }
  note_raw_options(with_defaults_of(request.source, request.options, {}), dependencies);
  for (const auto& unit : request.options.link)
    note_raw_options(with_defaults_of(unit, {}, {}), dependencies);
  if (const auto* toolkit = tools.loaded()) {
    for (const auto& [path, stamp] : toolkit->fingerprint()) dependencies.note_stamp(path, stamp);
    const auto& known = toolkit->info().architectures;
    result.depends_on_settings =
        !toolkit->is_whole() ||
        !std::binary_search(known.begin(), known.end(), request.destination.architecture.number);
    if (tools.is_news()) {
      result.remarks.push_back(fmt::format(
          "using NVRTC {} from {}", to_string(toolkit->info().version), toolkit->nvrtc_path()));
    }
  }
  if (nvrtc.hits() > hits)
    result.remarks.push_back(
        fmt::format("the headers of {} were precompiled", request.source.name()));
  dependencies.require_unchanged_since(start);
  result.dependencies = std::move(dependencies);
  return result;
}

}  // namespace cukiln::detail
