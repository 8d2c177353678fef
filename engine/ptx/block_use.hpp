#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "ptx/module.hpp"

namespace cukiln::detail {

/// What some code does that bears on the size of its blocks.
class BlockUse {
 public:
  /// A fact that ends in x is followed by those for y and z.
  enum Fact : unsigned {
    analyzed,  ///< Otherwise it is machine code, and nothing else is known.
    static_shared,
    dynamic_shared,
    barrier,
    counted_barrier,  ///< One for a constant number of threads.
    warp_operation,
    index_check,      ///< It compares its thread's index with something.
    constant_stride,  ///< It advances its thread's index by a constant, in a loop.
    thread_x,
    block_x = thread_x + 3,
    block_size_x = block_x + 3,
    scaled_block_x = block_size_x + 3,  ///< It adds the thread's index to a multiple of a block's.
    fact_count = scaled_block_x + 3,
  };

  bool has(unsigned fact, std::size_t dimension = 0) const {
    return (facts_ >> (fact + dimension) & 1) != 0;
  }
  void add(unsigned fact, std::size_t dimension = 0) { facts_ |= 1U << (fact + dimension); }
  void add(BlockUse other) { facts_ |= other.facts_; }

  bool operator==(const BlockUse&) const = default;
  auto fields() { return std::tie(facts_); }

 private:
  std::uint32_t facts_ = 0;
};

/// A way for a thread's index through a function. An end is a parameter or the result of some
/// function. It is empty for the index itself, at the start, and for a check, at the end.
struct IndexPath {
  std::string from;
  std::string to;
};

/// Whether the paths of a kernel and of all that it calls join up from an index to a check.
bool leads_to_check(const std::vector<IndexPath>& paths);

/// Without what the function calls, and without the module's variables.
struct OwnBlockUse {
  BlockUse facts{};
  std::vector<IndexPath> index_paths{};
};

namespace ptx {

OwnBlockUse block_use_of(const Function& function);

}  // namespace ptx
}  // namespace cukiln::detail
