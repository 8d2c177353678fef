#include "types/change.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <set>

#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

const Layout::Member* member_named(const Layout& layout, const std::string& name) {
  const auto found = std::find_if(layout.members.begin(), layout.members.end(),
                                  [&name](const auto& member) { return member.name == name; });
  return found != layout.members.end() && !name.empty() ? &*found : nullptr;
}

bool is_same_kind(const Layout& a, const Layout& b) {
  using enum Layout::Kind;
  const auto is_either_sign = [](const Layout& one, const Layout& other) {
    return one.kind == integer && (other.kind == signed_integer || other.kind == unsigned_integer);
  };
  return (a.kind == b.kind && a.format == b.format) || is_either_sign(a, b) || is_either_sign(b, a);
}

class ChangeFinder {
 public:
  std::optional<std::string> find(const Layout& before, const Layout& after) {
    for (add(before, after, ""); !pending_.empty(); pending_.pop_front()) {
      const auto pair = pending_.front();
      if (auto change = compare(pair)) return change;
    }
    return moved_ ? moved_ : resized_;
  }

 private:
  struct Pair {
    const Layout& before;
    const Layout& after;
    std::string path;
    bool is_target;
  };

  void add(const Layout& before, const Layout& after, std::string path, bool is_target = false) {
    if (seen_.emplace(&before, &after).second)
      pending_.push_back({before, after, std::move(path), is_target});
  }

  static std::string subject_of(const Pair& pair) {
    const auto name = pair.path.empty() ? "it" : fmt::format("member '{}'", pair.path);
    return pair.is_target ? fmt::format("what {} points to", name) : name;
  }

  static std::string name_with_sizes(const Pair& pair) {
    const auto name = fmt::format("'{}'", pair.after.name);
    return pair.before.size == pair.after.size
               ? name
               : fmt::format("{}, whose size goes from {} to {}", name, pair.before.size,
                             counted(pair.after.size, "byte"));
  }

  static std::string path_of(const Pair& pair, const Layout::Member& member) {
    if (member.name.empty()) return pair.path;
    return pair.path + (pair.path.empty() ? "" : pair.is_target ? "->" : ".") + member.name;
  }

  std::optional<std::string> compare(const Pair& pair) {
    using enum Layout::Kind;
    const auto& before = pair.before;
    const auto& after = pair.after;
    // Code that uses no member of a type may not have its definition.
    if (pair.is_target && (before.kind == unknown || after.kind == unknown)) return std::nullopt;
    const bool is_container = before.kind == array || !before.members.empty();
    const auto retyped = [&] {
      if (before.name != after.name)
        return fmt::format("{} changes from '{}' to '{}'", subject_of(pair), before.name,
                           after.name);
      if (before.size == after.size) return subject_of(pair) + " is declared differently";
      return fmt::format("{} changes from {} to {}", subject_of(pair), counted(before.size, "byte"),
                         counted(after.size, "byte"));
    };
    if (!is_same_kind(before, after) || (!is_container && before.size != after.size) ||
        (before.kind == opaque && before.name != after.name))
      return retyped();
    if (before.size != after.size && !resized_) resized_ = retyped();
    if (before.element != nullptr)
      add(*before.element, *after.element, pair.path, before.kind == pointer || pair.is_target);
    return compare_members(pair);
  }

  std::optional<std::string> compare_members(const Pair& pair) {
    const auto& old = pair.before.members;
    const auto& now = pair.after.members;
    for (std::size_t i = 0; i < std::max(old.size(), now.size()); ++i) {
      const bool is_gone = i < old.size() && member_named(pair.after, old[i].name) == nullptr;
      const bool is_new = i < now.size() && member_named(pair.before, now[i].name) == nullptr;
      if (is_new && (!is_gone || (now.size() > old.size() && !now[i].name.empty())))
        return fmt::format("member '{}' is added to {}", path_of(pair, now[i]),
                           name_with_sizes(pair));
      if (i >= old.size() || i >= now.size() || (is_gone && !is_new)) {
        return fmt::format("member '{}' is removed from {}",
                           path_of(pair, old[std::min(i, old.size() - 1)]), name_with_sizes(pair));
      }
      const auto path = path_of(pair, old[i]);
      if (!is_gone && old[i].name != now[i].name)
        return fmt::format("members '{}' and '{}' change places", path, path_of(pair, now[i]));
      if (old[i].bits != now[i].bits) return fmt::format("member '{}' changes its width", path);
      if (!moved_ && (old[i].offset != now[i].offset || old[i].first_bit != now[i].first_bit)) {
        moved_ = fmt::format("member '{}' moves from offset {} to {}", path, old[i].offset,
                             now[i].offset);
      }
      add(*old[i].layout, *now[i].layout, path);
    }
    return std::nullopt;
  }

  std::deque<Pair> pending_;
  std::set<std::pair<const Layout*, const Layout*>> seen_;
  /// A size or an offset follows from other changes, so it is named only if there is no other.
  std::optional<std::string> moved_;
  std::optional<std::string> resized_;
};

}  // namespace

std::optional<std::string> first_change(const Layout& before, const Layout& after) {
  return ChangeFinder().find(before, after);
}

}  // namespace cukiln::detail
