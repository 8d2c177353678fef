#pragma once

#include <set>
#include <string>

#include "compile/request/dependencies.hpp"

namespace cukiln::detail {

/// What some of the user's files were like, by absolute path.
class Snapshot {
 public:
  Snapshot() = default;
  /// Leaves out the toolkit and the callback. `directory` is what relative paths were read against.
  Snapshot(const Dependencies& dependencies, const std::string& directory);

  /// Adds the looks that this one lacks.
  void complete_from(const Snapshot& other);
  /// The same looks, taken now.
  Snapshot retaken() const;
  /// Whether a file has gone or been emptied since, as happens half-way through a save.
  bool has_lost_from(const Snapshot& earlier) const;
  std::set<std::string> paths() const;
  bool empty() const { return answers_.empty(); }

  /// The digest of a file; empty if it could not be read.
  const std::string& content_of(const std::string& path) const;
  void set_content(const std::string& path, std::string digest);

  friend bool operator==(const Snapshot&, const Snapshot&) = default;

 private:
  Dependencies::Answers answers_;
};

/// Whether something is there that a read could block on or use up, such as a pipe.
bool is_special_file(const std::string& path);

}  // namespace cukiln::detail
