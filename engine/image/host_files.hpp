#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The object files and static libraries that nvcc makes for the host, with device code inside.
namespace cukiln::detail {

bool is_host_object(std::string_view bytes);
bool has_archive_magic(std::string_view bytes);

/// The sections that hold fatbins, one after another. Throws `invalid-binary`.
std::vector<std::string_view> fatbin_sections(const std::string& file, std::string_view object);

struct ArchiveMember {
  std::string_view name;
  std::string_view bytes;
};

/// Throws `invalid-binary`.
std::vector<ArchiveMember> members_of_archive(const std::string& file, std::string_view archive);

}  // namespace cukiln::detail
