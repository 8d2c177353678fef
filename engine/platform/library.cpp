#include "platform/library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>

#include "platform/files.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

/// To glibc, an object's link map is its handle too.
std::vector<std::string> search_path_of(link_map* object) {
  Dl_serinfo sizes{};
  if (object == nullptr || dlinfo(object, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> room(sizes.dls_size / sizeof(Dl_serinfo) + 1, sizes);
  if (dlinfo(object, RTLD_DI_SERINFO, room.data()) != 0) return {};
  std::vector<std::string> directories;
  for (const auto& entry : std::span(&room[0].dls_serpath[0], sizes.dls_cnt)) {
    // The working directory is no place to take a program from.
    if (entry.dls_name[0] == '/') directories.emplace_back(entry.dls_name);
  }
  return directories;
}

link_map* object_holding(const void* address) {
  Dl_info info{};
  link_map* map = nullptr;
  dladdr1(address, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP);
  return map;
}

/// Of the library or program that cukiln is part of.
struct Home {
  Home() {
    const auto* own = reinterpret_cast<void*>(&search_path_of);
    directory = directory_holding(own);
    search_path = search_path_of(object_holding(own));
  }

  std::string directory;
  std::vector<std::string> search_path;
};

const Home& home() {
  static const auto& home = process_static<Home>();
  return home;
}

// The loader is asked at once. Later the host may have changed directory, or be in dlclose, which
// holds the loader's lock while an engine's destructor waits for our threads.
[[maybe_unused]] const Home& home_at_load = home();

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

std::string directory_holding(const void* address) {
  const auto* map = object_holding(address);
  const bool is_program = map == nullptr || map->l_name[0] == '\0';
  return directory_of(real_path(is_program ? "/proc/self/exe" : map->l_name));
}

const std::string& own_directory() {
  return home().directory;
}

const std::vector<std::string>& library_search_path() {
  return home().search_path;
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
