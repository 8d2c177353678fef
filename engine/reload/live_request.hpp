#pragma once

#include <optional>
#include <string>

#include "compile/request/recipe.hpp"
#include "reload/snapshot.hpp"

namespace cukiln::detail {

/// A request whose sources follow the files that they came from.
class LiveRequest {
 public:
  explicit LiveRequest(const Recipe& recipe);

  /// Takes the text of each file that has changed since it was last read, so that text which the
  /// host handed in stays until then. Throws if one can no longer be read.
  void refresh();
  void replace_text(std::string text);

  const Source& source() const { return request_.source; }
  /// The sources' own files, as they were last read.
  const Snapshot& files() const { return files_; }
  /// It means the same though the host may have changed its working directory.
  BuildRequest request() const;

 private:
  std::vector<Source*> sources();
  void follow(Source& source);
  void read_files();

  BuildRequest request_;
  std::string directory_;
  Snapshot files_;
};

}  // namespace cukiln::detail
