// plugin_host PLUGIN KERNEL_FILE ROUNDS [cuda] loads and unloads a plug-in, and prints what that
// left behind as NAME VALUE lines. With `cuda` it has a context of its own. It links no cukiln.
#include <dlfcn.h>
#include <malloc.h>
#include <sys/wait.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>

namespace {

void* driver = nullptr;

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...) != 0) std::abort();
}

long entries_in(const char* directory) {
  return std::distance(std::filesystem::directory_iterator(directory), {});
}

std::map<std::string, long> usage() {
  std::size_t free = 0;
  std::size_t total = 0;
  if (driver != nullptr) call_driver("cuMemGetInfo_v2", &free, &total);
  const auto heap = mallinfo2();
  return {{"threads", entries_in("/proc/self/task")},
          {"descriptors", entries_in("/proc/self/fd")},
          {"heap", heap.uordblks + heap.hblkhd},
          {"device", total - free}};
}

}  // namespace

int main(int count, char** words) {
  if (count > 4) {
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    void* context = nullptr;
    call_driver("cuInit", 0U);
    call_driver("cuDevicePrimaryCtxRetain", &context, 0);
    call_driver("cuCtxSetCurrent", context);
  }
  const int rounds = std::atoi(words[3]);
  auto before = usage();
  const long first_threads = before["threads"];
  int right = 0;
  int unloaded = 0;
  int with_children = 0;
  for (int round = 0; round < rounds; ++round) {
    void* plugin = dlopen(words[1], RTLD_NOW | RTLD_LOCAL);
    if (plugin == nullptr) return std::fputs(dlerror(), stderr);
    const auto run = reinterpret_cast<int (*)(const char*, int)>(dlsym(plugin, "plugin_run"));
    right += run(words[2], round) == round ? 1 : 0;
    dlclose(plugin);
    unloaded += dlopen(words[1], RTLD_NOW | RTLD_NOLOAD) == nullptr ? 1 : 0;
    with_children += waitpid(-1, nullptr, WNOHANG) != -1 ? 1 : 0;
    if (round == rounds / 5) before = usage();  // The C library and the driver have warmed up.
  }
  auto after = usage();
  std::printf("right %d\nunloaded %d\nwith_children %d\nthreads_in_all %ld\n", right, unloaded,
              with_children, after["threads"] - first_threads);
  for (const auto& [name, value] : after)
    std::printf("%s %ld\n", name.c_str(), value - before[name]);
}
