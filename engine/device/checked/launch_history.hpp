#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "device/checked/pointers.hpp"

namespace cukiln::detail {

/// What the host remembers of a checked kernel and its launches, to explain a fault later.
class LaunchHistory {
 public:
  LaunchHistory(std::uint32_t number, std::shared_ptr<const ImageData> image, Signature signature)
      : number_(number), image_(std::move(image)), signature_(std::move(signature)) {}

  const Signature& signature() const { return signature_; }

  /// The name of a launch with these arguments, for Context::launch.
  std::uint64_t enter(std::vector<PointerArgument> arguments);
  static std::uint32_t number_in(std::uint64_t launch) { return launch >> 32; }

  Diagnostic explain(const ptx::FaultRecord& record, const RangeList& known) const;

 private:
  Diagnostic explain_bad_access(const ptx::FaultRecord& record, const RangeList& known) const;

  const std::uint32_t number_;
  const std::shared_ptr<const ImageData> image_;
  const Signature signature_;
  mutable std::mutex mutex_;
  std::uint32_t launches_ = 0;
  std::map<std::vector<std::uint64_t>, std::uint32_t> by_arguments_;
  std::map<std::uint32_t, std::vector<PointerArgument>> by_launch_;
};

}  // namespace cukiln::detail
