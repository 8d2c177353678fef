#pragma once

#include <functional>

#include "platform/interrupt.hpp"

namespace cukiln::detail {

/// Thrown if the host has no more use for a compile.
struct Stopped {};

/// How one request is served. None of it changes the result.
struct CompileControl {
  std::function<bool()> is_stopped{};
  /// It is neither recorded nor kept in memory, which a day of edits would fill.
  bool is_edit = false;
  bool uses_cache = true;

  /// Every wait calls this at each step.
  void throw_if_stopped() const {
    check_for_interrupt();
    if (is_stopped && is_stopped()) throw Stopped{};
  }
};

}  // namespace cukiln::detail
