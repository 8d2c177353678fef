#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "support/command.hpp"

namespace test {

/// A cache that keeps precompiled headers. Each compile has a new worker, and finds no image.
struct HeaderCache {
  Scratch scratch{};
  cukiln::CacheOptions options{
      .directory = scratch.path("cache"), .memory_bytes = 0, .headers = true};
  std::string folder = scratch.path("cache/images-" + std::to_string(geteuid()));
  bool was_precompiled = false;

  HeaderCache() = default;
  HeaderCache(const HeaderCache&) = delete;
  ~HeaderCache() { await_makers(); }

  std::vector<std::string> files_ending(std::string_view ending) const {
    if (!std::filesystem::exists(folder)) return {};
    auto paths = files_under(folder);
    std::erase_if(paths, [ending](const std::string& path) { return !path.ends_with(ending); });
    return paths;
  }
  std::vector<std::string> headers() const { return files_ending(".pch"); }

  bool is_being_written() const {
    const int file = open((folder + "/lock").c_str(), O_RDWR | O_CLOEXEC);
    struct flock all {};
    all.l_type = F_WRLCK;
    const bool is_locked = fcntl(file, F_OFD_GETLK, &all) == 0 && all.l_type != F_UNLCK;
    close(file);
    return is_locked;
  }
  void await_makers() const {
    while (is_being_written()) usleep(10'000);  // Each ends by itself.
  }

  cukiln::Compiler compiler() {
    const auto listen = [this](auto, std::string_view text) {
      was_precompiled |= has(text, "were precompiled");
    };
    return cukiln::Compiler({.log = {.sink = listen}, .cache = options});
  }
  cukiln::Image compile(const cukiln::Source& source, const cukiln::Options& with = {},
                        std::string_view target = "sm_90") {
    for (const char* variant : {".0", ".1", ".2", ".3"}) {
      for (const auto& image : files_ending(variant)) std::filesystem::remove(image);
    }
    was_precompiled = false;
    auto image = compiler().compile(source, target, with);
    await_makers();
    return image;
  }
};

/// Whether the toolkit under test has them.
inline bool can_precompile() {
  return std::stod(toolkit_ptx_version()) >= 8.7;  // CUDA 12.8
}

}  // namespace test
