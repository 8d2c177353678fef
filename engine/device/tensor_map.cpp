#include "device/tensor_map.hpp"

#include <algorithm>

#include "diagnostics/names.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "types/host_layout.hpp"

namespace cukiln::detail {
namespace {

[[noreturn]] void refuse_map(std::string_view reason, std::string fix) {
  fail(code::invalid_argument, fmt::format("cannot make the tensor map: {}", reason),
       std::move(fix));
}

class MapRules {
 public:
  explicit MapRules(TensorLayout& layout)
      : options_(layout.options),
        address_(reinterpret_cast<std::uintptr_t>(layout.address)),
        element_(*layout.element),
        size_(static_cast<std::int64_t>(element_.size)),
        rank_(options_.sizes.values.size()),
        interleave_(static_cast<int>(options_.interleave)),
        alignment_(std::max(interleave_, 16)) {}

  void check_element() const {
    using enum Layout::Kind;
    const bool is_number =
        element_.kind == unknown || (element_.kind > unknown && element_.kind <= floating);
    if (!is_number || size_ < 1 || size_ > 8) {
      refuse_map(fmt::format("its elements are '{}'", element_.name),
                 "use numbers of up to 8 bytes; view.as<T>() changes the type");
    }
    if (options_.nan_fill && (element_.kind != floating || size_ < 2)) {
      refuse_map(fmt::format("it fills with NaN, which TMA has none of for '{}'", element_.name),
                 "leave nan_fill out, or use floats of 16 bits or more");
    }
    if (options_.tf32 && element_.format != "f32")
      refuse_map(fmt::format("it rounds '{}' to TF32", element_.name),
                 "leave tf32 out, or use float");
  }

  void check_modes() const {
    if (interleave_ != 0 && interleave_ != 16 && interleave_ != 32)
      refuse_map(fmt::format("it is interleaved by {} bytes", interleave_), "use 16 or 32");
    const auto swizzle = static_cast<int>(options_.swizzle);
    if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128)
      refuse_map(fmt::format("its swizzle has {} bytes", swizzle), "use 32, 64 or 128");
    if (interleave_ == 32 && swizzle != 32) {
      refuse_map(
          fmt::format("an interleave of 32 bytes needs a swizzle of 32, and it has {}", swizzle),
          "use Swizzle::bytes_32");
    }
    const auto promotion = options_.l2_promotion_bytes;
    if (promotion != 0 && promotion != 64 && promotion != 128 && promotion != 256)
      refuse_map(fmt::format("its L2 promotion has {} bytes", promotion), "use 0, 64, 128 or 256");
  }

  void check_sizes() const {
    if (rank_ < 1 || rank_ > 5) {
      refuse_map(fmt::format("it has {}, and TMA takes 1 to 5", counted(rank_, "dimension")),
                 "give `sizes`, and merge dimensions that are contiguous");
    }
    if (interleave_ != 0 && rank_ < 3) {
      refuse_map(
          fmt::format("it has {}, and an interleaved one needs 3", counted(rank_, "dimension")),
          "leave the interleave out, or add dimensions of size 1");
    }
    check_range(options_.sizes, "size", std::int64_t{1} << 32, "split the dimension");
    if (address_ % alignment_ == 0) return;
    refuse_map(fmt::format("its memory starts {} after a multiple of {}",
                           counted(address_ % alignment_, "byte"), alignment_),
               "start the view earlier, and add the difference to the coordinates of each copy");
  }

  void settle_strides() {
    constexpr std::int64_t limit = std::int64_t{1} << 40;
    auto& strides = options_.strides.values;
    const bool are_given = !strides.empty();
    if (!are_given && interleave_ != 0)
      refuse_map("an interleaved tensor has no default strides", "give `strides`");
    if (are_given) require_count(options_.strides, rank_ - 1, "strides");
    for (std::size_t i = 0; i + 1 < rank_; ++i) {
      const __int128 stride =
          are_given ? strides[i] : __int128{i > 0 ? strides[i - 1] : 1} * options_.sizes.values[i];
      if (stride < 0 || stride * size_ >= limit) {
        refuse_map(fmt::format("the stride of dimension {} has {} bytes, and TMA takes 0 to {}",
                               i + 1, stride * size_, limit - 1),
                   "give strides in elements");
      }
      if (stride * size_ % alignment_ != 0) {
        refuse_map(
            fmt::format("the stride of dimension {} has {} bytes, which is no multiple of {}",
                        i + 1, stride * size_, alignment_),
            fmt::format("pad it to a multiple of {} elements, and give `strides`",
                        alignment_ / size_));
      }
      if (!are_given) strides.push_back(static_cast<std::int64_t>(stride));
    }
  }

  void settle_box(std::size_t most_bytes) {
    require_count(options_.box, rank_, "sizes of the box");
    check_range(options_.box, "box", 256, "copy a larger tile in several parts");
    auto& steps = options_.steps.values;
    if (steps.empty()) steps.assign(rank_, 1);
    require_count(options_.steps, rank_, "steps");
    check_range(options_.steps, "step", 8, "use a larger stride instead");
    if (interleave_ == 0 && steps[0] != 1) {
      refuse_map(fmt::format("the step of dimension 0 is {}, which TMA ignores", steps[0]),
                 "make it 1");
    }
    const auto row = options_.box.values[0] * size_;
    if (row % 16 != 0) {
      refuse_map(
          fmt::format("a row of its box has {}, which is no multiple of 16", counted(row, "byte")),
          fmt::format("make box[0] a multiple of {}", 16 / size_));
    }
    const auto swizzle = static_cast<int>(options_.swizzle);
    if (interleave_ == 0 && swizzle != 0 && row > swizzle) {
      refuse_map(
          fmt::format("a row of its box has {} bytes, and its swizzle spans {}", row, swizzle),
          fmt::format("make box[0] at most {}, and copy a wider tile in several parts",
                      swizzle / size_));
    }
    std::uint64_t bytes = size_;
    for (std::size_t i = 0; i < rank_; ++i) bytes *= (options_.box.values[i] - 1) / steps[i] + 1;
    if (bytes <= most_bytes) return;
    refuse_map(
        fmt::format("its box has {} bytes, and a block has {} of shared memory", bytes, most_bytes),
        "use a smaller box");
  }

  void check_extent(std::size_t bytes) const {
    const auto& sizes = options_.sizes.values;
    // The first dimension of an interleaved tensor counts groups of elements.
    __int128 elements = sizes[0] * (interleave_ != 0 ? interleave_ / size_ : 1);
    for (std::size_t i = 1; i < rank_; ++i)
      elements += __int128{sizes[i] - 1} * options_.strides.values[i - 1];
    if (elements * size_ <= bytes) return;
    refuse_map(
        fmt::format("the tensor spans {} elements, but its view has {}", elements, bytes / size_),
        "give sizes and strides in elements, from the contiguous dimension on");
  }

  /// A store writes the 16 bytes in which a row ends whole, as measured on an H100.
  void check_rows_for_stores() const {
    const auto row = options_.sizes.values[0] * size_;
    if (interleave_ != 0 || row % 16 == 0) return;
    const auto excess = 16 - row % 16;
    refuse_map(
        fmt::format("its rows have {}, and a store, which writes 16 at a time, would overwrite the "
                    "{} after each",
                    counted(row, "byte"), counted(excess, "byte")),
        fmt::format(
            "set read_only if the map only loads; or, if those bytes are padding, make sizes[0] {}",
            (row + excess) / size_));
  }

 private:
  void require_count(const Extents& extents, std::size_t count, const char* what) const {
    if (extents.values.size() == count) return;
    refuse_map(fmt::format("a tensor of {} has {} {}, but it got {}", counted(rank_, "dimension"),
                           count, what, extents.values.size()),
               "give one for each dimension, but no stride for the first");
  }

  static void check_range(const Extents& extents, const char* what, std::int64_t most,
                          const char* fix) {
    for (std::size_t i = 0; i < extents.values.size(); ++i) {
      const auto value = extents.values[i];
      if (value >= 1 && value <= most) continue;
      refuse_map(
          fmt::format("the {} of dimension {} is {}, and TMA takes 1 to {}", what, i, value, most),
          value < 1 ? "make it at least 1" : fix);
    }
  }

  TensorMapOptions& options_;
  const std::uintptr_t address_;
  const Layout& element_;
  const std::int64_t size_;
  const std::size_t rank_;
  const int interleave_;
  const int alignment_;
};

}  // namespace

TensorLayout plan_tensor_map(const DeviceInfo& device, void* address, std::size_t bytes,
                             const HostType& element, TensorMapOptions options) {
  if (parse_architecture(device.architecture).value_or(Architecture{}).number < 90) {
    fail(code::architecture_mismatch,
         fmt::format("tensor maps need sm_90 or later, and this device is {}", device.architecture),
         "copy with cp.async on this device");
  }
  TensorLayout layout{address, layout_of(element), std::move(options)};
  MapRules rules(layout);
  rules.check_element();
  rules.check_modes();
  rules.check_sizes();
  rules.settle_strides();
  rules.settle_box(device.max_shared_bytes_per_block);
  rules.check_extent(bytes);
  if (!element.is_const) rules.check_rows_for_stores();
  return layout;
}

}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

const TensorMapBytes& TensorMap::exposed_bytes() const {
  const auto& state = detail::require(state_, "the tensor map");
  state.memory.exposed_address();
  return state.bytes;
}

}  // namespace cukiln::inline CUKILN_RELEASE
