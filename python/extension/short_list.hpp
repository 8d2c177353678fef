#pragma once

#include <memory>
#include <span>

namespace cukiln::python {

inline constexpr std::size_t short_list_size = 24;

/// A list on the stack that touches only the room which it uses. The caller keeps to its size.
template <class T>
class ShortList {
 public:
  ShortList() {}  // A default one would make every element.
  ShortList(const ShortList&) = delete;
  ShortList& operator=(const ShortList&) = delete;
  ~ShortList() { std::destroy_n(items_, count_); }

  template <class... Parts>
  T& add(Parts&&... parts) {
    auto* item = new (items_ + count_) T(std::forward<Parts>(parts)...);
    ++count_;
    return *item;
  }
  std::span<const T> all() const { return {items_, count_}; }

 private:
  std::size_t count_ = 0;
  union {
    T items_[short_list_size];
  };
};

}  // namespace cukiln::python
