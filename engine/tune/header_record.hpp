#pragma once

#include <compare>
#include <set>
#include <string>

#include "compile/request/dependencies.hpp"
#include "cukiln/options.hpp"

namespace cukiln::detail {

/// A header that some candidate read or missed, in a form that holds on other machines too.
struct HeaderRecord {
  /// Where it is looked for: -1 for `find_header`, else a place among the directories of the
  /// source, of the linked units and of the headers.
  int root = 0;
  std::string name;
  std::string digest;  ///< Empty if it is not there.

  auto operator<=>(const HeaderRecord&) const = default;
};

using HeaderRecords = std::set<HeaderRecord>;

class HeaderRecorder {
 public:
  HeaderRecorder(const Source& source, const Options& options);

  /// With `is_missing`, also the places where the compile found no header.
  void add(const Dependencies& dependencies, bool is_missing, HeaderRecords& records) const;
  /// Whether each is still as it was.
  bool hold(const HeaderRecords& records) const;

 private:
  std::string digest_now(int root, const std::string& name) const;

  const FindHeader& find_header_;
  std::vector<std::string> roots_;
};

/// It is the same whatever the line ends, and with a byte-order mark or without.
std::string digest_of_text(std::string text);

}  // namespace cukiln::detail
