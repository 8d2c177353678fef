#include "platform/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <memory>

#include "diagnostics/report.hpp"
#include "platform/descriptor.hpp"
#include "platform/replace_file.hpp"

namespace cukiln::detail {
namespace {

namespace fs = std::filesystem;

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

[[noreturn]] void fail_on_file(std::string_view action, const std::string& path, int error) {
  fail({.code = code::file_error,
        .message =
            fmt::format("cannot {} the file: {}", action, std::generic_category().message(error)),
        .file = path,
        .fix = "check the path and its permissions"});
}

}  // namespace

std::string read_file(const std::string& path) {
  const OpenFile file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail_on_file("read", path, errno);
  std::string content;
  std::array<char, 16384> chunk{};
  while (const auto count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
    if (content.size() + count > max_input_bytes) {
      fail({.code = code::resource_limit,
            .message =
                fmt::format("the file is larger than the limit of {} MiB", max_input_bytes >> 20),
            .file = path,
            .fix = "split it, and pass large tables to the kernel as buffers"});
    }
    content.append(chunk.data(), count);
  }
  if (std::ferror(file.get()) != 0) fail_on_file("read", path, errno);
  return content;
}

std::string read_head(const std::string& path, std::size_t count) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC)).read(0, count);
}

void write_file(const std::string& path, std::string_view content) {
  std::error_code error;
  fs::create_directories(fs::path(absolute_path(path)).parent_path(), error);
  if (error) fail_on_file("write", path, error.value());
  if (const int cause = replace_file(path, content)) fail_on_file("write", path, cause);
}

std::chrono::system_clock::time_point time_of(const std::timespec& time) {
  return std::chrono::system_clock::from_time_t(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileStatus{S_ISREG(status.st_mode), static_cast<std::size_t>(status.st_size),
                    time_of(status.st_mtim), time_of(status.st_ctim)};
}

std::string stamp_of(const std::string& path) {
  const auto status = status_of(path);
  return status ? fmt::format("{} {}", status->size, status->modified.time_since_epoch().count())
                : "";
}

bool is_file(const std::string& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::vector<std::string> find_paths(const std::string& root, std::string_view pattern) {
  std::string escaped;
  for (const char c : root) {
    if (std::strchr("*?[]{},\\", c) != nullptr) escaped += '\\';
    escaped += c;
  }
  glob_t found{};
  glob(fmt::format("{}/{}", escaped, pattern).c_str(), GLOB_BRACE | GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) > 0;
  });
  return paths;
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const auto real = fs::canonical(path, error);
  return error ? path : real.string();
}

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const auto absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

std::string joined_path(const std::string& directory, const std::string& name) {
  return (fs::path(directory) / name).lexically_normal();
}

std::string directory_of(const std::string& path) {
  return fs::path(path).parent_path();
}
std::string file_name_of(const std::string& path) {
  return fs::path(path).filename();
}

std::string current_directory() {
  const std::unique_ptr<char, decltype(&std::free)> path(getcwd(nullptr, 0), std::free);
  return path ? path.get() : "";
}

void change_directory(const std::string& path) {
  std::error_code error;
  fs::current_path(path, error);
  if (error) fs::current_path("/", error);
}

}  // namespace cukiln::detail
