// What device code can use of <string.h>.
#pragma once

namespace std {
using ::memcpy;
using ::memset;
using ::size_t;
}  // namespace std
