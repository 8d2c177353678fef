#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <vector>

#include "cli/element_type.hpp"

namespace cukiln::cli {

/// Numbers on the host, in row-major order.
struct Array {
  ElementType element{};
  std::vector<std::size_t> shape{};  ///< It counts numbers, or complex ones.
  std::vector<std::byte> bytes{};
  bool is_complex = false;

  /// How many numbers it holds. A complex one is two.
  std::size_t size() const { return bytes.size() / element.size * element.fields.size(); }
  Number at(std::size_t index) const {
    return element.scalar_at(index).load(&bytes[element.offset_of(index)]);
  }
  std::string text_at(std::size_t index) const {
    return element.scalar_at(index).to_text(&bytes[element.offset_of(index)]);
  }
};

/// NumPy's format, versions 1 to 3. `path` is for messages.
Array read_npy(std::istream& file, const std::string& path);
/// Structs with numbers of several types become their bytes. Nothing for a type that NumPy lacks.
std::optional<std::string> to_npy(const Array& array);

}  // namespace cukiln::cli
