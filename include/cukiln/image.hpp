#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cukiln/diagnostic.hpp"
#include "cukiln/signature.hpp"

namespace cukiln::inline CUKILN_RELEASE {

class Image;

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {
struct ImageData;
struct Recipe;
const std::shared_ptr<const ImageData>& shared_data_of(const Image& image);
const Recipe* recipe_of(const Image& image);
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

/// `off` also for what is never cached: cubins, bundles, and compiles with a `dump_dir`.
enum class CacheUse { off, miss, hit };

/// How long one stage of a compile took: "compile", "validate", "link" or "check".
struct StageTime {
  std::string stage{};
  double milliseconds = 0;
};

/// Compiled, validated and linked code. Immutable, cheap to copy and tied to no device.
class CUKILN_API Image {
 public:
  explicit Image(std::shared_ptr<const detail::ImageData> data, CacheUse cache = CacheUse::off,
                 std::shared_ptr<const detail::Recipe> recipe = {})
      : data_(std::move(data)), recipe_(std::move(recipe)), cache_(cache) {}
  Image(const Image&) = default;
  Image& operator=(const Image&) = default;
  ~Image() = default;

  /// "sm_90a"; or "compute_90" if there is only PTX, which the driver compiles as it loads.
  std::string target() const;
  /// The bytes of the cubin; empty for a "compute_" target.
  const std::string& cubin() const noexcept;
  /// The PTX of each unit, with the checks if it has any; empty after LTO, or if a unit was a
  /// cubin.
  const std::vector<std::string>& ptx() const;
  /// The source as LTO-IR, without the units that it links; empty unless it was CUDA source and
  /// compiled with `lto`. In `Options::link`, its functions are inlined into other sources.
  const std::string& lto_ir() const noexcept;
  std::vector<Signature> kernels() const;
  const std::vector<Diagnostic>& warnings() const noexcept;
  /// The unedited output of the compiler and the linker.
  const std::string& log() const noexcept;
  /// Of the compile that made it, also after a cache hit.
  const std::vector<StageTime>& times() const noexcept;
  /// Whether its launches are checked.
  bool checked() const noexcept;
  CacheUse cache() const noexcept { return cache_; }

 private:
  friend const detail::Recipe* detail::recipe_of(const Image& image);
  friend const std::shared_ptr<const detail::ImageData>& detail::shared_data_of(const Image& image);
  std::shared_ptr<const detail::ImageData> data_;
  std::shared_ptr<const detail::Recipe> recipe_;
  CacheUse cache_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
