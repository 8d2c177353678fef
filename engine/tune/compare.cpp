#include "tune/compare.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {

struct Expectation::FloatFormat {
  std::size_t size;
  double tolerance;
  std::string_view type_names;
  double (*value_of)(std::uint64_t bits);
};

namespace {

std::uint64_t bits_at(const std::byte* number, std::size_t size) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, number, size);
  return bits;
}

double value_of_single(std::uint64_t bits) {
  return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

double value_of_half(std::uint64_t bits) {
  // With its fields moved into those of a float, a half is 2^112 times too small.
  const auto fields = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
  const bool is_finite = (bits & 0x7C00) != 0x7C00;
  return value_of_single(is_finite ? fields : fields | 0x7F800000) * 0x1p112;
}

/// Whether one of the words of `type_name` is among `names`. A pointer to pointers has none.
bool has_listed_word(std::string_view type_name, std::string_view names) {
  if (std::count(type_name.begin(), type_name.end(), '*') > 1) return false;
  std::string words(type_name);
  std::replace_if(
      words.begin(), words.end(), [](char c) { return !is_word_character(c); }, ' ');
  const auto own = set_of(words);
  return std::any_of(own.begin(), own.end(),
                     [names](auto word) { return !word.empty() && is_listed(word, names); });
}

}  // namespace

Expectation::Expectation(std::vector<std::byte> bytes, Type element, std::string_view type_name,
                         std::optional<double> tolerance)
    : bytes_(std::move(bytes)), is_signed_(element.kind == TypeKind::signed_integer) {
  static constexpr auto formats = std::to_array<FloatFormat>({
      {8, 1e-9, "double double1 double2 double3 double4 double4_16a double4_32a",
       [](std::uint64_t bits) { return std::bit_cast<double>(bits); }},
      {4, 1e-4, "float float1 float2 float3 float4", value_of_single},
      {2, 1e-2, "__half __half2", value_of_half},
      {2, 5e-2, "__nv_bfloat16 __nv_bfloat162",
       [](std::uint64_t bits) { return value_of_single(bits << 16); }},
  });
  // A struct may have other members, whatever its template arguments are.
  const bool by_name = !contains(type_name, "<") || contains(type_name, "complex<");
  for (const auto& format : formats) {
    if (element.kind == TypeKind::floating
            ? element.size == format.size
            : by_name && has_listed_word(type_name, format.type_names)) {
      format_ = &format;
      break;
    }
  }
  if (element.kind != TypeKind::structure && element.size > 0 && element.size <= 8)
    number_size_ = element.size;
  if (format_ != nullptr) number_size_ = format_->size;
  if (bytes_.size() % number_size_ != 0) {
    format_ = nullptr;
    number_size_ = 1;
  }
  if (format_ == nullptr) return;
  tolerance_ = tolerance.value_or(format_->tolerance);

  // Terms that cancel leave an error as large as that of the other numbers. The median tells how
  // large those are, and unlike the mean is not moved by one that is huge.
  std::vector<double> sizes;
  const auto step = (bytes_.size() / number_size_ / 4096 | 1) * number_size_;
  for (std::size_t at = 0; at < bytes_.size(); at += step) {
    const double size = std::abs(format_->value_of(bits_at(&bytes_[at], number_size_)));
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  std::sort(sizes.begin(), sizes.end());
  if (!sizes.empty()) typical_size_ = sizes[(sizes.size() - 1) / 2];
}

bool Expectation::agrees(const std::byte* expected, const std::byte* actual) const {
  const auto wanted_bits = bits_at(expected, number_size_);
  const auto got_bits = bits_at(actual, number_size_);
  if (wanted_bits == got_bits || format_ == nullptr) return wanted_bits == got_bits;
  const double wanted = format_->value_of(wanted_bits);
  const double got = format_->value_of(got_bits);
  if (!std::isfinite(wanted) || !std::isfinite(got)) return std::isnan(wanted) && std::isnan(got);
  return std::abs(got - wanted) <= tolerance_ * std::max(std::abs(wanted), typical_size_);
}

std::string Expectation::describe(const std::byte* number) const {
  const auto bits = bits_at(number, number_size_);
  if (format_ != nullptr) {
    const double value = format_->value_of(bits);
    return number_size_ == 8 ? fmt::format("{}", value)
                             : fmt::format("{}", static_cast<float>(value));
  }
  const auto unused = 64 - 8 * number_size_;
  return is_signed_ ? std::to_string(static_cast<std::int64_t>(bits << unused) >> unused)
                    : std::to_string(bits);
}

std::optional<std::string> Expectation::difference(const std::vector<std::byte>& actual) const {
  if (bytes_.empty() || std::memcmp(bytes_.data(), actual.data(), bytes_.size()) == 0)
    return std::nullopt;
  std::size_t wrong = 0;
  std::size_t first = 0;
  for (std::size_t at = 0; at < bytes_.size(); at += number_size_) {
    if (!agrees(&bytes_[at], &actual[at]) && wrong++ == 0) first = at;
  }
  if (wrong == 0) return std::nullopt;
  const char* noun = number_size_ == 1 ? "byte" : "number";
  return fmt::format(
      "{} {} is {}, not {} ({} of {})", noun, first / number_size_, describe(&actual[first]),
      describe(&bytes_[first]), wrong,
      counted(bytes_.size() / number_size_, noun) + (wrong == 1 ? " differs" : " differ"));
}

}  // namespace cukiln::detail
