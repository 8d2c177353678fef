#include "cukiln/source.hpp"

#include "platform/files.hpp"

namespace cukiln::inline CUKILN_RELEASE {

Source::Source(std::string name, std::string content)
    : name_(std::move(name)), content_(std::make_shared<const std::string>(std::move(content))) {}

Source Source::file(const std::string& path) {
  Source source(path, detail::read_file(path));
  source.origin_ = source.path_ = detail::absolute_path(path);
  return source;
}

Source Source::embedded(std::string name, std::string content, const std::string& path) {
  Source source(std::move(name), std::move(content));
  if (!path.empty()) source.origin_ = detail::absolute_path(path);
  return source;
}

Source Source::with_headers(std::vector<Source> headers) const {
  if (headers_) headers.insert(headers.begin(), headers_->begin(), headers_->end());
  auto source = *this;
  source.headers_ = std::make_shared<const std::vector<Source>>(std::move(headers));
  return source;
}

Source Source::with_defaults(std::vector<std::string> defines,
                             std::vector<std::string> nvrtc_options) const {
  auto source = *this;
  source.defaults_ = std::make_shared<const detail::SourceDefaults>(
      detail::SourceDefaults{std::move(defines), std::move(nvrtc_options)});
  return source;
}

}  // namespace cukiln::inline CUKILN_RELEASE
