#include "tune/compare.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "types/leaves.hpp"
#include "types/narrow_float.hpp"

namespace cukiln::detail {
namespace {

std::uint64_t bits_at(const Bytes& bytes, std::size_t at, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[at], size);
  return bits;
}

bool is_real(const Layout* number) {
  return number != nullptr && number->kind == Layout::Kind::floating &&
         (number->size == 4 || number->size == 8 || NarrowFloat::named(number->format));
}

double real_value(const Layout& number, std::uint64_t bits) {
  if (number.size == 8) return std::bit_cast<double>(bits);
  if (number.size == 4) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return NarrowFloat::named(number.format).value().decode(bits);
}

/// FP8 gets one step of its last bit.
double default_tolerance(const Layout& number) {
  if (number.size > 2) return number.size == 8 ? 1e-9 : 1e-4;
  if (number.size == 2) return number.format == "f16" ? 1e-2 : 5e-2;
  return number.format == "e4m3" ? 0.125 : 0.25;
}

}  // namespace

template <class Visit>
void Expectation::Column::for_each(const Visit& visit, std::size_t step) const {
  const auto count = (end - begin) / stride * lanes;
  for (std::size_t i = 0; i < count; i += step)
    visit(begin + offset + (lanes == 1 ? i * stride : i / lanes * stride + i % lanes * size));
}

Expectation::Expectation(Bytes bytes, const ElementsByOffset& elements,
                         std::optional<double> tolerance)
    : bytes_(std::move(bytes)) {
  std::size_t covered = 0;
  for (auto part = elements.begin(); part != elements.end();) {
    const auto& [offset, whole] = *part;
    const SharedLayout element(whole, &without_extents(*whole));
    const auto stride = std::max<std::size_t>(element->size, 1);
    const auto continues = [&, start = offset](const auto& other) {
      return without_extents(*other.second).name == element->name &&
             (other.first - start) % stride == 0;
    };
    const auto begin = covered + (offset - covered) % stride;
    part = std::find_if_not(part, elements.end(), continues);
    const auto limit = part != elements.end() ? part->first : bytes_.size();
    add_part(nullptr, covered, begin);
    covered = limit - (limit - begin) % stride;
    add_part(element, begin, covered);
    add_part(nullptr, covered, limit);
    covered = limit;
  }
  add_part(nullptr, covered, bytes_.size());
  scale_tolerances(tolerance);
}

void Expectation::add_part(const SharedLayout& element, std::size_t begin, std::size_t end) {
  if (begin == end) return;
  if (!element || is_unseen(*element))
    return columns_.push_back({nullptr, nullptr, 0, 1, 1, 0xFF, begin, end, 1});
  for_each_run(*element, [&](const LeafRun& run) {
    Column column{element,           run.layout, run.offset, run.count,    run.layout->size,
                  ~std::uint64_t{0}, begin,      end,        element->size};
    if (run.bits > 0 && run.first_bit + run.bits < 64) {
      column.size = (run.first_bit + run.bits + 7) / 8;
      column.mask = ((std::uint64_t{1} << run.bits) - 1) << run.first_bit;
    } else if (is_unseen(*run.layout) || column.size > 8) {
      column.number = nullptr;
      column.lanes *= std::exchange(column.size, 1);
    }
    columns_.push_back(std::move(column));
  });
}

// Terms that cancel leave an error as large as that of the other numbers. The median tells how
// large those are, and unlike the mean is not moved by one that is huge.
void Expectation::scale_tolerances(std::optional<double> tolerance) {
  for (auto& column : columns_) {
    if (!is_real(column.number)) continue;
    std::vector<double> sizes;
    column.for_each(
        [&](std::size_t at) {
          const double size =
              std::abs(real_value(*column.number, bits_at(bytes_, at, column.size)));
          if (size > 0 && std::isfinite(size)) sizes.push_back(size);
        },
        (column.end - column.begin) / column.stride * column.lanes / 4096 | 1);
    std::sort(sizes.begin(), sizes.end());
    if (!sizes.empty()) column.typical_size = sizes[(sizes.size() - 1) / 2];
    column.tolerance = tolerance.value_or(default_tolerance(*column.number));
  }
}

bool Expectation::agrees(const Column& column, std::uint64_t wanted, std::uint64_t got) const {
  if (((wanted ^ got) & column.mask) == 0) return true;
  if (!is_real(column.number)) return false;
  const double right = real_value(*column.number, wanted);
  const double value = real_value(*column.number, got);
  if (!std::isfinite(right) || !std::isfinite(value)) return std::isnan(right) && std::isnan(value);
  return std::abs(value - right) <=
         column.tolerance * std::max(std::abs(right), column.typical_size);
}

std::string Expectation::describe(const Column& column, std::size_t at, const Bytes& actual) const {
  const auto text_of = [&](const Bytes& bytes) {
    const auto bits =
        (bits_at(bytes, at, column.size) & column.mask) >> std::countr_zero(column.mask);
    if (is_real(column.number)) {
      const double value = real_value(*column.number, bits);
      return column.size == 8 ? fmt::format("{}", value)
                              : fmt::format("{}", static_cast<float>(value));
    }
    const auto unused = 64 - std::min<std::size_t>(8 * column.size, std::popcount(column.mask));
    return column.number != nullptr && column.number->kind == Layout::Kind::signed_integer
               ? std::to_string(static_cast<std::int64_t>(bits << unused) >> unused)
               : std::to_string(bits);
  };
  std::string member;
  if (column.element)
    leaf_at(*column.element,
            8 * ((at - column.begin) % column.stride) + std::countr_zero(column.mask), &member);
  const auto place =
      !member.empty()
          ? fmt::format("member '{}' of element {}", member, (at - column.begin) / column.stride)
          : fmt::format("{} {}", column.size == 1 ? "byte" : "number", at / column.size);
  return fmt::format("{} is {}, not {}", place, text_of(actual), text_of(bytes_));
}

std::optional<Mismatch> Expectation::difference(const Bytes& actual) const {
  if (bytes_.empty() || std::memcmp(bytes_.data(), actual.data(), bytes_.size()) == 0)
    return std::nullopt;
  Mismatch mismatch;
  std::size_t count = 0;
  std::size_t wrong = 0;
  std::size_t first = SIZE_MAX;
  const Column* first_column = nullptr;
  for (const auto& column : columns_) {
    column.for_each([&](std::size_t at) {
      ++count;
      const auto wanted = bits_at(bytes_, at, column.size);
      if (agrees(column, wanted, bits_at(actual, at, column.size))) return;
      ++wrong;
      mismatch.has_number_for_nan |=
          is_real(column.number) && std::isnan(real_value(*column.number, wanted));
      if (at >= first) return;
      first = at;
      first_column = &column;
    });
  }
  if (first_column == nullptr) return std::nullopt;
  mismatch.text = fmt::format("{} ({} of {} {})", describe(*first_column, first, actual), wrong,
                              counted(count, count == bytes_.size() ? "byte" : "number"),
                              wrong == 1 ? "differs" : "differ");
  return mismatch;
}

bool Expectation::writes_only_nan(const Bytes& initial) const {
  bool writes_nan = false;
  bool writes_number = false;
  for (const auto& column : columns_) {
    if (!is_real(column.number) || writes_number) continue;
    column.for_each([&](std::size_t at) {
      if (writes_number) return;
      const auto bits = bits_at(bytes_, at, column.size);
      if (bits == bits_at(initial, at, column.size)) return;
      (std::isnan(real_value(*column.number, bits)) ? writes_nan : writes_number) = true;
    });
  }
  return writes_nan && !writes_number;
}

}  // namespace cukiln::detail
