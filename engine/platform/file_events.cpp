#include "platform/file_events.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <filesystem>
#include <map>
#include <utility>

namespace cukiln::detail {
namespace {

using Path = std::filesystem::path;

constexpr unsigned wanted_events = IN_CREATE | IN_DELETE | IN_MOVE | IN_MODIFY | IN_CLOSE_WRITE |
                                   IN_ATTRIB | IN_MOVE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK;

/// Resolves a path as the kernel does, and adds the entries that decide where it leads.
void add_deciding_entries(const Path& path, std::set<Path>& entries) {
  constexpr int most_links = 40;
  Path directory = "/";
  std::deque<Path> parts(path.begin(), path.end());
  for (int links = 0; !parts.empty() && links < most_links;) {
    const auto next = (directory / parts.front()).lexically_normal();
    parts.pop_front();
    std::error_code error;
    if (const auto target = std::filesystem::read_symlink(next, error); !error) {
      entries.insert(next);
      parts.insert(parts.begin(), target.begin(), target.end());
      ++links;
    } else if (parts.empty() || error != std::errc::invalid_argument) {
      entries.insert(next.has_filename() ? next : next.parent_path());
      return;
    } else {
      directory = next;
    }
  }
}

}  // namespace

FileEvents::FileEvents()
    : inotify_([] { return Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)); }),
      alarm_([] { return Descriptor(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)); }) {}

std::set<FileEvents::Entry> FileEvents::watch(const std::set<std::string>& paths) {
  std::set<Path> deciding;
  for (const auto& path : paths) add_deciding_entries(path, deciding);
  std::map<Path, int> numbers;
  std::set<Entry> entries;
  for (const auto& path : deciding) {
    const auto [known, is_new] = numbers.try_emplace(path.parent_path());
    auto& number = known->second;
    if (is_new)
      number = inotify_add_watch(inotify_.get().number(), known->first.c_str(), wanted_events);
    if (number < 0) continue;
    directories_.insert(number);
    entries.emplace(number, path.filename());
  }
  return entries;
}

void FileEvents::keep_only(const std::set<int>& directories) {
  for (const int number : std::exchange(directories_, directories)) {
    if (!directories.contains(number)) inotify_rm_watch(inotify_.get().number(), number);
  }
}

std::vector<FileEvents::Event> FileEvents::wait_until(
    std::chrono::steady_clock::time_point deadline) {
  using std::chrono::milliseconds;
  const auto now = std::chrono::steady_clock::now();
  const auto patience = std::chrono::ceil<milliseconds>(std::max(deadline, now) - now);
  std::array<pollfd, 2> sources{
      {{inotify_.get().number(), POLLIN, 0}, {alarm_.get().number(), POLLIN, 0}}};
  poll(sources.data(), sources.size(),
       static_cast<int>(std::min(patience, milliseconds(alarm_.get() ? 1000 : 10)).count()));
  eventfd_t ignored = 0;
  eventfd_read(alarm_.get().number(), &ignored);

  std::vector<Event> events;
  std::array<char, 32768> buffer;
  const auto size = read(inotify_.get().number(), buffer.data(), buffer.size());
  for (ssize_t offset = 0; offset < size;) {
    inotify_event head;
    std::memcpy(&head, &buffer[offset], sizeof(head));
    const char* name = head.len > 0 ? &buffer[offset + sizeof(head)] : "";
    offset += static_cast<ssize_t>(sizeof(head) + head.len);
    const bool is_about_all = (head.mask & (IN_MOVE_SELF | IN_IGNORED | IN_Q_OVERFLOW)) != 0;
    if (head.len > 0 || is_about_all)
      events.push_back({{head.wd, name}, (head.mask & IN_MODIFY) != 0});
  }
  return events;
}

void FileEvents::wake() const {
  eventfd_write(alarm_.get().number(), 1);
}

}  // namespace cukiln::detail
