// Enough of <iosfwd> for Thrust's types to declare their stream operators.
#pragma once

extern "C++" {
namespace std {
template <class, class>
class basic_istream;
template <class, class>
class basic_ostream;
struct ios_base {
  enum { failbit };
};
}  // namespace std
}
