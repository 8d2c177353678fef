#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "fuzz/targets.hpp"
#include "platform/process.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const auto target = std::map<std::string, void (*)(std::string_view)>{
      {"ptx", fuzz::ptx},
      {"binary", fuzz::binary},
      {"log", fuzz::log},
      {"source", fuzz::source}}.at(cukiln::detail::environment("CUKILN_FUZZ"));
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
