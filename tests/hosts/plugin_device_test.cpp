#include <map>
#include <sstream>

#include "support/command.hpp"

namespace {

std::map<std::string, long> left_by_plugin(const std::string& plugin, int rounds,
                                           bool host_has_cuda) {
  const test::Scratch scratch;
  test::Words command{
      test::build_path("bin/plugin_host"), test::build_path("lib/lib" + plugin + ".so"),
      scratch.write("store.cu", "__global__ void store(int* x, int n) { *x = BASE + n; }"),
      std::to_string(rounds)};
  if (host_has_cuda) command.emplace_back("cuda");
  // The C library would count its own spare blocks as in use.
  const auto outcome =
      test::run(command, {"CUKILN_CACHE_DIR=" + scratch.path("cache"),
                          "GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.arena_max=1"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.err.empty());
  MESSAGE(plugin, ":\n", outcome.out);
  std::map<std::string, long> left;
  std::istringstream lines(outcome.out);
  for (std::string name; lines >> name;) lines >> left[name];
  CHECK(left.at("right") == rounds);
  CHECK(left.at("unloaded") == rounds);
  CHECK(left.at("with_children") == 0);
  CHECK(left.at("threads") <= 0);
  CHECK(left.at("descriptors") <= 0);
  return left;
}

}  // namespace

TEST_CASE("a plug-in that holds an engine is loaded and unloaded 100 times and leaves nothing") {
  const bool on_gpu = !test::device().device().emulated;
  for (const std::string plugin : {"plugin_shared", "plugin_static"}) {
    INFO(plugin);
    const auto left = left_by_plugin(plugin, 100, on_gpu);
    CHECK(left.at("threads_in_all") <= 0);
    CHECK(left.at("device") <= 0);
    // The shared library stays, and its emulator remembers the latest 16,384 frees.
    CHECK(left.at("heap") < (plugin == "plugin_shared" || on_gpu ? 32'768 : 1'024));
  }
  // Each of these rounds makes a context and ends it.
  if (on_gpu) left_by_plugin("plugin_static", 4, false);
}
