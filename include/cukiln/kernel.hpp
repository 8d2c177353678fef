#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "cukiln/argument.hpp"
#include "cukiln/launch.hpp"
#include "cukiln/signature.hpp"

struct CUfunc_st;

namespace cukiln::inline CUKILN_RELEASE {

class Module;

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {
struct KernelState;
}

namespace cukiln::inline CUKILN_RELEASE {

struct KernelResources {
  int registers = 0;             ///< Per thread.
  std::size_t shared_bytes = 0;  ///< Static, per block.
  std::size_t local_bytes = 0;   ///< Per thread: its stack frame, spills included.
  /// Bytes of spill stores in the kernel's code. Unknown unless cukiln ran the assembler.
  std::optional<std::size_t> spill_bytes{};
  int max_threads_per_block = 0;
};

/// A loaded kernel, or the overloads of one name. Copies are the same kernel; each keeps its
/// module loaded. Safe to launch from many threads.
class CUKILN_API Kernel {
 public:
  Kernel() = default;

  /// Checks the arguments against the signature and queues the kernel. Does not wait for it.
  template <class... Arguments>
  void operator()(const Launch& launch, const Arguments&... arguments) const {
    std::array<detail::ArgumentData, sizeof...(Arguments)> data{Argument::describe(arguments)...};
    std::array<void*, sizeof...(Arguments)> values;
    for (std::size_t i = 0; i < data.size(); ++i) values[i] = data[i].value();
    queue(launch, data, values.data());
  }
  /// The same, for arguments that are collected at run time.
  void launch(const Launch& launch, std::span<const Argument> arguments) const;

  // These three throw if the name is overloaded.
  Signature signature() const;
  KernelResources resources() const;
  CUfunc_st* handle() const;

  Module module() const;

 private:
  friend class Graph;
  friend class Module;
  /// Converts `arguments` in place, which `values` points into.
  void queue(const Launch& launch, std::span<detail::ArgumentData> arguments, void** values) const;

  std::shared_ptr<detail::KernelState> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
