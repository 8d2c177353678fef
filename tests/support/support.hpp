#pragma once

#include <doctest/doctest.h>

#include <cukiln/cukiln.hpp>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

/// A failed comparison shows the first elements.
template <class T>
requires std::is_arithmetic_v<T>
struct doctest::StringMaker<std::vector<T>> {
  static String convert(const std::vector<T>& values) {
    std::string text;
    for (std::size_t i = 0; i < values.size() && i < 40; ++i)
      text += std::to_string(values[i]) + " ";
    return text.c_str();
  }
};

namespace test {

/// Checks on one diagnostic, chained.
struct Refusal {
  cukiln::Diagnostic diagnostic;

  const Refusal& is(std::string_view code) const;
  const Refusal& says(std::string_view phrase) const;
  const Refusal& at(std::string_view file_ending, int line) const;
};

/// The first diagnostic of the error that `action` must throw.
Refusal refusal_of(const std::function<void()>& action);
#define REFUSAL(...) ::test::refusal_of([&] { static_cast<void>(__VA_ARGS__); })
inline bool is_silent(const Refusal& report) {
  return report.diagnostic.message == "nothing was thrown";
}

bool has(std::string_view text, std::string_view part);

/// Ends the program with the status that CTest reports as skipped.
[[noreturn]] void skip(std::string_view reason);

/// A new directory, with a space and an accent in its name, that goes away again.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::string path(const std::string& name = "") const { return root_ + "/" + name; }
  std::string write(const std::string& name, std::string_view content) const;
  void link(const std::string& name, const std::string& target) const;

 private:
  std::string root_;
};

std::string read(const std::string& path);
std::vector<std::string> files_under(const std::string& directory);
std::string source_path(const std::string& name);
std::string build_path(const std::string& name);

/// For sm_90, with a compiler that all tests share.
cukiln::Image compile(const cukiln::Source& source, const cukiln::Options& options = {},
                      std::string_view target = "sm_90");
/// A module for sm_75 around `body`, which starts on line 4.
cukiln::Source ptx(std::string_view body, std::string name = "test.ptx");

/// An engine on the GPU. Skips if there is none.
cukiln::Engine gpu();
/// The device that CTest has chosen for a *_device_test.cpp. Skips if it is a GPU that is not
/// there.
cukiln::Engine device();
/// A new engine, on that device unless the options name another.
cukiln::Engine device(const cukiln::EngineOptions& options);

/// An entry point of the driver, for tests that act as a host with CUDA code of its own.
void* driver_symbol(const char* name);
template <class... Arguments>
int call_driver(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(driver_symbol(name))(arguments...);
}

}  // namespace test
