#include "kernels/walk_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "diagnostics/refusal.hpp"

namespace cukiln::detail {
namespace {

/// A step takes 32 random bits, so a smaller probability counts as rounding.
constexpr double least_probability = 0x1p-31;

struct Outcome {
  unsigned place;
  double weight;
};

[[noreturn]] void refuse_row(std::size_t row, std::string_view problem, std::string fix) {
  refuse_call(fmt::format("row {} of the matrix {}", row, problem), std::move(fix));
}

void check_row_starts(const CsrMatrix& matrix) {
  const auto& [starts, columns, values] = matrix;
  if (starts.empty() || starts.size() > walk_end || columns.size() != values.size()) {
    refuse_call(fmt::format("the matrix has {} row starts, {} columns and {} values", starts.size(),
                            columns.size(), values.size()),
                "pass one start more than there are rows, and a column for each value");
  }
  constexpr auto fix = "row_starts must rise from 0 to the number of entries";
  if (starts[0] != 0) refuse_row(0, fmt::format("starts at entry {}", starts[0]), fix);
  for (std::size_t row = 0; row + 1 < starts.size(); ++row) {
    const auto end = static_cast<std::size_t>(starts[row + 1]);
    const bool is_last = row + 2 == starts.size();
    if (starts[row + 1] >= starts[row] && (is_last ? end == values.size() : end <= values.size()))
      continue;
    refuse_row(
        row,
        fmt::format("runs from entry {} to {}, of {}", starts[row], starts[row + 1], values.size()),
        fix);
  }
  if (starts.size() == 1 && !values.empty()) refuse_call("the matrix has entries and no row", fix);
}

/// The row's entries, one for each column.
void read_row(const CsrMatrix& matrix, std::size_t row, std::vector<Outcome>& entries) {
  const auto size = matrix.row_starts.size() - 1;
  entries.clear();
  for (int at = matrix.row_starts[row]; at < matrix.row_starts[row + 1]; ++at) {
    const int column = matrix.columns[at];
    if (static_cast<std::size_t>(column) >= size) {
      refuse_row(row, fmt::format("has an entry in column {}, of {}", column, size),
                 "count the columns from 0; the matrix must be square");
    }
    entries.push_back({static_cast<unsigned>(column), matrix.values[at]});
  }
  const auto by_column = [](const Outcome& a, const Outcome& b) { return a.place < b.place; };
  if (!std::is_sorted(entries.begin(), entries.end(), by_column))
    std::stable_sort(entries.begin(), entries.end(), by_column);
  std::size_t kept = 0;
  for (const auto entry : entries) {
    if (kept > 0 && entries[kept - 1].place == entry.place) {
      entries[kept - 1].weight += entry.weight;
    } else {
      entries[kept++] = entry;
    }
    if (const double value = entries[kept - 1].weight; !std::isfinite(value))
      refuse_row(row, fmt::format("has {} in column {}", value, entry.place), "use finite values");
  }
  entries.resize(kept);
}

/// Turns entries into the outcomes of a step, with their probabilities. Returns the diagonal.
double make_outcomes(std::size_t row, std::vector<Outcome>& entries) {
  constexpr auto fix =
      "reorder or precondition the system so that each diagonal entry is at least as large as the "
      "rest of its row";
  const auto own = std::find_if(entries.begin(), entries.end(),
                                [row](const Outcome& entry) { return entry.place == row; });
  if (own == entries.end() || own->weight == 0) refuse_row(row, "has 0 on the diagonal", fix);
  const double diagonal = own->weight;
  entries.erase(own);
  double onward = 0;
  for (auto& [place, weight] : entries) {
    if ((weight > 0) == (diagonal > 0)) place |= walk_negated;
    weight = std::abs(weight / diagonal);
    onward += weight;
  }
  if (onward > 1 + least_probability) {
    refuse_row(row,
               fmt::format("is not diagonally dominant, so the walks may not converge: the sizes "
                           "of its other entries add up to {:.10g} times that of the diagonal",
                           onward),
               fix);
  }
  entries.push_back({walk_end, 1 - onward});
  std::erase_if(entries, [](const Outcome& outcome) { return outcome.weight < least_probability; });
  return diagonal;
}

/// Vose's way to fill an alias table: an outcome that falls short of a slot shares it with one that
/// has too much.
void add_slots(std::vector<Outcome>& outcomes, std::vector<WalkSlot>& slots) {
  double total = 0;
  for (const auto& outcome : outcomes) total += outcome.weight;
  for (auto& outcome : outcomes) outcome.weight *= static_cast<double>(outcomes.size()) / total;
  auto large = std::partition(outcomes.begin(), outcomes.end(),
                              [](const Outcome& outcome) { return outcome.weight < 1; });
  for (auto small = outcomes.begin(); small != outcomes.end(); ++small) {
    if (small >= large || large == outcomes.end()) {  // What is left fills its slot.
      slots.push_back({0, small->place, small->place});
      continue;
    }
    const double threshold = std::clamp(std::round(small->weight * 0x1p32), 0.0, 0x1p32 - 1);
    slots.push_back({static_cast<unsigned>(threshold), small->place, large->place});
    large->weight -= 1 - small->weight;
    if (large->weight < 1) ++large;
  }
}

/// Searches backwards from the end of the walks.
void require_ending_walks(const WalkTables& tables) {
  const auto size = static_cast<unsigned>(tables.diagonal.size());
  const auto for_each_step = [&](const auto& visit) {
    for (unsigned row = 0; row < size; ++row) {
      for (auto at = tables.first_slots[row]; at < tables.first_slots[row + 1]; ++at) {
        for (const auto place : {tables.slots[at].below, tables.slots[at].above})
          visit(row, std::min(place & ~walk_negated, size));
      }
    }
  };
  std::vector<std::size_t> starts(size + std::size_t{2});
  for_each_step([&](unsigned, unsigned to) { ++starts[to]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<unsigned> origins(starts.back());
  for_each_step([&](unsigned from, unsigned to) { origins[--starts[to]] = from; });

  std::vector<bool> ends(size);
  for (std::vector pending{size}; !pending.empty();) {
    const auto to = pending.back();
    pending.pop_back();
    for (auto at = starts[to]; at < starts[to + 1]; ++at) {
      if (!ends[origins[at]]) pending.push_back(origins[at]);
      ends[origins[at]] = true;
    }
  }
  if (const auto row = std::find(ends.begin(), ends.end(), false); row != ends.end()) {
    refuse_row(
        row - ends.begin(),
        "leads to no row whose diagonal outweighs its other entries, so walks from it would "
        "never end",
        "the system may be singular: fix one of those unknowns, as a boundary condition does");
  }
}

}  // namespace

WalkTables make_walk_tables(const CsrMatrix& matrix) {
  check_row_starts(matrix);
  const auto size = matrix.row_starts.size() - 1;
  WalkTables tables{{0}, {}, {}};
  tables.slots.reserve(matrix.values.size());
  std::vector<Outcome> outcomes;
  for (std::size_t row = 0; row < size; ++row) {
    read_row(matrix, row, outcomes);
    tables.diagonal.push_back(make_outcomes(row, outcomes));
    add_slots(outcomes, tables.slots);
    tables.first_slots.push_back(static_cast<unsigned>(tables.slots.size()));
  }
  require_ending_walks(tables);
  return tables;
}

std::vector<WalkRow> make_walk_rows(const WalkTables& tables, std::span<const double> b) {
  const auto& first = tables.first_slots;
  if (b.size() != tables.diagonal.size()) {
    refuse_call(
        fmt::format("b has {} values, and the matrix {} rows", b.size(), tables.diagonal.size()),
        "pass a value for each row");
  }
  std::vector<WalkRow> rows(b.size());
  for (std::size_t row = 0; row < b.size(); ++row) {
    rows[row] = {first[row], first[row + 1] - first[row], b[row] / tables.diagonal[row]};
    if (std::abs(rows[row].term) < 1e100) continue;  // The variance takes its square.
    refuse_call(
        fmt::format("row {} of b is {}, and its diagonal {}", row, b[row], tables.diagonal[row]),
        "use finite values, whose quotient is below 1e100");
  }
  return rows;
}

}  // namespace cukiln::detail
