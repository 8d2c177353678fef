#pragma once

#include <memory>
#include <span>
#include <string>

#include "cukiln/source.hpp"

namespace cukiln::detail {

/// The private parts of a Source.
struct SourceEditor {
  static const std::string& file_of(const Source& source) { return source.origin_; }
  static std::span<const Source> headers_of(const Source& source) {
    return source.headers_ ? std::span(*source.headers_) : std::span<const Source>();
  }
  static SourceDefaults defaults_of(const Source& source) {
    return source.defaults_ ? *source.defaults_ : SourceDefaults();
  }
  static void set_text(Source& source, std::string text) {
    source.content_ = std::make_shared<const std::string>(std::move(text));
  }
  static void set_path(Source& source, std::string path) { source.path_ = std::move(path); }
  static void forget_file(Source& source) { source.origin_.clear(); }
};

}  // namespace cukiln::detail
