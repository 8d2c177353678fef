#pragma once

#include <span>
#include <vector>

#include "cukiln/kernels/random_walks.hpp"
#include "walk_tables.cuh"

namespace cukiln::detail {

/// Ax = b as x = Hx + f, where H = I - A / diagonal and f = b / diagonal.
struct WalkTables {
  std::vector<unsigned> first_slots;  ///< One more than there are rows.
  std::vector<WalkSlot> slots;
  std::vector<double> diagonal;
};

/// Throws `invalid-argument` for a matrix that is malformed, or on which a walk might never end.
WalkTables make_walk_tables(const CsrMatrix& matrix);
std::vector<WalkRow> make_walk_rows(const WalkTables& tables, std::span<const double> b);

}  // namespace cukiln::detail
