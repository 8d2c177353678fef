#include "kernels/shipped.hpp"

#include <fmt/core.h>

#include <shipped_sources.hpp>

namespace cukiln::detail {

Job shipped_job(std::string_view file, std::vector<std::string> kernels) {
  Job job{{"", ""}, {.kernels = std::move(kernels)}};
  for (const auto& [name, text] : shipped_sources::files) {
    const Source source(fmt::format("cukiln/{}", name), std::string(text));
    if (name == file) job.source = source;
    if (name.ends_with(".cuh")) job.options.headers.push_back(source);
  }
  return job;
}

Module shipped_module(const Engine& engine, std::string_view file,
                      std::vector<std::string> kernels) {
  const auto job = shipped_job(file, std::move(kernels));
  return engine.module(job.source, job.options);
}

Constant summed_type(Type element) {
  if (element.kind == TypeKind::floating) return element.size == 4 ? type<float>() : type<double>();
  return element.size == 4 ? type<unsigned>() : type<unsigned long long>();
}

}  // namespace cukiln::detail
