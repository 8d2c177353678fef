#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "compile/request/request.hpp"

/// A file with a request on each line, in JSON. docs/formats.md has the schema.
namespace cukiln::detail {

/// The answers of a find_header.
using FoundHeaders = std::map<std::string, std::optional<std::string>, std::less<>>;

/// Adds requests to a list, each once. Safe to use from many threads and processes.
class RequestRecorder {
 public:
  explicit RequestRecorder(std::string path) : path_(std::move(path)) {}

  /// Throws `file-error`.
  void add(const BuildRequest& request, const FoundHeaders& headers);

 private:
  const std::string path_;
  std::mutex mutex_;
  std::set<std::string> known_;  // The digests of the file's lines, up to `bytes_read_`.
  std::size_t bytes_read_ = 0;
};

/// Throws `file-error`, with the line.
std::vector<BuildRequest> read_request_list(const std::string& path);

}  // namespace cukiln::detail
