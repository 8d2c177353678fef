#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

#include "types/layout_pool.hpp"

/// Values as bytes. A number is its little-endian bytes. A string or a collection is a count of 8
/// bytes and its elements, and so is an optional value or a pointer. A struct is its fields in
/// order, as `fields_of` gives them. A layout is its place in a table, counted from 1.
/// Bundles of version 1 are read with this, so the form of the other values must stay.
namespace cukiln::detail {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

struct MalformedArchive {};

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept Collection = requires(T items) {
  items.insert(items.end(), *items.begin());
};

/// Specialized for a type whose fields cannot be set one by one: `take` gives a stand-in for it,
/// and `make` is the way back.
template <class T>
struct StandIn;
template <class T>
concept HasStandIn = requires {
  sizeof(StandIn<T>);
};

template <class T>
requires requires(T value) {
  value.fields();
}
auto fields_of(T& value) {
  return value.fields();
}
template <class First, class Second>
auto fields_of(std::pair<First, Second>& pair) {
  return std::tie(pair.first, pair.second);
}
template <class T, std::size_t size>
auto fields_of(std::array<T, size>& array) {
  return std::apply([](auto&... element) { return std::tie(element...); }, array);
}
template <class... T>
auto& fields_of(std::tuple<T...>& tuple) {
  return tuple;
}

class ArchiveWriter {
 public:
  std::string bytes;
  LayoutTable layouts;

  void put(const SharedLayout& layout) { put(layout ? layouts.place_of(*layout) + 1 : 0); }

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else if constexpr (std::is_same_v<T, std::string>) {
      put(value.size());
      bytes += value;
    } else if constexpr (Collection<T>) {
      put(value.size());
      for (const auto& item : value) put(item);
    } else if constexpr (HasStandIn<T>) {
      put(StandIn<T>::take(value));
    } else if constexpr (requires { *value; }) {
      put(std::size_t{value ? 1U : 0U});
      if (value) put(*value);
    } else {
      std::apply([this](const auto&... field) { (this->put(field), ...); },
                 fields_of(const_cast<T&>(value)));
    }
  }
};

/// Throws MalformedArchive. What it allocates is in proportion to the bytes that it has read.
class ArchiveReader {
 public:
  explicit ArchiveReader(std::string_view bytes) : rest_(bytes) {}

  std::vector<SharedLayout> layouts;

  bool is_done() const { return rest_.empty(); }

  template <class T>
  T get() {
    if constexpr (HasStandIn<T>) {
      return StandIn<T>::make(get<decltype(StandIn<T>::take(std::declval<T>()))>());
    } else if constexpr (requires { typename T::first_type; }) {
      return {get<std::remove_const_t<typename T::first_type>>(), get<typename T::second_type>()};
    } else {
      T value{};
      fill(value);
      return value;
    }
  }

 private:
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) throw MalformedArchive{};
    const auto part = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return part;
  }

  template <class T>
  void fill(std::optional<T>& value) {
    if (get<std::size_t>() != 0) value = get<T>();
  }
  template <class T>
  void fill(std::shared_ptr<const T>& value) {
    if (get<std::size_t>() != 0) value = std::make_shared<const T>(get<T>());
  }
  void fill(SharedLayout& layout) {
    const auto place = get<std::size_t>();
    if (place > layouts.size()) throw MalformedArchive{};
    if (place > 0) layout = layouts[place - 1];
  }
  void fill(bool& value) { value = take(1)[0] != 0; }
  void fill(std::string& value) { value = take(get<std::size_t>()); }

  template <class T>
  void fill(T& value) {
    if constexpr (Plain<T>) {
      std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    } else if constexpr (Collection<T>) {
      for (auto count = get<std::size_t>(); count > 0; --count)
        value.insert(value.end(), get<typename T::value_type>());
    } else if constexpr (HasStandIn<T>) {
      value = get<T>();
    } else {
      std::apply([this](auto&... field) { (this->fill(field), ...); }, fields_of(value));
    }
  }

  std::string_view rest_;
};

}  // namespace cukiln::detail
