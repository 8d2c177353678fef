#include "platform/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

// The loader may know us by a relative path, so this is asked before the host can change directory.
[[maybe_unused]] const bool knows_own_directory = !own_directory().empty();

}  // namespace

Library::Library(const std::string& name) : handle_(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (handle_ == nullptr) error_ = dlerror();
}

std::string Library::path() const {
  link_map* map = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &map) == 0 ? real_path(map->l_name) : "";
}

void* Library::symbol(const char* name) const {
  return handle_ != nullptr ? dlsym(handle_, name) : nullptr;
}

std::string file_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

const std::string& own_directory() {
  static const auto* directory = [] {  // Never destroyed: a static object may compile.
    Dl_info info{};
    link_map* map = nullptr;
    dladdr1(&knows_own_directory, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
    const bool is_program = map == nullptr || map->l_name[0] == '\0';
    return new std::string(directory_of(real_path(is_program ? "/proc/self/exe" : map->l_name)));
  }();
  return *directory;
}

std::string loaded_library(const std::string& beginning) {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(info->dlpi_name);
        return 0;
      },
      &paths);
  for (const auto& path : paths) {
    if (file_name_of(path).starts_with(beginning)) return real_path(path);
  }
  return {};
}

}  // namespace cukiln::detail
