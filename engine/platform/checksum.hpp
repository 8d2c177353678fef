#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The frame of a stored file: a line of text that names its kind, a version of 4 bytes, the
/// content, and a digest of all that.
namespace cukiln::detail {

std::string with_checksum(std::string_view kind, std::uint32_t version, std::string_view content);

struct VersionedContent {
  std::uint32_t version = 0;
  std::string_view content{};
};

/// Nothing if the file is of another kind, cut short or changed.
std::optional<VersionedContent> checked_content(std::string_view kind, std::string_view file);

}  // namespace cukiln::detail
