#include "types/difference.hpp"

#include <fmt/core.h>

#include <deque>
#include <numeric>
#include <set>

#include "diagnostics/text.hpp"
#include "types/layout_pool.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

bool is_integer_layout(const Layout& layout) {
  using enum Layout::Kind;
  return layout.kind == integer || layout.kind == signed_integer || layout.kind == unsigned_integer;
}

/// A struct of one unsigned integer is how `__half` itself is laid out, and names no format.
bool wraps_bits(const Leaf& leaf) {
  return leaf.layout->kind == Layout::Kind::unsigned_integer && leaf.parent != nullptr &&
         leaf.parent->members.size() == 1;
}

/// Whether `a` may stand for `b` though their kinds differ.
bool stands_for(const Leaf& a, const Leaf& b) {
  const auto& own = *a.layout;
  const auto& other = *b.layout;
  // PTX has one word for integers, bools and pointers.
  if (own.kind == Layout::Kind::integer && own.name.starts_with('.'))
    return other.kind != Layout::Kind::floating;
  return (own.kind == Layout::Kind::integer && is_integer_layout(other)) ||
         (wraps_bits(a) && is_narrow_float(other));
}

bool is_device_address(const Layout& layout) {
  return layout.name == "unsigned long long" || layout.name == "long long unsigned int";
}

bool leaves_agree(const Leaf& given, const Leaf& wanted) {
  if (given.layout == nullptr || wanted.layout == nullptr) return given.layout == wanted.layout;
  const auto& a = *given.layout;
  const auto& b = *wanted.layout;
  const bool has_bool = a.kind == Layout::Kind::boolean || b.kind == Layout::Kind::boolean;
  if (given.begin != wanted.begin || (has_bool ? a.size != b.size : given.end != wanted.end))
    return false;
  return (a.kind == b.kind && a.format == b.format) || stands_for(given, wanted) ||
         stands_for(wanted, given) || (is_device_address(a) && b.kind == Layout::Kind::pointer);
}

/// Where both lie in arrays, the rest repeats what has been compared.
std::uint64_t skip_repeats(const Leaf& given, const Leaf& wanted, std::uint64_t bit) {
  auto next = bit;
  for (const auto& a : given.arrays) {
    for (const auto& b : wanted.arrays) {
      const auto end = std::min(a.end, b.end);
      const auto compared = bit - std::max(a.begin, b.begin);
      const auto factor = a.stride / std::gcd(a.stride, b.stride);
      if (bit >= end || factor > compared / b.stride) continue;
      const auto period = factor * b.stride;
      next = std::max(next, bit + (end - bit) / period * period);
    }
  }
  return next;
}

std::string describe_leaf(const Leaf& leaf) {
  if (leaf.layout == nullptr) return leaf.end == UINT64_MAX ? "missing" : "padding";
  const auto bits = leaf.end - leaf.begin;
  return leaf.layout->kind != Layout::Kind::boolean && bits != 8 * leaf.layout->size
             ? fmt::format("'{} : {}'", leaf.layout->name, bits)
             : fmt::format("'{}'", leaf.layout->name);
}

/// libstdc++ stores a tuple's elements from the last to the first, and no device library does.
std::optional<Difference> as_host_tuple(const Layout& given) {
  if (given.kind != Layout::Kind::opaque || !given.name.starts_with("std::tuple<") ||
      !contains(given.name, ","))
    return std::nullopt;
  return Difference{fmt::format(
      "the host's '{}' stores its elements in reverse order, so use a struct or cuda::std::tuple",
      given.name)};
}

/// Compares a type's own bytes first, and then what its pointers lead to.
class Comparison {
 public:
  explicit Comparison(Sides sides) : sides_(sides) {}

  std::optional<Difference> of_elements(const Layout& given, const Layout& wanted) {
    pending_.push_back({&given, &wanted, ""});
    return of_targets();
  }

  std::optional<Difference> of_contents(const Layout& given, const Layout& wanted) {
    auto difference = compare_leaves(given, wanted, "");
    return difference ? difference : of_targets();
  }

 private:
  struct Pair {
    const Layout* given;
    const Layout* wanted;
    std::string path;  // Of the pointer that leads to them.
  };

  std::optional<Difference> of_targets() {
    for (; !pending_.empty(); pending_.pop_front()) {
      const auto pair = pending_.front();
      if (auto difference = compare_elements(pair)) return difference;
    }
    return std::nullopt;
  }

  std::optional<Difference> compare_elements(const Pair& pair) {
    const auto* given = &without_extents(*pair.given);
    const auto* wanted = &without_extents(*pair.wanted);
    if (given->kind == Layout::Kind::unknown || wanted->kind == Layout::Kind::unknown)
      return std::nullopt;
    if (auto difference = as_host_tuple(*given)) return difference;
    if (given->size != wanted->size && pair.given->size == pair.wanted->size) {
      given = pair.given;
      wanted = pair.wanted;
    }
    const auto is_class = [](const Layout& layout) {
      return layout.kind > Layout::Kind::pointer || is_narrow_float(layout);
    };
    const bool has_members =
        !is_unseen(*given) && !is_unseen(*wanted) &&
        (given->size == wanted->size ||
         (given->kind == Layout::Kind::structure && wanted->kind == Layout::Kind::structure));
    if (has_members) {
      const auto prefix = pair.path.empty() ? "" : pair.path + "->";
      if (auto difference = compare_leaves(*given, *wanted, prefix)) return difference;
    }
    if (given->size != wanted->size || (!has_members && is_class(*given) != is_class(*wanted)))
      return as_wholes(pair, *given, *wanted);
    if (!is_unseen(*given) || given->alignment == wanted->alignment || given->alignment == 0 ||
        wanted->alignment == 0)
      return std::nullopt;
    return Difference{
        fmt::format("the members of '{}' cannot be seen, and it is aligned to {} {} and to {} {}",
                    given->name, wanted->alignment, sides_.wanted, given->alignment, sides_.given)};
  }

  Difference as_wholes(const Pair& pair, const Layout& given, const Layout& wanted) const {
    if (pair.path.empty()) return {};
    return {fmt::format("member '{}' points to '{}' ({}) {} and to '{}' ({}) {}", pair.path,
                        wanted.name, counted(wanted.size, "byte"), sides_.wanted, given.name,
                        counted(given.size, "byte"), sides_.given)};
  }

  std::optional<Difference> compare_leaves(const Layout& given, const Layout& wanted,
                                           const std::string& prefix) {
    for (std::uint64_t bit = 0; bit < 8 * std::max(given.size, wanted.size);) {
      const auto a = leaf_at(given, bit);
      const auto b = leaf_at(wanted, bit);
      const bool a_is_unseen = a.layout != nullptr && is_unseen(*a.layout);
      const bool b_is_unseen = b.layout != nullptr && is_unseen(*b.layout);
      if (auto difference = a.layout != nullptr ? as_host_tuple(*a.layout) : std::nullopt)
        return difference;
      if (!a_is_unseen && !b_is_unseen) {
        if (!leaves_agree(a, b)) return at_leaf(wanted, bit, prefix, a);
        if (a.layout != nullptr && a.layout->element != nullptr && b.layout->element != nullptr)
          follow(*a.layout, *b.layout, path_to(wanted, bit, prefix));
      }
      bit = skip_repeats(a, b, std::min(a.end, b.end));
    }
    return std::nullopt;
  }

  static std::string path_to(const Layout& layout, std::uint64_t bit, std::string prefix) {
    leaf_at(layout, bit, &prefix);
    if (prefix.ends_with("->")) prefix.replace(prefix.size() - 2, 2, "[0]");
    return prefix;
  }

  void follow(const Layout& given, const Layout& wanted, std::string path) {
    if (followed_.emplace(given.element, wanted.element).second)
      pending_.push_back({given.element, wanted.element, std::move(path)});
  }

  Difference at_leaf(const Layout& wanted, std::uint64_t bit, const std::string& prefix,
                     const Leaf& given) const {
    const auto leaf = leaf_at(wanted, bit);
    const auto path = path_to(wanted, bit, prefix);
    if (path.empty() && leaf.layout != nullptr) return {};
    const auto what = leaf.layout != nullptr
                          ? fmt::format("member '{}', at offset {},", path, bit / 8)
                          : fmt::format("offset {} of '{}'", bit / 8, wanted.name);
    return {fmt::format("{} is {} {} and {} {}", what, describe_leaf(leaf), sides_.wanted,
                        describe_leaf(given), sides_.given)};
  }

  const Sides sides_;
  std::deque<Pair> pending_;
  std::set<std::pair<const Layout*, const Layout*>> followed_;
};

}  // namespace

std::optional<Difference> first_difference(const Layout& given, const Layout& wanted, Sides sides) {
  return Comparison(sides).of_elements(given, wanted);
}

std::optional<Difference> first_difference_in_tiling(const Layout& given, const Layout& whole,
                                                     Sides sides) {
  if (given.size == 0 || whole.size % given.size != 0)
    return first_difference(given, whole, sides).value_or(Difference{});
  const auto& part = without_extents(given);
  const auto& element = without_extents(whole);
  const bool is_untyped = element.name.starts_with('.') && element.kind != Layout::Kind::floating;
  if (!is_untyped && (part.size == element.size || part.kind == Layout::Kind::opaque))
    return first_difference(given, part.size == element.size ? element : whole, sides);
  const LayoutPool pool;
  return Comparison(sides).of_contents(pool.array_of(given, whole.size / given.size), whole);
}

}  // namespace cukiln::detail
