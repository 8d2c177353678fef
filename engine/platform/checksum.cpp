#include "platform/checksum.hpp"

#include <cstring>

#include "platform/digest.hpp"

namespace cukiln::detail {

std::string with_checksum(std::string_view kind, std::uint32_t version, std::string_view content) {
  std::string file(kind);
  file.reserve(kind.size() + sizeof(version) + content.size() + digest_size);
  file.append(reinterpret_cast<const char*>(&version), sizeof(version)) += content;
  file += digest_of(file);
  return file;
}

std::optional<VersionedContent> checked_content(std::string_view kind, std::string_view file) {
  VersionedContent result;
  const auto head = kind.size() + sizeof(result.version);
  if (!file.starts_with(kind) || file.size() < head + digest_size) return std::nullopt;
  const auto covered = file.substr(0, file.size() - digest_size);
  if (!file.ends_with(digest_of(covered))) return std::nullopt;
  std::memcpy(&result.version, file.data() + kind.size(), sizeof(result.version));
  result.content = covered.substr(head);
  return result;
}

}  // namespace cukiln::detail
