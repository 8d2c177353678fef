#include "compile/adapt/header_scan.hpp"

#include "compile/adapt/source_files.hpp"
#include "compile/request/source_defaults.hpp"
#include "image/input_kind.hpp"

namespace cukiln::detail {

Dependencies scan_headers(const BuildRequest& request) {
  Dependencies dependencies;
  const Dump none(request.source, {}, "");
  auto sources = request.options.link;
  sources.push_back(request.source);
  for (const auto& source : sources) {
    try {
      if (kind_of(source) != InputKind::cuda) continue;
      const auto options = with_defaults_of(source, request.options, request.destination.facts);
      const SourceFiles program(source, options, {}, none, dependencies);
    } catch (...) {  // The compile reports it. What was read until then has been noted.
    }
  }
  return dependencies;
}

}  // namespace cukiln::detail
