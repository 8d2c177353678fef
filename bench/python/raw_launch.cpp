// The baseline of launch.py: cuLaunchKernel in a C++ loop, in the same process.
#include <dlfcn.h>

#include <array>
#include <chrono>

/// Returns the microseconds of one launch of saxpy, or -1.
extern "C" [[gnu::visibility("default")]] double time_raw_launches(void* function, void* x, void* y,
                                                                   int elements, int launches) {
  using Launch = int (*)(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                         unsigned, void*, void**, void**);
  static const auto launch =
      reinterpret_cast<Launch>(dlsym(dlopen("libcuda.so.1", RTLD_LAZY), "cuLaunchKernel"));
  float factor = 2;
  std::array<void*, 4> arguments{&factor, &x, &y, &elements};
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < launches; ++i) {
    if (launch(function, 1, 1, 1, elements, 1, 1, 0, nullptr, arguments.data(), nullptr) != 0)
      return -1;
  }
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
             .count() /
         launches;
}
