#include "device/cuda/api.hpp"

// Whatever fake_driver.cpp does not define succeeds and does nothing.
#define SUCCEED(name, suffix, ...)                      \
  extern "C" __attribute__((weak)) int name##suffix() { \
    return 0;                                           \
  }
CUKILN_DRIVER_FUNCTIONS(SUCCEED)
