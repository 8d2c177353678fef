#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "types/layout_pool.hpp"

namespace cukiln::detail {

using Bytes = std::vector<std::byte>;

/// The elements of some memory, by the offset from which they lie. The first kind reaches back to
/// the start.
using ElementsByOffset = std::map<std::size_t, SharedLayout>;

struct Mismatch {
  std::string text;  ///< "number 7 is 1.5, not 2 (3 of 100 numbers differ)".
  bool has_number_for_nan = false;
};

/// What some memory must hold after a launch. Floats may differ by a tolerance, and padding at
/// will.
class Expectation {
 public:
  Expectation(Bytes bytes, const ElementsByOffset& elements, std::optional<double> tolerance);

  const Bytes& bytes() const { return bytes_; }
  /// Nothing if `actual`, which has the same size, meets it.
  std::optional<Mismatch> difference(const Bytes& actual) const;
  /// Whether it has floats that differ from `initial`, and all of those are NaN.
  bool writes_only_nan(const Bytes& initial) const;

 private:
  /// One member, in each element of a part.
  struct Column {
    SharedLayout element;
    const Layout* number;  ///< Null for bytes.
    std::size_t offset;    ///< In its element.
    std::size_t lanes;
    std::size_t size;
    std::uint64_t mask;
    std::size_t begin;
    std::size_t end;
    std::size_t stride;
    double tolerance = 0;
    double typical_size = 0;

    template <class Visit>
    void for_each(const Visit& visit, std::size_t step = 1) const;
  };

  void add_part(const SharedLayout& element, std::size_t begin, std::size_t end);
  void scale_tolerances(std::optional<double> tolerance);
  bool agrees(const Column& column, std::uint64_t wanted, std::uint64_t got) const;
  std::string describe(const Column& column, std::size_t at, const Bytes& actual) const;

  Bytes bytes_;
  std::vector<Column> columns_;
};

}  // namespace cukiln::detail
