#include "platform/update_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>

#include "diagnostics/report.hpp"
#include "platform/file_lock.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

[[noreturn]] void fail_to_update(const std::string& path, std::string_view cause) {
  fail({.code = code::file_error,
        .message = fmt::format("cannot write the file: {}", cause),
        .file = path,
        .fix = "check the path and its permissions"});
}

bool is_still_at(const Descriptor& file, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return fstat(file.number(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_dev == named.st_dev && held.st_ino == named.st_ino;
}

}  // namespace

void update_file(const std::string& path,
                 const std::function<std::string(const std::string&)>& change) {
  std::error_code ignored;  // Opening the file then fails.
  std::filesystem::create_directories(directory_of(path), ignored);
  const auto open_it = [&path] {
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file) fail_to_update(path, std::generic_category().message(errno));
    return file;
  };
  for (;;) {
    const FileLock lock(open_it, 0, FileLock::for_at_most(std::chrono::seconds(30)));
    if (!lock.is_held()) {
      fail_to_update(
          path, lock.waited() ? "another program keeps it locked" : "its file system has no locks");
    }
    // The holder before us has put another file in its place.
    if (is_still_at(lock.file(), path)) return write_file(path, change(read_file(path)));
  }
}

}  // namespace cukiln::detail
