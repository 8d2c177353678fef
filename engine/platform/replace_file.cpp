#include "platform/replace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>

#include "platform/descriptor.hpp"

namespace cukiln::detail {
namespace {

/// A rename would replace a link, and not the file that it leads to, which may not exist yet.
std::string end_of_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  std::error_code is_no_link;
  for (int step = 0; step < most_links; ++step) {
    const auto next = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) break;
    path = path.parent_path() / next;
  }
  return path;
}

}  // namespace

int replace_file(const std::string& path, std::string_view content) {
  struct stat earlier {};
  const bool exists = stat(path.c_str(), &earlier) == 0;
  if (exists && !S_ISREG(earlier.st_mode)) {  // A device or a pipe.
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && file.write(content) ? 0 : errno;
  }
  if (exists && access(path.c_str(), W_OK) != 0) return errno;
  const auto target = end_of_links(path);
  const auto partial = partial_name_of(target);
  const Descriptor file(open(partial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (file && exists) fchmod(file.number(), earlier.st_mode & 0777);
  if (file && file.write(content) && fsync(file.number()) == 0 &&
      std::rename(partial.c_str(), target.c_str()) == 0)
    return 0;
  const int cause = errno;
  unlink(partial.c_str());
  return cause;
}

std::string partial_name_of(const std::string& path) {
  // Processes on different machines may have the same number.
  return fmt::format("{}.{}-{:x}{}", path, gettid(),
                     std::chrono::steady_clock::now().time_since_epoch().count(), partial_ending);
}

}  // namespace cukiln::detail
