#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <cukiln/cukiln.hpp>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

/// The toolkit that cukiln uses, with nothing in between.
class RawNvrtc {
 public:
  /// Call this first. It notes the toolkit in the environment, so that a new process need not
  /// search.
  static void find() {
    for (const auto& [topic, text] : cukiln::doctor().facts) {
      const auto paths = text.substr(text.find(' ') + 1);
      if (topic == "NVRTC") setenv("BENCH_NVRTC", paths.c_str(), 1);
      if (topic == "headers") setenv("BENCH_HEADERS", paths.c_str(), 1);
    }
  }

  std::string compile(const std::string& text, const std::string& architecture) const {
    std::vector<std::string> words{"-arch=" + architecture, "--no-cache"};
    std::istringstream directories(std::getenv("BENCH_HEADERS"));
    for (std::string directory; std::getline(directories >> std::ws, directory, ',');)
      words.push_back("-I" + directory);
    if (const char* more = std::getenv("BENCH_INCLUDE"))
      words.insert(words.end(), {std::string("-I") + more, "-default-device"});
    std::vector<const char*> options(words.size());
    for (std::size_t i = 0; i < words.size(); ++i) options[i] = words[i].c_str();
    void* program = nullptr;
    call("nvrtcCreateProgram", &program, text.c_str(), "k.cu", 0, nullptr, nullptr);
    call("nvrtcCompileProgram", program, static_cast<int>(options.size()), options.data());
    std::size_t size = 0;
    call("nvrtcGetCUBINSize", program, &size);
    std::string cubin(size, '\0');
    call("nvrtcGetCUBIN", program, cubin.data());
    call("nvrtcDestroyProgram", &program);
    return cubin;
  }

 private:
  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    if (reinterpret_cast<int (*)(Arguments...)>(dlsym(library_, name))(arguments...) != 0)
      throw std::runtime_error(std::string(name) + " failed");
  }

  void* library_ = dlopen(std::getenv("BENCH_NVRTC"), RTLD_LAZY);
};

}  // namespace bench
