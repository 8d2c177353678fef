#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "cukiln/engine.hpp"
#include "diagnostics/refusal.hpp"

/// What the shipped kernels' host code shares. It uses the public API alone.
namespace cukiln::detail {

/// A file of kernel_sources/, with the headers beside it.
Job shipped_job(std::string_view file, std::vector<std::string> kernels);
Module shipped_module(const Engine& engine, std::string_view file,
                      std::vector<std::string> kernels);

/// The type to add numbers as. An integer is unsigned, so that it may wrap around.
Constant summed_type(Type element);

template <class A, class B>
bool overlap(const View<A>& a, const View<B>& b) {
  const auto start = [](const auto& view) { return MemoryAccess::address_of(view); };
  return start(a) < start(b) + b.size() * sizeof(B) && start(b) < start(a) + a.size() * sizeof(A);
}

inline std::size_t parts_of(std::size_t count, std::size_t size) {
  return count / size + (count % size != 0 ? 1 : 0);
}

}  // namespace cukiln::detail
