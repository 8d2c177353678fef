#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// The most that a file, a source or an unpacked fatbin entry may hold.
inline constexpr std::size_t max_input_bytes = std::size_t{256} << 20;

std::string read_file(const std::string& path);
/// Makes the directories too. Readers see the old content or the new, never a part.
void write_file(const std::string& path, std::string_view content);
bool is_file(const std::string& path);

/// Paths that match `pattern` under `root`, which is taken literally. Highest version first.
std::vector<std::string> find_paths(const std::string& root, std::string_view pattern);

/// With symbolic links resolved; `path` itself if it does not exist.
std::string real_path(const std::string& path);
std::string absolute_path(const std::string& path);
/// `name` as seen from `directory`, without "." and "..".
std::string joined_path(const std::string& directory, const std::string& name);
std::string directory_of(const std::string& path);
std::string file_name_of(const std::string& path);

}  // namespace cukiln::detail
