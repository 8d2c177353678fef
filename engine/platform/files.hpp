#pragma once

#include <chrono>
#include <cstddef>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cukiln::detail {

/// The most that a file, a source or an unpacked fatbin entry may hold.
inline constexpr std::size_t max_input_bytes = std::size_t{256} << 20;

std::string read_file(const std::string& path);
/// At most so many bytes from the start; none if the file cannot be read.
std::string read_head(const std::string& path, std::size_t count);
/// Makes the directories too. Readers see the old content or the new, never a part.
void write_file(const std::string& path, std::string_view content);
bool is_file(const std::string& path);

struct FileStatus {
  bool is_regular = false;
  std::size_t size = 0;
  std::chrono::system_clock::time_point modified{};
  std::chrono::system_clock::time_point changed{};  ///< No program can set this one.
};

std::optional<FileStatus> status_of(const std::string& path);
/// The size and time of a file, which are the same on machines with the same installation. Empty if
/// it is not there.
std::string stamp_of(const std::string& path);
std::chrono::system_clock::time_point time_of(const std::timespec& time);

/// Paths that match `pattern` under `root`, which is taken literally. Highest version first.
std::vector<std::string> find_paths(const std::string& root, std::string_view pattern);

/// With symbolic links resolved; `path` itself if it does not exist.
std::string real_path(const std::string& path);
std::string absolute_path(const std::string& path);
/// `name` as seen from `directory`, without "." and "..".
std::string joined_path(const std::string& directory, const std::string& name);
std::string directory_of(const std::string& path);
std::string file_name_of(const std::string& path);

/// Empty if it has been removed.
std::string current_directory();
/// For workers alone. One that cannot be entered gives the root.
void change_directory(const std::string& path);

}  // namespace cukiln::detail
