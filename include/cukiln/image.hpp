#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cukiln/diagnostic.hpp"
#include "cukiln/signature.hpp"

namespace cukiln {

namespace detail {
struct ImageData;
}

/// How long one stage of a compile took: "compile", "validate" or "link".
struct StageTime {
  std::string stage{};
  double milliseconds = 0;
};

/// Compiled, validated and linked code. Immutable, cheap to copy and tied to no device.
class CUKILN_API Image {
 public:
  explicit Image(std::shared_ptr<const detail::ImageData> data) : data_(std::move(data)) {}
  Image(const Image&) = default;
  Image& operator=(const Image&) = default;
  ~Image() = default;

  /// "sm_90a"; or "compute_90" if there is only PTX, which the driver compiles as it loads.
  std::string target() const;
  /// The bytes of the cubin; empty for a "compute_" target.
  const std::string& cubin() const noexcept;
  /// The PTX of each unit; empty after LTO, or if a unit was a cubin.
  const std::vector<std::string>& ptx() const noexcept;
  std::vector<Signature> kernels() const;
  const std::vector<Diagnostic>& warnings() const noexcept;
  /// The unedited output of the compiler and the linker.
  const std::string& log() const noexcept;
  const std::vector<StageTime>& times() const noexcept;

 private:
  friend class Engine;
  std::shared_ptr<const detail::ImageData> data_;
};

}  // namespace cukiln
