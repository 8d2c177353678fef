#pragma once

#include <dlfcn.h>

namespace bench {

template <class Function>
Function* driver_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name));
}

}  // namespace bench
