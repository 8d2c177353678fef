#include "tune/header_record.hpp"

#include <algorithm>
#include <filesystem>

#include "compile/request/tool_options.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {

std::string digest_of_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  return digest_of(text);
}

HeaderRecorder::HeaderRecorder(const Source& source, const Options& options)
    : find_header_(options.find_header) {
  const auto add_root = [this](const std::string& directory) {
    roots_.push_back(real_path(absolute_path(directory.empty() ? "." : directory)));
  };
  const auto add_unit = [&](const Source& unit) {
    add_root(directory_of(unit.path().empty() ? unit.name() : unit.path()));
  };
  add_unit(source);
  for (const auto& unit : options.link) add_unit(unit);
  for (const auto& directory : include_directories_of(options)) add_root(directory);
}

std::string HeaderRecorder::digest_now(int root, const std::string& name) const {
  if (root < 0) {
    const auto text = find_header_ ? find_header_(name) : std::nullopt;
    return text ? digest_of_text(*text) : "";
  }
  if (static_cast<std::size_t>(root) >= roots_.size()) return {};
  const auto path = roots_[root] + "/" + name;
  return is_file(path) ? digest_of_text(read_file(path)) : status_of(path) ? "directory" : "";
}

void HeaderRecorder::add(const Dependencies& dependencies, bool is_missing,
                         HeaderRecords& records) const {
  using enum Dependencies::Look;
  for (const auto& [question, answer] : dependencies.answers()) {
    const auto& [look, subject] = question;
    HeaderRecord record{-1, subject, ""};
    const bool is_absent = is_missing && look == presence && answer.empty();
    if (look == content || is_absent) {
      const std::filesystem::path path =
          real_path(absolute_path(directory_of(subject) + "/.")) + "/" + file_name_of(subject);
      record.name.clear();
      for (std::size_t i = 0; i < roots_.size(); ++i) {
        const std::string name = path.lexically_relative(roots_[i]);
        if (!record.name.empty() && (name.starts_with("..") || (!record.name.starts_with("..") &&
                                                                name.size() >= record.name.size())))
          continue;
        record = {static_cast<int>(i), name, ""};
      }
      if (is_absent && record.name.starts_with("..")) continue;  // Among the toolkit's.
    } else if (look != callback || (answer.empty() && !is_missing)) {
      continue;
    }
    const auto known = records.lower_bound(record);
    if (known != records.end() && known->root == record.root && known->name == record.name)
      continue;
    record.digest = digest_now(record.root, record.name);
    records.insert(std::move(record));
  }
}

bool HeaderRecorder::hold(const HeaderRecords& records) const {
  return std::all_of(records.begin(), records.end(), [this](const HeaderRecord& record) {
    return digest_now(record.root, record.name) == record.digest;
  });
}

}  // namespace cukiln::detail
