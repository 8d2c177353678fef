// What device code can use of <stdio.h>.
#pragma once

#define EOF (-1)

namespace std {
using ::printf;
using ::size_t;
}  // namespace std
