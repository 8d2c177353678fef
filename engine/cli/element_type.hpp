#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/scalar.hpp"

namespace cukiln::cli {

/// The numbers that an element of a buffer, or a struct, is made of.
struct ElementType {
  struct Field {
    const ScalarType* scalar;
    std::size_t offset;
    bool has_either_sign = false;
    std::string name{};  ///< "cells[3].mass"; empty if the element is one number.
  };

  std::string name{};
  std::size_t size = 0;
  std::vector<Field> fields{};

  /// Nothing if it has a part that is no number: a union, a bit-field, or what cannot be seen into.
  static std::optional<ElementType> of(const Layout& layout);
  static ElementType of(const ScalarType& scalar);

  /// Null unless all its numbers have one type.
  const ScalarType* common_scalar() const;

  // For number `index` of an array of these.
  const ScalarType& scalar_at(std::size_t index) const {
    return *fields[index % fields.size()].scalar;
  }
  std::size_t offset_of(std::size_t index) const {
    return index / fields.size() * size + fields[index % fields.size()].offset;
  }
  /// Of the whole elements that hold so many numbers.
  std::size_t bytes_for(std::size_t count) const {
    return (count + fields.size() - 1) / fields.size() * size;
  }
};

}  // namespace cukiln::cli
