#pragma once

#include <string>
#include <vector>

#include "cukiln/cukiln.h"
#include "cukiln/diagnostic.hpp"
#include "diagnostics/refusal.hpp"

namespace cukiln::capi {

/// Diagnostics as C sees them. Those that it is made from must outlive it.
class DiagnosticList {
 public:
  explicit DiagnosticList(const std::vector<Diagnostic>& diagnostics);
  DiagnosticList(const DiagnosticList&) = delete;
  DiagnosticList& operator=(const DiagnosticList&) = delete;

  const cukiln_diagnostic* at(std::size_t index) const noexcept {
    return index < entries_.size() ? &entries_[index].fields : nullptr;
  }

 private:
  struct Entry {
    std::string text;
    std::vector<const char*> notes;
    cukiln_diagnostic fields;
  };
  std::vector<Entry> entries_;
};

using detail::refuse_call;

/// Throws if the parameter or field of this name is null.
template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr)
    refuse_call(std::string(name) + " is NULL",
                "check that the call which was to make it succeeded");
  return pointer;
}

/// For the exception that is being handled.
cukiln_error* current_error() noexcept;

template <class Work>
cukiln_error* guarded(const Work& work) noexcept {
  try {
    work();
    return nullptr;
  } catch (...) {
    return current_error();
  }
}

/// Sets `*result` to what `make` returns, or else to null or 0.
template <class T, class Make>
cukiln_error* deliver(T* result, const Make& make) noexcept {
  return guarded([&] {
    if (result == nullptr)
      refuse_call("the place for the result is NULL", "pass a variable's address");
    *result = T{};
    *result = make();
  });
}

}  // namespace cukiln::capi
