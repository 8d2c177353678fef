#include "reload/snapshot.hpp"

#include <algorithm>

#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {

using Look = Dependencies::Look;

bool is_special_file(const std::string& path) {
  const auto status = status_of(path);
  return status && !status->is_regular;
}

Snapshot::Snapshot(const Dependencies& dependencies, const std::string& directory) {
  for (const auto& [question, answer] : dependencies.answers()) {
    const auto& [look, subject] = question;
    if (look == Look::device || look == Look::stamp || look == Look::installed ||
        look == Look::callback)
      continue;
    const auto path = subject.starts_with('/') ? subject : directory + "/" + subject;
    if (look == Look::content && is_special_file(path)) continue;
    // The real path of what is not there is the path itself.
    answers_.emplace(std::pair(look, path),
                     look == Look::location && answer == subject ? path : answer);
  }
}

void Snapshot::complete_from(const Snapshot& other) {
  answers_.insert(other.answers_.begin(), other.answers_.end());
}

Snapshot Snapshot::retaken() const {
  auto now = *this;
  for (auto& [question, answer] : now.answers_) {
    const auto& [look, path] = question;
    answer = look == Look::content && !is_file(path) ? "" : Dependencies::answer_to(look, path);
  }
  return now;
}

bool Snapshot::has_lost_from(const Snapshot& earlier) const {
  const auto is_void = [nothing = digest_of("")](const std::string& answer) {
    return answer.empty() || answer == nothing;
  };
  return std::any_of(answers_.begin(), answers_.end(), [&](const auto& entry) {
    const auto before = earlier.answers_.find(entry.first);
    return is_void(entry.second) && before != earlier.answers_.end() && !is_void(before->second);
  });
}

std::set<std::string> Snapshot::paths() const {
  std::set<std::string> paths;
  for (const auto& [question, answer] : answers_) paths.insert(question.second);
  return paths;
}

const std::string& Snapshot::content_of(const std::string& path) const {
  return answers_.at({Look::content, path});
}

void Snapshot::set_content(const std::string& path, std::string digest) {
  answers_[{Look::content, path}] = std::move(digest);
}

}  // namespace cukiln::detail
