#include "types/host_layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <mutex>

#include "cukiln/argument.hpp"
#include "diagnostics/names.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/fork.hpp"
#include "platform/process_static.hpp"
#include "types/difference.hpp"
#include "types/leaves.hpp"
#include "types/named_layouts.hpp"

namespace cukiln::detail {
namespace {

/// A larger struct is not looked into, as that takes two objects of it.
constexpr std::size_t largest_examined = std::size_t{16} << 20;
/// A template can point to ever new instances of itself.
constexpr std::size_t most_host_types = 10'000;

/// Zeroed memory that an object of a type fits in.
class Storage {
 public:
  explicit Storage(const HostType& type) : bytes_(type.size + type.alignment) {
    start_ = bytes_.data() + -reinterpret_cast<std::uintptr_t>(bytes_.data()) % type.alignment;
  }

  unsigned char* data() const { return start_; }
  bool bit(std::uint64_t index) const { return (start_[index / 8] >> index % 8 & 1) != 0; }

 private:
  std::vector<unsigned char> bytes_;
  unsigned char* start_;
};

/// Gives every member zeros, but for one whose value is marked.
class MarkedValues final : public MemberValues {
 public:
  explicit MarkedValues(std::size_t marked = SIZE_MAX, const Storage* mark = nullptr)
      : marked_(marked), mark_(mark) {}

  const void* next(const HostType& type) override {
    types.push_back(&type);
    return types.size() - 1 == marked_ ? mark_->data() : zeros_.emplace(type).data();
  }

  std::vector<const HostType*> types;

 private:
  std::size_t marked_;
  const Storage* mark_;
  std::optional<Storage> zeros_;
};

class HostLayouts {
 public:
  SharedLayout make(const HostType& type) {
    const auto& layout = of(type);
    while (!pointers_.empty()) {
      const auto [pointer, target] = pointers_.back();
      pointers_.pop_back();
      pointer->element = known_.size() < most_host_types ? &of(*target) : &pool_.add({});
    }
    return pool_.share(layout);
  }

 private:
  using Members = std::vector<Layout::Member>;

  static std::string unqualified_name(const HostType& type) {
    auto name = name_of(type);
    return type.is_const && type.kind != Layout::Kind::pointer && name.starts_with("const ")
               ? name.substr(6)
               : name;
  }

  const Layout& of(const HostType& type) {
    auto& known = known_[&type];
    if (known == nullptr) known = &describe(type);
    return *known;
  }

  const Layout& describe(const HostType& type) {
    using enum Layout::Kind;
    auto name = unqualified_name(type);
    if (type.kind == array) {
      const auto& element = of(type.element());
      return pool_.array_of(element, type.size / element.size);
    }
    if (type.kind != opaque && type.kind != pointer && type.kind != unknown)
      return layout_of(pool_, type.type, std::move(name));
    if (const auto* number = number_class(pool_, name, type.size)) return *number;

    auto& layout = pool_.add({type.kind, std::move(name), type.size, type.alignment});
    if (type.kind == pointer) {
      layout.read_only = type.element().is_const;
      pointers_.emplace_back(&layout, &type.element());
    } else if (auto members = members_in(type)) {
      layout.kind = structure;
      layout.members = std::move(*members);
    }
    return layout;
  }

  std::optional<Members> members_in(const HostType& type) {
    if (type.element != nullptr) {
      const auto& part = of(type.element());
      return Members{{"real", &part, 0}, {"imag", &part, part.size}};
    }
    const auto& found = type.members;
    if (found.count == 0) return found.are_all ? std::optional(Members{}) : std::nullopt;
    if (type.size > largest_examined) return std::nullopt;
    auto members = found.one_by_one ? locate_each(type) : locate(type, found.initializers[0], 0);
    if (!members) return std::nullopt;
    std::erase_if(*members, [](const Layout::Member& member) { return member.layout == nullptr; });
    if (found.are_all) return members;
    if (members->empty()) return std::nullopt;
    add_unseen(*members, members->back().offset + members->back().layout->size, type.size);
    return members;
  }

  void add_unseen(Members& members, std::size_t begin, std::size_t end) const {
    if (begin < end)
      members.push_back({"", &pool_.add({Layout::Kind::opaque, "", end - begin}), begin});
  }

  /// Each member comes with what follows its first element. If that is not the next member, it is
  /// an array. Its end is known only to within the padding that may follow it.
  std::optional<Members> locate_each(const HostType& type) {
    std::vector<Members> pairs;
    std::uint64_t from = 0;
    for (std::size_t i = 0; i < type.members.count; ++i) {
      auto pair = locate(type, type.members.initializers[i], from);
      if (!pair) return std::nullopt;
      if (pair->front().layout == nullptr) continue;
      from = 8 * pair->front().offset + pair->front().first_bit + 1;
      pairs.push_back(std::move(*pair));
    }
    Members members;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const auto& first = members.emplace_back(pairs[i].front());
      const auto& second = pairs[i].back();
      const bool is_last = i + 1 == pairs.size();
      const auto end = is_last ? type.size : pairs[i + 1].front().offset;
      if (second.layout != first.layout || second.offset == first.offset || second.offset >= end ||
          (is_last && !type.members.are_all))
        continue;
      const auto size = first.layout->size;
      const auto gap = end - first.offset;
      const auto certain = (gap - std::min(gap, type.alignment - 1) + size - 1) / size;
      const auto& elements = pool_.array_of(*first.layout, std::max<std::size_t>(certain, 2));
      members.back().layout = &elements;
      add_unseen(members, first.offset + elements.size, end);
    }
    return members;
  }

  /// The members that `initialize` sets, none before the bit `from`. An empty class has no layout.
  std::optional<Members> locate(const HostType& type, Initialize initialize, std::uint64_t from) {
    const Storage plain(type);
    MarkedValues zeros;
    initialize(plain.data(), zeros);
    Members members;
    for (const auto* member : zeros.types) {
      const auto& layout = of(*member);
      const Storage mark(*member);
      const auto marked_bit = put_mark(layout, mark);
      if (!marked_bit) {
        members.emplace_back();
        continue;
      }
      const Storage marked(type);
      MarkedValues values(members.size(), &mark);
      initialize(marked.data(), values);
      const auto differs = [&](std::uint64_t bit) {
        return bit < 8 * type.size && marked.bit(bit) != plain.bit(bit);
      };
      while (from < 8 * type.size && !differs(from)) ++from;
      if (from == 8 * type.size || from < *marked_bit) return std::nullopt;
      const auto begin = from - *marked_bit;
      while (differs(from)) ++from;
      const bool is_bit_field = layout.kind == Layout::Kind::boolean
                                    ? begin % 8 != 0
                                    : is_integer_type(layout) && from - begin < 8 * layout.size;
      members.push_back({"", &layout, begin / 8, static_cast<unsigned>(begin % 8),
                         is_bit_field ? static_cast<unsigned>(from - begin) : 0});
      if (!is_bit_field && begin / 8 + layout.size > type.size) return std::nullopt;
    }
    return members;
  }

  static bool is_integer_type(const Layout& layout) {
    return layout.kind > Layout::Kind::boolean && layout.kind < Layout::Kind::floating;
  }

  /// Sets all the bits of an integer, to find a bit-field's width, and otherwise the first that is
  /// no padding. Returns the lowest.
  static std::optional<std::uint64_t> put_mark(const Layout& layout, const Storage& mark) {
    if (is_integer_type(layout)) std::fill_n(mark.data(), layout.size, 0xFF);
    for (std::uint64_t bit = 0; bit < 8 * layout.size;) {
      const auto leaf = leaf_at(layout, bit);
      if (leaf.layout == nullptr) {
        bit = leaf.end;
        continue;
      }
      mark.data()[bit / 8] |= 1U << bit % 8;
      return bit;
    }
    return std::nullopt;
  }

  LayoutPool pool_;
  std::map<const HostType*, const Layout*> known_;
  std::vector<std::pair<Layout*, const HostType*>> pointers_;  // Whose targets are yet to be made.
};

Key digest_of_layout(const Layout& layout) {
  LayoutTable table;
  table.place_of(layout);
  std::string text;
  for (const auto& record : table.records()) {
    text += fmt::format("{} {} {} {} {} {} {}:", record.name, static_cast<int>(record.kind),
                        record.size, record.alignment, record.format, record.element.value_or(0),
                        record.read_only);
    for (const auto& member : record.members)
      text += fmt::format(" {} {} {} {} {}", member.name, member.layout, member.offset,
                          member.first_bit, member.bits);
  }
  return parse_unsigned(digest_of(text).substr(0, 15), 16).value_or(0) << 3 | key_digest_bit;
}

/// By digest and not by address, which another type may have once a plug-in has been unloaded.
class KnownHostTypes {
 public:
  struct Verdict {
    const Layout* wanted;
    std::weak_ptr<const Layout> owner;
    bool agrees;
  };
  struct Entry {
    SharedLayout layout;
    std::vector<Verdict> verdicts{};
  };

  /// Returns with the lock held. It is not while the host's constructors run.
  static Entry& find(const HostType& type, std::unique_lock<ProcessMutex>& lock) {
    auto& known = all();
    const std::atomic_ref digest(*type.digest);
    lock = std::unique_lock(known.mutex_);
    if (const auto entry = known.entries_.find(digest); entry != known.entries_.end())
      return entry->second;
    lock.unlock();
    auto layout = HostLayouts().make(type);
    const auto key = digest_of_layout(*layout);
    lock.lock();
    digest = key;
    return known.entries_.try_emplace(key, Entry{std::move(layout)}).first->second;
  }

  static Key add(const SharedLayout& layout) {
    const auto key = digest_of_layout(*layout);
    const std::lock_guard lock(all().mutex_);
    all().entries_.try_emplace(key, Entry{layout});
    return key;
  }

 private:
  static KnownHostTypes& all() {
    static auto& known = process_static<KnownHostTypes>();
    return known;
  }

  ProcessMutex mutex_;
  std::map<Key, Entry> entries_;
};

}  // namespace

SharedLayout layout_of(const HostType& type) {
  std::unique_lock<ProcessMutex> lock;
  return KnownHostTypes::find(type, lock).layout;
}

std::uint64_t add_host_layout(const SharedLayout& layout) {
  return KnownHostTypes::add(layout);
}

bool layouts_agree(const HostType& given, const Layout& wanted, const SharedLayout& owner) {
  std::unique_lock<ProcessMutex> lock;
  auto& [layout, verdicts] = KnownHostTypes::find(given, lock);
  for (const auto& verdict : verdicts) {
    if (verdict.wanted == &wanted && !verdict.owner.expired()) return verdict.agrees;
  }
  std::erase_if(verdicts, [](const auto& verdict) { return verdict.owner.expired(); });
  verdicts.push_back({&wanted, owner, !first_difference(*layout, wanted)});
  return verdicts.back().agrees;
}

}  // namespace cukiln::detail
