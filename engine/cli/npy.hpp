#pragma once

#include <cstddef>
#include <istream>
#include <string>
#include <vector>

#include "cli/scalar.hpp"

namespace cukiln::cli {

/// Numbers on the host, in row-major order.
struct Array {
  const ScalarType* scalar = nullptr;
  std::vector<std::size_t> shape{};
  std::vector<std::byte> bytes{};

  std::size_t size() const { return bytes.size() / scalar->type.size; }
  const std::byte* at(std::size_t index) const { return &bytes[index * scalar->type.size]; }
};

/// NumPy's format, versions 1 to 3. `path` is for messages.
Array read_npy(std::istream& file, const std::string& path);
std::string to_npy(const Array& array);

}  // namespace cukiln::cli
