#pragma once

#include <fmt/core.h>

#include "support/support.hpp"

/// Sources that store one number, which tells what a compile saw.
namespace test {

inline cukiln::Source storing(const std::string& value, const std::string& head = "",
                              const std::string& name = "k.cu") {
  return {name, fmt::format("{}\n__device__ int number = {};\n", head, value)};
}

inline int stored_number(const cukiln::Image& image) {
  const auto& ptx = image.ptx().at(0);
  return std::stoi(ptx.substr(ptx.find("number = ") + 9));
}

/// A compiler with an empty cache of its own.
inline cukiln::Compiler compiler_in(const Scratch& scratch, cukiln::CacheOptions cache = {}) {
  cache.directory = scratch.path("cache");
  return cukiln::Compiler({.cache = cache});
}

/// Its compile never ends. `MORE` is used on line 42.
inline std::string macro_bomb() {
  std::string text = "#define M0 1 +\n";
  for (int i = 1; i < 40; ++i) text += fmt::format("#define M{0} M{1} M{1}\n", i, i - 1);
  return text + "#define MORE M39\n__device__ int number = MORE 1;\n";
}

}  // namespace test
