#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/image.hpp"

/// What lies inside a bundle's frame. docs/formats.md states the formats. A reader gives nothing
/// for content that is malformed.
namespace cukiln::detail {

std::string write_bundle_version_2(const std::vector<ImageData>& images);
std::optional<std::vector<ImageData>> read_bundle_version_2(std::string_view content);

/// It has no layouts, so a struct in it is opaque.
std::optional<std::vector<ImageData>> read_bundle_version_1(std::string_view content);

}  // namespace cukiln::detail
