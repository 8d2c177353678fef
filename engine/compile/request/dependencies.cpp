#include "compile/request/dependencies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cukiln/diagnostic.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

constexpr auto regular_file = "file";

std::string digest_if(const std::optional<std::string>& text) {
  return text ? digest_of(*text) : "";
}

/// Unlike a stamp, it changes with every write, and differs between machines.
std::string status_text(const std::string& path) {
  const auto status = status_of(path).value_or(FileStatus{});
  return fmt::format(" {} {} {}", status.size, status.modified.time_since_epoch().count(),
                     status.changed.time_since_epoch().count());
}

bool still_holds(Dependencies::Look look, const std::string& subject, const std::string& answer) {
  if (look != Dependencies::Look::installed)
    return Dependencies::answer_to(look, subject) == answer;
  return answer.ends_with(status_text(subject)) ||
         Dependencies::answer_to(look, subject) == answer.substr(0, digest_size);
}

}  // namespace

std::string Dependencies::answer_to(Look look, const std::string& subject) {
  if (look == Look::stamp) return stamp_of(subject);
  if (look == Look::location) return detail::real_path(subject);
  if (look == Look::presence) {
    const auto status = status_of(subject);
    return !status ? "" : status->is_regular ? regular_file : "other";
  }
  try {
    return digest_of(detail::read_file(subject));
  } catch (const Error&) {
    return {};
  }
}

const std::string& Dependencies::ask(Look look, const std::string& subject) {
  const auto [entry, is_new] = answers_.try_emplace({look, subject});
  if (is_new) entry->second = answer_to(look, subject);
  return entry->second;
}

void Dependencies::note(Look look, const std::string& subject, const std::string& answer) {
  if (answers_.try_emplace({look, subject}, answer).first->second != answer)
    forbid_reuse(subject + " changed during the compile");
}

bool Dependencies::is_file(const std::string& path) {
  return ask(Look::presence, path) == regular_file;
}

std::string Dependencies::real_path(const std::string& path) {
  return ask(Look::location, path);
}

std::string Dependencies::read_file(const std::string& path) {
  try {
    auto content = detail::read_file(path);
    note(Look::content, path, digest_of(content));
    return content;
  } catch (const Error&) {
    note(Look::content, path, "");
    throw;
  }
}

bool Dependencies::has_header(const std::string& directory, const std::string& name) {
  if (name.starts_with('/')) return is_file(name);
  for (auto slash = name.find('/'); slash != std::string::npos; slash = name.find('/', slash + 1)) {
    if (ask(Look::presence, directory + "/" + name.substr(0, slash)).empty()) return false;
  }
  return is_file(directory + "/" + name);
}

std::string Dependencies::locate(const std::string& path) {
  const auto directory = directory_of(path);
  return real_path(directory.empty() ? "." : directory) + "/" + file_name_of(path);
}

void Dependencies::note_stamp(const std::string& path, const std::string& stamp) {
  note(Look::stamp, path, stamp);
}

std::string Dependencies::read_installed(const std::string& path) {
  const auto status = status_text(path);
  auto content = detail::read_file(path);
  note(Look::installed, path, digest_of(content) + status);
  return content;
}

void Dependencies::note_callback(const std::string& name, const std::optional<std::string>& text) {
  note(Look::callback, name, digest_if(text));
}

void Dependencies::merge(const Dependencies& other) {
  for (const auto& [question, answer] : other.answers_)
    note(question.first, question.second, answer);
  forbid_reuse(other.obstacle_);
}

void Dependencies::forbid_reuse(std::string reason) {
  if (obstacle_.empty()) obstacle_ = std::move(reason);
}

void Dependencies::require_unchanged_since(std::chrono::system_clock::time_point start) {
  for (const auto& [question, answer] : answers_) {
    const auto& [look, subject] = question;
    if (look == Look::callback || look == Look::device) continue;
    const auto status = status_of(subject);
    // A file that was edited and put back has the same content, but a later time of change.
    if (!still_holds(look, subject, answer) ||
        (look != Look::stamp && status && status->is_regular && status->changed >= start))
      return forbid_reuse(subject + " changed during the compile");
  }
}

bool Dependencies::hold(const FindHeader& find_header, const DeviceFacts& facts,
                        bool trusts_stamps) const {
  return obstacle_.empty() && std::all_of(answers_.begin(), answers_.end(), [&](const auto& entry) {
           const auto& [look, subject] = entry.first;
           if (look == Look::stamp && trusts_stamps) return true;
           if (look == Look::device)
             return facts.contains(subject) && facts.at(subject) == entry.second;
           if (look != Look::callback) return still_holds(look, subject, entry.second);
           return find_header && digest_if(find_header(subject)) == entry.second;
         });
}

}  // namespace cukiln::detail
