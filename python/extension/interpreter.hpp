#pragma once

#include <cxxabi.h>
#include <nanobind/nanobind.h>

#include <cukiln/interrupt.hpp>
#include <exception>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

/// The GIL, and the interpreter's exit. One rule prevents deadlocks: the engine is never called,
/// and none of its objects destroyed, with the GIL held.
namespace cukiln::python {

namespace nb = nanobind;

/// Call it once, as the module is imported.
void watch_interpreter();

/// Releases the GIL, for a call that has no wait which a signal could end.
class BriefUnlock {
 public:
  BriefUnlock();
  ~BriefUnlock();
  BriefUnlock(const BriefUnlock&) = delete;
  BriefUnlock& operator=(const BriefUnlock&) = delete;

 private:
  PyThreadState* state_;
};

/// Releases the GIL, and lets signal handlers end the engine's waits.
class Unlock {
 public:
  Unlock();
  ~Unlock();
  Unlock(const Unlock&) = delete;
  Unlock& operator=(const Unlock&) = delete;

 private:
  BriefUnlock unlock_;
  InterruptCheck check_;
};

template <class Work>
decltype(auto) unlocked(Work&& work) {
  const Unlock unlock;
  return std::forward<Work>(work)();
}

/// Takes the GIL on any thread. Throws `cancelled` once the interpreter exits.
class Lock {
 public:
  Lock();
  ~Lock() { PyGILState_Release(state_); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  PyGILState_STATE state_;
};

/// A Python object that any thread may copy and drop.
using SharedObject = std::shared_ptr<PyObject>;
SharedObject share(nb::handle object);

/// A Python exception on its way through the engine.
class PythonFailure : public std::exception {
 public:
  explicit PythonFailure(const nb::python_error& error)
      : exception_(share(error.value())), text_(nb::repr(error.value()).c_str()) {}

  const char* what() const noexcept override { return text_.c_str(); }
  nb::handle exception() const { return exception_.get(); }

 private:
  SharedObject exception_;
  std::string text_;
};

/// Python ends the other threads at its exit by unwinding them, which C++ cannot always survive.
[[noreturn]] void stop_thread_for_good();

/// Runs Python code from within the engine.
template <class Work>
auto locked(const Work& work) {
  const Lock lock;
  try {
    return work();
  } catch (const nb::python_error& error) {
    throw PythonFailure(error);
  } catch (const abi::__forced_unwind&) {
    stop_thread_for_good();
  }
}

void drop_unlocked(std::shared_ptr<const void> object) noexcept;

/// An object of the engine's within a Python object. Copy and drop it only with the GIL.
template <class T>
class Held {
 public:
  Held() = default;
  explicit Held(T value) : value_(std::make_shared<T>(std::move(value))) {}
  Held(const Held&) = default;
  Held(Held&&) noexcept = default;
  Held& operator=(Held other) noexcept {
    value_.swap(other.value_);
    return *this;
  }
  ~Held() {
    if (value_.use_count() == 1) drop_unlocked(std::move(value_));
  }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_.get(); }
  explicit operator bool() const { return value_ != nullptr; }

 private:
  std::shared_ptr<T> value_;
};

/// Holds what `make` gives without the GIL.
template <class Make>
auto hold(const Make& make) {
  return Held(unlocked(make));
}

/// A name in a Python module, which is imported if need be. Ours begin with an underscore.
nb::handle helper(const char* module, const char* name);

/// The same for a function that is called often. A static's initializer must not import: that lets
/// go of the GIL while other threads wait for the initializer with it.
class Helper {
 public:
  constexpr Helper(const char* module, const char* name) : module_(module), name_(name) {}

  template <class... Arguments>
  nb::object operator()(Arguments&&... arguments) {
    if (function_ == nullptr) function_ = helper(module_, name_).inc_ref().ptr();
    return nb::handle(function_)(std::forward<Arguments>(arguments)...);
  }

 private:
  const char* module_;
  const char* name_;
  PyObject* function_ = nullptr;
};

/// The engine's text may quote bytes that are no UTF-8.
nb::str to_str(std::string_view text);

}  // namespace cukiln::python
