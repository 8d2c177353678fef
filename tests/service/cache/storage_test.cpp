#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

namespace files = std::filesystem;

struct CacheOnDisk {
  test::Scratch scratch{};
  cukiln::CacheOptions options{.directory = scratch.path("cache"), .memory_bytes = 0};
  std::string folder = "cache/images-" + std::to_string(geteuid());
  test::Words environment{"CUKILN_CACHE_DIR=" + options.directory};

  /// Checks that the result is right.
  static bool hits(const cukiln::Compiler& compiler, int number) {
    const auto image = compiler.compile(test::storing(std::to_string(number)), "sm_90");
    CHECK(test::stored_number(image) == number);
    return image.cache() == cukiln::CacheUse::hit;
  }
  bool hits(int number) const { return hits(cukiln::Compiler({.cache = options}), number); }

  std::vector<std::string> entries() const {
    auto paths = test::files_under(scratch.path(folder));
    std::erase(paths, scratch.path(folder + "/lock"));
    return paths;
  }

  test::Words command(const std::string& text) const {
    return {test::build_path("bin/cukiln"),
            "compile",
            scratch.write("k.cu", text),
            "--arch",
            "sm_90",
            "--json"};
  }
};

}  // namespace

TEST_CASE("a damaged entry costs one recompile") {
  const CacheOnDisk cache;
  cache.hits(2);
  const auto other = test::read(cache.entries().at(0));
  cukiln::clear_cache(cache.options);
  cache.hits(1);
  const auto path = cache.entries().at(0);
  const auto whole = test::read(path);
  auto wrong_number = whole;
  wrong_number[whole.find("number = 1") + 9] = '7';
  for (const auto& damaged : {std::string(), whole.substr(0, whole.size() / 2), whole + "x",
                              std::string(whole.size(), '\0'), wrong_number, other}) {
    cache.scratch.write(path.substr(cache.scratch.path().size()), damaged);
    CHECK(!cache.hits(1));
    CHECK(cache.hits(1));
  }
  cache.scratch.write(cache.folder + "/lock", "nonsense");
  CHECK((!cache.hits(3) && cache.hits(3) && cache.hits(1)));
}

TEST_CASE("the directory is private, and one that others can write to is not used") {
  const CacheOnDisk cache;
  cache.hits(1);
  CHECK(files::status(cache.scratch.path(cache.folder)).permissions() == files::perms::owner_all);
  files::permissions(cache.scratch.path(cache.folder), files::perms::all);
  CHECK(!cache.hits(1));
  REFUSAL(cukiln::cache_info(cache.options)).is("file-error").says("other users can write");
}

TEST_CASE("a directory that cannot be written costs a recompile, and one line in the log") {
  const test::Scratch scratch;
  int warnings = 0;
  const cukiln::Compiler compiler(
      {.log = {cukiln::LogLevel::warning, [&](auto, auto) { ++warnings; }},
       .cache = {.directory = scratch.write("a file", "") + "/cache"}});
  CHECK((!CacheOnDisk::hits(compiler, 1) && !CacheOnDisk::hits(compiler, 2)));
  CHECK(CacheOnDisk::hits(compiler, 1));
  CHECK(warnings == 1);
}

TEST_CASE("alone: no room" * doctest::skip()) {
  const CacheOnDisk cache;
  const cukiln::Compiler compiler({.cache = cache.options});
  CacheOnDisk::hits(compiler, 1);  // Its worker keeps the old limit.
  const rlimit small{2000, 2000};
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  CHECK((!CacheOnDisk::hits(compiler, 2) && !CacheOnDisk::hits(compiler, 2)));
  CHECK(!cache.hits(3));
  CHECK(cache.entries().size() == 1);
}

TEST_CASE("a write that finds no room leaves nothing behind") {
  test::run_alone("alone: no room");
}

TEST_CASE("both caches keep to their bounds, and drop what was used longest ago") {
  CacheOnDisk cache;
  cache.hits(1);
  const auto size = cukiln::cache_info(cache.options).bytes;
  const cukiln::Compiler in_memory({.cache = {.memory_bytes = size * 5 / 2, .disk_bytes = 0}});
  std::string history;
  for (const int number : {1, 2, 1, 3, 1, 2})
    history += CacheOnDisk::hits(in_memory, number) ? 'h' : 'm';
  CHECK(history == "mmhmhm");

  cache.options.disk_bytes = 4 * ((size + 4095) / 4096 * 4096);
  const cukiln::Compiler on_disk({.cache = cache.options});
  for (int number = 2; number <= 9; ++number) {
    CHECK(!CacheOnDisk::hits(on_disk, number));
    for (const auto& path : cache.entries())
      files::last_write_time(path, files::last_write_time(path) - std::chrono::hours(1));
    CHECK(CacheOnDisk::hits(on_disk, 1));
    CHECK(cukiln::cache_info(cache.options).bytes <= cache.options.disk_bytes);
  }
  CHECK((CacheOnDisk::hits(on_disk, 9) && !CacheOnDisk::hits(on_disk, 2)));
}

TEST_CASE("info and clear see the entries and what a killed writer left, and nothing else") {
  const CacheOnDisk cache;
  const auto command = [&](const char* action) {
    return test::cukiln_json({"cache", action}, cache.environment).values;
  };
  CHECK(command("clear")["/entries"] == "0");
  CHECK(!files::exists(cache.options.directory));
  cache.hits(1);
  const auto entry = cache.entries().at(0);
  files::copy_file(entry, entry + ".7-7.partial");
  const std::vector foreign{cache.scratch.write("cache/tuning.json", "{}"),
                            cache.scratch.write(cache.folder + "/notes.partial", "mine")};
  CHECK(cache.hits(1));
  CHECK(command("info")["/bytes"] == std::to_string(2 * files::file_size(entry)));
  CHECK(command("clear")["/entries"] == "1");
  CHECK(cache.entries() == std::vector{foreign[1]});
  CHECK(files::exists(foreign[0]));
  CHECK(!cache.hits(1));
}

TEST_CASE("the command says whether it hit, and --no-cache neither reads nor writes") {
  const CacheOnDisk cache;
  auto command = cache.command(test::storing("1").content());
  auto without = command;
  without.emplace_back("--no-cache");
  CHECK(test::has(test::run(without, cache.environment).out, R"("cache":"off")"));
  CHECK(!files::exists(cache.options.directory));
  CHECK(test::has(test::run(command, cache.environment).out, R"("cache":"miss")"));
  CHECK(test::has(test::run(command, cache.environment).out, R"("cache":"hit")"));
  CHECK(test::has(test::run(without, cache.environment).out, R"("cache":"off")"));
  test::run(command, {"CUKILN_CACHE_DIR=", "XDG_CACHE_HOME=" + cache.scratch.path("xdg")});
  CHECK(cukiln::cache_info({.directory = cache.scratch.path("xdg/cukiln")}).entries == 1);
}

TEST_CASE("many processes compile a kernel once") {
  const CacheOnDisk cache;
  const auto command = cache.command(test::storing("1").content());
  std::map<int, std::string> outputs;
  for (int rank = 0; rank < 8; ++rank) {
    const auto out = cache.scratch.write(std::to_string(rank), "");
    outputs[test::start(command, cache.environment, out)] = out;
  }
  int misses = 0;
  for (const auto& [process, out] : outputs) {
    CHECK(test::finish(process) == 0);
    misses += test::has(test::read(out), R"("cache":"hit")") ? 0 : 1;
  }
  CHECK(misses == 1);
}

TEST_CASE("a lock's holder that is killed or stopped blocks nobody") {
  for (const int signal : {SIGKILL, SIGSTOP}) {
    const CacheOnDisk cache;
    cache.scratch.write("slow.h", test::macro_bomb());
    auto command = cache.command("#include \"slow.h\"\n");
    const int holder = test::start(command, cache.environment);
    REQUIRE(test::eventually([holder] { return !test::workers_of(holder).empty(); }));
    kill(holder, SIGSTOP);
    cache.scratch.write("slow.h", "");
    if (signal == SIGSTOP) command.emplace_back("--timeout=2");
    const int waiter = test::start(command, cache.environment);
    kill(holder, signal);
    CHECK(test::finish(waiter) == 0);
    CHECK(cache.entries().size() == 1);
    kill(holder, SIGKILL);
    test::finish(holder);
  }
}
