// What Thrust's algorithms bring with them, and device code can use.
#pragma once

extern "C++" {
#include <thrust/pair.h>
#include <thrust/tuple.h>
}
