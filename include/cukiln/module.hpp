#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "cukiln/buffer.hpp"
#include "cukiln/future.hpp"
#include "cukiln/host_type.hpp"
#include "cukiln/image.hpp"
#include "cukiln/kernel.hpp"
#include "cukiln/reload.hpp"

struct CUmod_st;

namespace cukiln::detail {
class ModuleState;
}

namespace cukiln::inline CUKILN_RELEASE {

/// A `__device__` or `__constant__` variable. It keeps its module loaded.
template <class T>
class Variable {
 public:
  Variable() = default;

  T get() const {
    T value;
    view_.download({&value, 1});
    return value;
  }
  void set(const T& value) const { view_.upload({&value, 1}); }
  /// The variable's memory: for an array, its elements.
  View<T> view() const { return view_; }

 private:
  friend class Module;
  explicit Variable(View<T> view) : view_(std::move(view)) {}
  View<T> view_;
};

/// An image loaded on a device, with its own copy of the variables. Copies are the same module.
/// It lives as long as its handles, kernels and variables, and dropping them does not wait.
class CUKILN_API Module {
 public:
  Module() = default;

  /// Finds a kernel by its source name ("ops::scale<float>") or its symbol. Adding parameter types
  /// ("fill(float*, int)") picks an overload; otherwise each launch picks by its arguments.
  Kernel kernel(std::string_view name) const;

  /// `T` is the variable's type or, for an array, its element type.
  template <class T>
  Variable<T> variable(std::string_view name) const {
    return Variable<T>(View<T>(find_variable(name, detail::host_type<T>)));
  }

  /// The memory of a variable whose type, or whose elements' type, is `type`.
  View<std::byte> variable(std::string_view name, DataType type) const {
    return View<std::byte>(find_variable(name, type.host_type(false)));
  }

  /// The code that runs now. It does not tell whether that came from the cache.
  Image image() const;
  CUmod_st* handle() const;

  /// Treats `text` as a save of the source, which needs reloading to be on. Returns at once. The
  /// future has the outcome, or that of a later edit which overtakes this one.
  Future<Reload> reload(std::string text) const;

 private:
  friend class Engine;
  friend class Kernel;
  detail::Memory find_variable(std::string_view name, const detail::HostType& type) const;

  std::shared_ptr<detail::ModuleState> state_;
};

}  // namespace cukiln::inline CUKILN_RELEASE
