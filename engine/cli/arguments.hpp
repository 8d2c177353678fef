#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "cli/npy.hpp"
#include "cli/scalar.hpp"
#include "cukiln/signature.hpp"

namespace cukiln::cli {

/// One ARG of `cukiln run`.
struct ArgumentSpec {
  enum class Form { number, zeros, iota, values, file };

  std::string text{};
  Form form = Form::number;
  const ScalarType* scalar = nullptr;  ///< From a prefix or a file; else from the signature.
  std::size_t count = 0;               ///< For zeros and iota.
  std::vector<Number> numbers{};
  Array file{};

  bool is_buffer() const { return form != Form::number; }
};

ArgumentSpec parse_argument(const std::string& text);

/// The type of an argument's elements, and how many numbers it has.
struct ArgumentLayout {
  std::optional<ElementType> element{};  ///< Nothing for a number that the engine converts.
  std::size_t size = 0;
  bool is_null = false;
};

/// Throws unless the argument suits parameter `position`.
ArgumentLayout layout_for(const ArgumentSpec& spec, const Signature& signature,
                          std::size_t position);

/// The content of any argument but `zeros`.
std::vector<std::byte> bytes_of(const ArgumentSpec& spec, const ArgumentLayout& layout);

}  // namespace cukiln::cli
