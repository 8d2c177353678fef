// A plug-in that holds an engine in static objects, which go only as it is unloaded.
#include <cukiln/cukiln.hpp>

#include <cstdio>
#include <string>
#include <vector>

namespace {

struct Held {
  cukiln::Engine engine{{.reload = {.enabled = true}}};
  cukiln::Buffer<int> result = engine.zeros<int>(1 << 16);
  cukiln::Kernel kernel{};
  cukiln::Future<cukiln::Image> in_flight{};
};

}  // namespace

/// Returns `value`, by way of the kernel in the file; or else -1.
extern "C" [[gnu::visibility("default")]] int plugin_run(const char* path, int value) try {
  static Held held;
  // One round in four starts a worker, and one in ten is unloaded in the middle of a compile.
  const auto source = cukiln::Source::file(path);
  held.kernel = held.engine.kernel(source, "store", {.defines = {{"BASE", value / 4 * 4}}});
  held.kernel(cukiln::threads(1), held.result, value % 4);
  const int result = held.result.download()[0];
  if (value % 10 == 5)
    held.in_flight = held.engine.compile_async(source, {.defines = {{"BASE", -value}}});
  try {
    held.kernel(cukiln::threads(1), held.result);
  } catch (const cukiln::Error&) {
    return result;
  }
  return -1;
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return -1;
}
