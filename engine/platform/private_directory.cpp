#include "platform/private_directory.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "platform/files.hpp"
#include "platform/replace_file.hpp"

namespace cukiln::detail {
namespace {

constexpr int careful = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;

std::string last_error() {
  return std::generic_category().message(errno);
}

void make_private_directories(const std::string& path) {
  if (mkdir(path.c_str(), 0700) == 0 || errno != ENOENT || directory_of(path) == path) return;
  make_private_directories(directory_of(path));
  mkdir(path.c_str(), 0700);
}

}  // namespace

PrivateDirectory::PrivateDirectory(const std::string& path, Use use) {
  const auto open_it = [&path] { return Descriptor(::open(path.c_str(), O_DIRECTORY | careful)); };
  auto directory = open_it();
  if (!directory && errno == ENOENT) {
    if (use != Use::create) return;
    make_private_directories(path);
    const auto cause = last_error();
    directory = open_it();
    if (!directory) problem_ = "it cannot be made: " + cause;
  } else if (!directory) {
    problem_ = "it cannot be opened: " + last_error();
  }
  struct stat status {};
  if (!directory || fstat(directory.number(), &status) != 0) return;
  if (use != Use::read && status.st_uid != geteuid()) {
    problem_ = "it belongs to another user";
  } else if ((status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    problem_ = "other users can write to it";
  } else {
    directory_ = std::move(directory);
  }
}

Descriptor PrivateDirectory::open_to_read(const std::string& name) const {
  Descriptor file(openat(directory_.number(), name.c_str(), O_RDONLY | careful));
  struct stat status {};
  const bool is_private =
      file && fstat(file.number(), &status) == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  return is_private ? std::move(file) : Descriptor();
}

std::uint64_t PrivateDirectory::free_bytes() const {
  struct statvfs status {};
  return fstatvfs(directory_.number(), &status) == 0 ? status.f_bavail * status.f_frsize : 0;
}

std::optional<std::string> PrivateDirectory::read(const std::string& name) const {
  const auto file = open_to_read(name);
  if (!file) return std::nullopt;
  return file.read(0, std::min(file.size(), max_input_bytes));
}

void PrivateDirectory::touch(const std::string& name) const {
  const auto entry = find(name);
  if (entry && std::chrono::system_clock::now() - entry->used > std::chrono::minutes(1))
    utimensat(directory_.number(), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

std::string PrivateDirectory::write(const std::string& name, std::string_view content) const {
  const auto partial = partial_name_of(name);
  const int at = directory_.number();
  const Descriptor file(openat(at, partial.c_str(), O_WRONLY | O_CREAT | O_EXCL | careful, 0600));
  if (file && file.write(content) && renameat(at, partial.c_str(), at, name.c_str()) == 0)
    return {};
  auto cause = last_error();
  remove(partial);
  return cause;
}

bool PrivateDirectory::remove(const std::string& name) const {
  return unlinkat(directory_.number(), name.c_str(), 0) == 0;
}

std::optional<PrivateDirectory::Entry> PrivateDirectory::find(const std::string& name) const {
  struct stat status {};
  if (fstatat(directory_.number(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 ||
      !S_ISREG(status.st_mode))
    return std::nullopt;
  return Entry{name, static_cast<std::uint64_t>(status.st_size), time_of(status.st_mtim)};
}

std::vector<PrivateDirectory::Entry> PrivateDirectory::entries() const {
  std::vector<Entry> found;
  DIR* listing = fdopendir(openat(directory_.number(), ".", O_DIRECTORY | careful));
  if (listing == nullptr) return found;
  while (const auto* item = readdir(listing)) {
    if (auto entry = find(item->d_name)) found.push_back(std::move(*entry));
  }
  closedir(listing);
  return found;
}

Descriptor PrivateDirectory::open(const std::string& name) const {
  return Descriptor(openat(directory_.number(), name.c_str(), O_RDWR | O_CREAT | careful, 0600));
}

}  // namespace cukiln::detail
