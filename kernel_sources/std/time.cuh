// What device code can use of <time.h>.
#pragma once

#define CLOCKS_PER_SEC 1000000L
typedef long time_t;

namespace std {
using ::clock;
using ::clock_t;
using ::time_t;
}  // namespace std
