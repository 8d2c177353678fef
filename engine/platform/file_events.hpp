#pragma once

#include <chrono>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "platform/fork.hpp"

namespace cukiln::detail {

/// The kernel's word on changes to files. It is only ever a hint: some mounts send none, and nor
/// does a kernel that has run out of watches. For one thread, but for `wake`.
class FileEvents {
 public:
  /// A directory's number, and a name in it.
  using Entry = std::pair<int, std::string>;

  struct Event {
    Entry entry;                 ///< Without a name if anything may have changed.
    bool is_unfinished = false;  ///< Its writer has not closed the file.
  };

  FileEvents();

  /// Starts watching the entries that decide what each absolute path leads to, and returns them:
  /// the file, each link on the way, or the first part that is missing. The directories are
  /// watched and not the files, which editors replace.
  std::set<Entry> watch(const std::set<std::string>& paths);
  void keep_only(const std::set<int>& directories);

  /// Returns early on an event, or after `wake`.
  std::vector<Event> wait_until(std::chrono::steady_clock::time_point deadline);
  void wake() const;

 private:
  KeptDescriptor inotify_;
  KeptDescriptor alarm_;
  std::set<int> directories_;
};

}  // namespace cukiln::detail
