#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "cukiln/kernel.hpp"

namespace cukiln::detail {
class GraphState;
}

namespace cukiln::inline CUKILN_RELEASE {

/// Launches and copies that are recorded once, and then queued together by each `launch`. It keeps
/// their kernels, buffers and textures alive, and follows reloads. Copies are the same graph. Safe
/// to use from many threads.
///
/// A call that throws changes nothing. A change does not affect the launches that are queued.
class CUKILN_API Graph {
 public:
  /// A launch or a copy in a graph.
  struct Node {
    std::uint64_t graph = 0;
    std::size_t index = 0;
  };

  Graph() = default;

  /// Checks the launch as `Kernel` would, and records it. `launch.stream` is left out.
  template <class... Arguments>
  Node add(const Kernel& kernel, const Launch& launch, const Arguments&... arguments) const {
    const std::array<Argument, sizeof...(Arguments)> list{Argument(arguments)...};
    return add_launch(kernel, launch, {list.data(), list.size()});
  }
  /// The same, for arguments that are collected at run time.
  Node add_launch(const Kernel& kernel, const Launch& launch,
                  std::span<const Argument> arguments) const;

  template <class T>
  Node copy(const View<T>& to, const std::type_identity_t<View<const T>>& from) const {
    return add_copy(copy_of<T>(to, from, Side::device, Side::device));
  }
  template <class T>
  Node upload(const View<T>& to, const HostBuffer<T>& from) const {
    return add_copy(copy_of<T>(to, from, Side::device, Side::host));
  }
  template <class T>
  Node download(const HostBuffer<T>& to, const std::type_identity_t<View<const T>>& from) const {
    return add_copy(copy_of<T>(to, from, Side::host, Side::device));
  }
  template <class T>
  Node zero(const View<T>& memory) const {
    return add_copy(copy_of<T>(memory, memory, Side::device, Side::zeros));
  }

  /// Each node runs after the one that was added before it. After this call, the next one runs
  /// after `nodes` instead, and may overlap with the rest.
  void continue_after(const std::vector<Node>& nodes) const;

  /// These change a node. Arguments count from 0.
  void set_argument(Node node, std::size_t index, const Argument& argument) const;
  void set_launch(Node node, const Launch& launch) const;
  template <class T>
  void set_copy(Node node, const View<T>& to,
                const std::type_identity_t<View<const T>>& from) const {
    replace_copy(node, copy_of<T>(to, from, Side::device, Side::device));
  }

  /// Queues all the nodes, with one version of each module. Does not wait for them.
  void launch(StreamRef stream = {}) const;

 private:
  friend class Engine;
  friend class detail::GraphState;

  enum class Side { device, host, zeros };
  struct Copy {
    detail::Memory to{};
    detail::Memory from{};
    std::size_t element_size = 1;
    Side to_side{};
    Side from_side{};
  };

  template <class T, class To, class From>
  static Copy copy_of(const To& to, const From& from, Side to_side, Side from_side) {
    static_assert(!std::is_const_v<T>, "a copy writes to its first side");
    return {detail::MemoryAccess::of(to), detail::MemoryAccess::of(from), sizeof(T), to_side,
            from_side};
  }
  Node add_copy(const Copy& copy) const;
  void replace_copy(Node node, const Copy& copy) const;

  std::shared_ptr<detail::GraphState> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
