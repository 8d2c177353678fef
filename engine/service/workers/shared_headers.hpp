#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "compile/tools/nvrtc_runner.hpp"
#include "service/cache/header_files.hpp"
#include "service/workers/protocol.hpp"

namespace cukiln::detail {

/// A worker's access to the precompiled headers in the disk cache.
class SharedHeaders final : public HeaderStore {
 public:
  explicit SharedHeaders(HeaderFiles::Announce announce) : announce_(std::move(announce)) {}

  /// `reserved` is the result of `load_at_fixed_address`.
  void serve(WorkOrder order, std::uintptr_t reserved) {
    order_ = std::move(order);
    reserved_ = reserved;
  }

  std::optional<PrecompiledHeader> find(const Toolkit& toolkit, const std::string& key,
                                        const NvrtcInput& input) override;
  /// In a copy of this process, which may outlive it and its host.
  bool make_later(const HeaderPlan& plan) override;

 private:
  /// Nothing if this worker cannot share them.
  std::optional<std::string> key_on_disk(const Toolkit& toolkit, const std::string& key) const;
  /// Has a new worker repeat the planned compile with it, and takes its file away unless the output
  /// is the same. NVIDIA does not document that another process can use one.
  void test(const HeaderPlan& plan, PrecompiledHeader& header) const;

  std::uintptr_t reserved_ = 0;
  HeaderFiles::Announce announce_;
  WorkOrder order_;
  HeaderFiles files_;
};

}  // namespace cukiln::detail
