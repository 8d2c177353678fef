#pragma once

#include <cstddef>
#include <new>
#include <type_traits>
#include <utility>

struct __half2;
struct __nv_bfloat162;

/// Finds the members of a host's aggregate by initializing one: each initializer converts to its
/// member's type, and the library looks where the value went. Structured bindings would be simpler,
/// but fail the build for a base class, an anonymous union or a packed member.
namespace cukiln::detail {

struct HostType;
template <class T>
static const HostType& host_type_of();

/// Gives the bytes of each member's value in turn.
struct MemberValues {
  virtual const void* next(const HostType& type) = 0;

 protected:
  ~MemberValues() = default;
};

/// The two pairs have copy constructors that only copy their bits.
template <class T>
concept CopiesAsBytes = std::is_trivially_copy_constructible_v<T> || std::is_same_v<T, __half2> ||
    std::is_same_v<T, __nv_bfloat162>;

struct AnyMember {
  MemberValues* values;

  /// Not const, or a member's constructor that takes anything would be preferred.
  template <CopiesAsBytes T>
  __attribute__((no_sanitize("enum"))) operator T() {
    return *static_cast<const T*>(values->next(host_type_of<std::remove_cv_t<T>>()));
  }
};

using Initialize = void (*)(void* storage, MemberValues& values);

struct HostMembers {
  const Initialize* initializers = nullptr;
  std::size_t count = 0;
  bool are_all = false;
  /// As a rule, one function sets all members and all elements of arrays. If those are too many,
  /// each member has a function that sets its first element and whatever follows that.
  bool one_by_one = false;
};

inline constexpr std::size_t most_initializers = 256;
inline constexpr std::size_t most_members_skipped = 64;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#pragma GCC diagnostic ignored "-Wmissing-braces"
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

/// Leaves the first members to their defaults. No pack expands to empty braces, so macros must.
template <std::size_t skipped>
struct Skipping;

// clang-format off
#define CUKILN_SKIP_1(n, ...)                                                            \
  template <>                                                                            \
  struct Skipping<(n)> {                                                                 \
    template <class T, std::size_t... i>                                                 \
    static auto initialize(void* storage, [[maybe_unused]] MemberValues& values)         \
        -> decltype(void(T{__VA_ARGS__ AnyMember{(void(i), nullptr)}...})) {             \
      ::new (storage) T{__VA_ARGS__ AnyMember{(void(i), &values)}...};                   \
    }                                                                                    \
  };
#define CUKILN_SKIP_4(n, ...)                                                            \
  CUKILN_SKIP_1(n, __VA_ARGS__) CUKILN_SKIP_1((n) + 1, __VA_ARGS__ {},)                  \
  CUKILN_SKIP_1((n) + 2, __VA_ARGS__ {}, {},) CUKILN_SKIP_1((n) + 3, __VA_ARGS__ {}, {}, {},)
#define CUKILN_FOUR {}, {}, {}, {},
#define CUKILN_SKIP_8(n, ...)                                                            \
  CUKILN_SKIP_4(n, __VA_ARGS__) CUKILN_SKIP_4((n) + 4, __VA_ARGS__ CUKILN_FOUR)
#define CUKILN_SKIP_16(n, ...)                                                           \
  CUKILN_SKIP_8(n, __VA_ARGS__) CUKILN_SKIP_8((n) + 8, __VA_ARGS__ CUKILN_FOUR CUKILN_FOUR)
#define CUKILN_SIXTEEN CUKILN_FOUR CUKILN_FOUR CUKILN_FOUR CUKILN_FOUR
CUKILN_SKIP_16(0, )
CUKILN_SKIP_16(16, CUKILN_SIXTEEN)
CUKILN_SKIP_16(32, CUKILN_SIXTEEN CUKILN_SIXTEEN)
CUKILN_SKIP_16(48, CUKILN_SIXTEEN CUKILN_SIXTEEN CUKILN_SIXTEEN)
#undef CUKILN_SKIP_1
#undef CUKILN_SKIP_4
#undef CUKILN_SKIP_8
#undef CUKILN_SKIP_16
#undef CUKILN_FOUR
#undef CUKILN_SIXTEEN
// clang-format on

template <class T, std::size_t... i>
constexpr bool has_more_members(std::index_sequence<i...>) {
  return requires {
    T{AnyMember{(void(i), nullptr)}..., {}};
  };
}

template <class T, std::size_t skipped, std::size_t... i>
constexpr Initialize initializer(std::index_sequence<i...>) {
  return &Skipping<skipped>::template initialize<T, i...>;
}

template <class T, std::size_t skipped, std::size_t... i>
constexpr bool takes_initializers(std::index_sequence<i...>) {
  return requires(MemberValues & values) {
    Skipping<skipped>::template initialize<T, i...>(nullptr, values);
  };
}

#pragma GCC diagnostic pop

template <class T, std::size_t count, std::size_t skipped = 0>
concept Takes = takes_initializers<T, skipped>(std::make_index_sequence<count>());

/// `count` is known to be taken. The search ends once it is past the limit.
template <class T, std::size_t count, std::size_t step = 2>
constexpr std::size_t count_initializers() {
  if constexpr (step == 0 || count > most_initializers) {
    return count;
  } else if constexpr (Takes<T, count + step>) {
    return count_initializers<T, count + step, step * 2>();
  } else {
    return count_initializers<T, count, step / 2>();
  }
}

template <class T, std::size_t... skipped>
static constexpr Initialize initializer_of_each[]{
    initializer<T, skipped>(std::make_index_sequence<(Takes<T, 2, skipped> ? 2 : 1)>())...};
template <class T, std::size_t count>
static constexpr Initialize initializer_of_all[]{
    initializer<T, 0>(std::make_index_sequence<count>())};

template <class T, std::size_t... seen>
constexpr HostMembers members_one_by_one() {
  constexpr auto next = sizeof...(seen);
  if constexpr (next == most_members_skipped) {
    return {initializer_of_each<T, seen...>, next, false, true};
  } else if constexpr (Takes<T, 1, next>) {
    return members_one_by_one<T, seen..., next>();
  } else if constexpr (next == 0) {
    return {};
  } else {
    return {initializer_of_each<T, seen...>, next, true, true};
  }
}

template <class T, std::size_t count>
constexpr HostMembers members_taking() {
  if constexpr (count > most_initializers) {
    return members_one_by_one<T>();
  } else {
    return {initializer_of_all<T, count>, 1,
            !has_more_members<T>(std::make_index_sequence<count>())};
  }
}

/// A member without a default must be given a value, so the search begins past the last of those.
template <class T, std::size_t fewest = 1>
constexpr HostMembers members_of() {
  if constexpr (fewest > sizeof(T) || fewest > most_members_skipped) {
    return {};
  } else if constexpr (!Takes<T, fewest>) {
    return members_of<T, fewest + 1>();
  } else {
    return members_taking<T, count_initializers<T, fewest>()>();
  }
}

template <class First, class Second>
struct PlainPair {
  First first;
  Second second;
};

/// `std::pair` and its like have constructors, but hide nothing.
template <class T>
concept PairLike = CopiesAsBytes<decltype(T::first)> && CopiesAsBytes<decltype(T::second)> &&
    requires(typename T::first_type first, typename T::second_type second) {
  T{first, second};
  requires !std::is_reference_v<decltype(T::first)> && !std::is_reference_v<decltype(T::second)>;
  requires sizeof(T) == sizeof(PlainPair<decltype(first), decltype(second)>);
};

template <class T>
static constexpr Initialize initializer_of_pair = [](void* storage, MemberValues& values) {
  AnyMember any{&values};
  ::new (storage) T{any.operator typename T::first_type(), any.operator typename T::second_type()};
};

}  // namespace cukiln::detail
