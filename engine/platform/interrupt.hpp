#pragma once

#include "cukiln/interrupt.hpp"

namespace cukiln::detail {

/// Calls the thread's InterruptCheck if that is due. Once it has thrown, it is called no more.
void check_for_interrupt();

}  // namespace cukiln::detail
