#pragma once

#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "device/cuda/cuda_device.hpp"

namespace cukiln::detail::cuda {

class CudaUses final : public CodeUses {
 public:
  /// Only a module with variables must be waited for, and pays for an event after each launch.
  CudaUses(CudaDevice& device, bool has_variables)
      : device_(device), has_variables_(has_variables) {}

  bool has_variables() const { return has_variables_; }

  void note(Stream stream) override;
  void wait() override;
  bool is_in_a_graph() const override { return token_.use_count() > 1; }
  bool is_new_to_capture(Stream stream) override;

 private:
  struct Capture {
    std::uint64_t id = 0;
    CUgraph_st* graph = nullptr;  ///< Null unless the stream is being captured.
  };

  Capture capture_of(Stream stream) const;
  void lend_to(CUgraph_st* graph) const;
  void record(Stream stream);

  CudaDevice& device_;
  const bool has_variables_;
  const std::shared_ptr<void> token_ = std::make_shared<char>();  // Graphs hold the other copies.
  std::mutex mutex_;
  std::set<std::uint64_t> captures_;
  /// The last use in each stream. Each thread has a default stream of its own.
  std::map<std::pair<Stream, std::thread::id>, std::shared_ptr<CUevent_st>> events_;
};

}  // namespace cukiln::detail::cuda
