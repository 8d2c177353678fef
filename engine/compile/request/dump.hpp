#pragma once

#include <string>
#include <string_view>

#include "cukiln/options.hpp"

namespace cukiln::detail {

/// The directory under Options::dump_dir for one compile. Different inputs get different
/// directories, so a profile never shows the source of another version.
class Dump {
 public:
  Dump(const Source& source, const Options& options, std::string_view target);

  explicit operator bool() const { return !directory_.empty(); }
  /// Writes a file and returns its absolute path. No name leads out of the directory.
  std::string write(const std::string& name, std::string_view content) const;

 private:
  std::string directory_;
};

}  // namespace cukiln::detail
