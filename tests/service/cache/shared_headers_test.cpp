#include "support/shared_headers.hpp"

#include <sys/resource.h>

#include <csignal>
#include <fstream>

#include "support/numbers.hpp"

namespace {

/// Sources that include one header, which is large enough to be precompiled.
struct HeavyHeader : test::HeaderCache {
  cukiln::Options with{.include_dirs = {scratch.path("first"), scratch.path("second")}};

  explicit HeavyHeader(const std::string& text = "#define N 1") {
    if (!test::can_precompile()) test::skip("this NVRTC precompiles no headers");
    write("second/heavy.h", text);
  }
  void write(const std::string& name, const std::string& text) const {
    scratch.write(name, text + "\n//" + std::string(200'000, '.') + "\n");
  }
  /// With a variable, it would need a second header for its types.
  static cukiln::Source source(const std::string& value = "N") {
    return {"k.cu", fmt::format("#include <heavy.h>\n__global__ void k() {{ asm(\"// number = "
                                "%0;\" :: \"n\"(int({}))); }}\n",
                                value)};
  }
  /// The number, and "+" if the header was precompiled.
  std::string gives(const std::string& value = "N") {
    const int number = test::stored_number(compile(source(value), with));
    return std::to_string(number) + (was_precompiled ? "+" : "");
  }
  std::string gives_with(std::vector<cukiln::Define> defines, const std::string& value) {
    with.defines = std::move(defines);
    return gives(value);
  }

  int start_command(int number, const std::string& log = "/dev/null") const {
    const auto name = fmt::format("k{}.cu", number);
    return test::start({test::build_path("bin/cukiln"), "compile", "-v", "--arch", "sm_90", "-I",
                        scratch.path("second"), "-o", scratch.path(name + ".ptx"),
                        scratch.write(name, source(fmt::format("N + {}", number)).content())},
                       {"CUKILN_CACHE_DIR=" + options.directory, "CUKILN_CACHE_HEADERS=1"},
                       "/dev/null", log);
  }
};

/// The process that is making a header for this folder; 0 if none is.
int maker_in(const std::string& folder) {
  std::error_code gone;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string name;
    std::ifstream(process.path() / "comm") >> name;
    if (name != "cukiln-headers") continue;
    for (std::filesystem::directory_iterator file(process.path() / "fd", gone), end;
         !gone && file != end; file.increment(gone)) {
      if (std::filesystem::equivalent(*file, folder, gone))
        return std::stoi(process.path().filename());
      gone.clear();
    }
  }
  return 0;
}

}  // namespace

TEST_CASE("a header that one worker precompiled serves the next, and is never stale") {
  HeavyHeader heavy("#include <inner.h>\n#include <memory.h>\n#define N (INNER + MEMORY)");
  heavy.scratch.write("second/inner.h", "#define INNER 1\n");
  heavy.with.headers = {{"memory.h", "#define MEMORY 0\n"}};
  CHECK(heavy.gives() == "1");
  CHECK(cukiln::cache_info(heavy.options).headers == 1);
  CHECK(heavy.gives("N + 10") == "11+");
  CHECK(heavy.gives("__LINE__") == "2+");

  const auto inner = heavy.scratch.path("second/inner.h");
  const auto time = std::filesystem::last_write_time(inner);
  heavy.scratch.write("second/inner.h", "#define INNER 2\n");
  std::filesystem::last_write_time(inner, time);
  CHECK(heavy.gives() == "2");
  CHECK(heavy.gives() == "2+");
  heavy.scratch.write("first/inner.h", "#define INNER 3\n");
  CHECK(heavy.gives() == "3");
  heavy.with.headers = {{"memory.h", "#define MEMORY 10\n"}};
  CHECK(heavy.gives() == "13");
  CHECK(heavy.gives() == "13+");
  CHECK(cukiln::clear_cache(heavy.options).headers == 4);
  CHECK(heavy.headers().empty());
}

TEST_CASE("a damaged header is replaced, and never used") {
  HeavyHeader heavy("#define N 1234567");
  heavy.gives();
  const auto path = heavy.headers().at(0);
  const auto damage = [&path](const std::function<void(std::string&)>& change) {
    auto bytes = test::read(path);
    change(bytes);
    std::ofstream(path, std::ios::binary) << bytes;
  };
  const auto change_the_number = [](std::string& bytes) {
    REQUIRE(test::has(bytes, "1234567"));
    for (auto at = bytes.find("1234567"); at != std::string::npos; at = bytes.find("1234567", at))
      bytes[at] = '7';
  };
  for (const auto& change : std::vector<std::function<void(std::string&)>>{
           change_the_number, [](auto& bytes) { bytes.resize(bytes.size() / 2); },
           [](auto& bytes) { bytes.clear(); }, [](auto& bytes) { bytes.erase(0, 4096); },
           [](auto& bytes) { bytes[bytes.size() - 100] ^= 1; }}) {
    damage(change);
    CHECK(heavy.gives() == "1234567");
    CHECK(heavy.gives() == "1234567+");
  }

  // Also once a worker has checked it.
  const auto compiler = heavy.compiler();
  compiler.compile(HeavyHeader::source("1"), "sm_90", heavy.with);
  damage(change_the_number);
  CHECK(test::stored_number(compiler.compile(HeavyHeader::source("N + 0"), "sm_90", heavy.with)) ==
        1234567);
}

TEST_CASE("a worker that dies with a header from the disk is followed by one without") {
  HeavyHeader heavy;
  heavy.with.find_header = [](std::string_view) { return std::nullopt; };
  heavy.gives();
  int kills = 0;
  heavy.with.find_header = [&kills](std::string_view) {
    for (const int worker : test::workers_of(getpid())) kills += kill(worker, SIGBUS) == 0 ? 1 : 0;
    return "#define LATE 5\n";
  };
  // The name comes from a macro, so it is asked for after a first round.
  CHECK(heavy.gives("\n#define NAME <late.h>\n#include NAME\nLATE") == "5");
  CHECK(kills > 0);
  CHECK(heavy.headers().empty());
}

TEST_CASE("variants share a header unless it reads their macro") {
  HeavyHeader heavy(R"(#pragma GCC system_header
#define JOIN(a, b) a##b
#define QUOTE(x) #x
#define TEXT(x) QUOTE(x)
#ifdef TESTED
constexpr int tested = 1;
#endif
#define LATER TILE
#if JOIN(PAS, TED) == 2
constexpr int pasted = 20;
#else
constexpr int pasted = 10;
#endif
constexpr int quoted = sizeof(TEXT(JOIN(QUO, TED)));
#ifdef RESET
#undef RESET
#define RESET 100
#endif)");
  CHECK(heavy.gives_with({{"TILE", 1}, {"TESTED", 1}}, "TILE + LATER + tested") == "3");
  const auto first = heavy.headers();
  CHECK(heavy.gives_with({{"TILE", 2}, {"TESTED", 0}}, "TILE + LATER + tested + TESTED") == "5+");
  CHECK(heavy.gives_with({{"TILE", "sizeof(long)"}, {"TESTED", 0}}, "LATER") == "8+");
  CHECK((heavy.headers() == first));

  CHECK(heavy.gives_with({{"TILE", 1}, {"PASTED", 1}}, "TILE + pasted") == "11");
  CHECK(heavy.gives_with({{"TILE", 2}, {"PASTED", 1}}, "TILE + pasted") == "12+");
  CHECK(heavy.gives_with({{"TILE", 2}, {"PASTED", 2}}, "TILE + pasted") == "22");
  CHECK(heavy.gives_with({{"TILE", 3}, {"PASTED", 2}}, "TILE + pasted") == "23+");

  CHECK(heavy.gives_with({{"QUOTED", 1}}, "quoted") == "2");
  CHECK(heavy.gives_with({{"QUOTED", 123}}, "quoted") == "4");
  CHECK(heavy.gives_with({{"RESET", 1}}, "RESET") == "100");
  CHECK(heavy.gives_with({{"RESET", 1}}, "RESET") == "100+");
  CHECK(heavy.gives_with({{"PASTED", "TILE"}, {"TILE", 1}}, "pasted") == "10");
  CHECK(heavy.gives_with({{"PASTED", "TILE"}, {"TILE", 2}}, "pasted") == "20");
}

TEST_CASE("the compile for a source's types has a header of its own") {
  HeavyHeader heavy;
  for (const bool is_later : {false, true}) {
    CHECK(test::stored_number(
              heavy.compile(test::storing("N", "#include <heavy.h>"), heavy.with)) == 1);
    CHECK(heavy.was_precompiled == is_later);
  }
  REQUIRE(heavy.headers().size() == 2);
  for (const auto& path : heavy.headers()) CHECK(std::filesystem::file_size(path) > 1'000'000);
}

TEST_CASE("a header serves a source of another name, unless it holds that name") {
  for (const std::string text : {"\"none\"", "__BASE_FILE__"}) {
    HeavyHeader heavy("enum { N = sizeof(" + text + ") };");
    heavy.gives();
    const auto image = heavy.compile({"longer.cu", HeavyHeader::source().content()}, heavy.with);
    CHECK(heavy.was_precompiled == (text != "__BASE_FILE__"));
    CHECK(test::stored_number(image) ==
          (heavy.was_precompiled ? sizeof("none") : sizeof("longer.cu")));
  }
}

TEST_CASE("a header's warning is given by every process") {
  HeavyHeader heavy("#warning mind this");
  const auto source = HeavyHeader::source("1\n#warning and this\n");
  const auto first = heavy.compile(source, heavy.with).warnings();
  const auto later = heavy.compile(source, heavy.with).warnings();
  REQUIRE((heavy.was_precompiled && first.size() == 2 && later.size() == 2));
  for (const int i : {0, 1}) CHECK(cukiln::to_text(later[i]) == cukiln::to_text(first[i]));
}

TEST_CASE("headers take half of the cache at most, and one that is larger stays in memory") {
  HeavyHeader heavy;
  heavy.gives();
  const auto size = std::filesystem::file_size(heavy.headers().at(0));
  heavy.options.disk_bytes = 5 * size;
  for (const char* macro : {"A", "B", "C"}) CHECK(heavy.gives_with({{macro}}, "N") == "1");
  CHECK(heavy.headers().size() == 2);
  CHECK(heavy.gives() == "1+");

  heavy.options.disk_bytes = size;
  CHECK(heavy.gives_with({{"D"}}, "N") == "1");
  CHECK(cukiln::cache_info(heavy.options).bytes <= size);
  const auto compiler = heavy.compiler();
  for (const char* value : {"2", "3", "4"})
    compiler.compile(HeavyHeader::source(value), "sm_90", heavy.with);
  CHECK(heavy.was_precompiled);
}

TEST_CASE("alone: headers that cannot be written" * doctest::skip()) {
  HeavyHeader heavy;
  const rlimit small{64 << 20, 64 << 20};
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  CHECK(heavy.gives() == "1");
  CHECK(heavy.gives() == "1");
  CHECK(test::files_under(heavy.folder).size() == 2);  // The image and the lock.
}

TEST_CASE("without room for a header, none is begun") {
  if (!test::can_precompile()) test::skip("this NVRTC precompiles no headers");
  test::run_alone("alone: headers that cannot be written");
}

TEST_CASE("a maker that is killed leaves nothing, and the next one takes over") {
  HeavyHeader heavy("#include <cuda/std/tuple>\n#define N 1");
  heavy.compiler().compile(HeavyHeader::source(), "sm_90", heavy.with);
  int maker = 0;
  REQUIRE(test::eventually([&] { return (maker = maker_in(heavy.folder)) != 0; }));
  kill(maker, SIGKILL);
  heavy.await_makers();
  CHECK(heavy.headers().empty());
  CHECK(heavy.gives() == "1");
  CHECK(heavy.gives() == "1+");
}

TEST_CASE("16 commands at once leave one header behind, which the next 16 use") {
  const HeavyHeader heavy;
  for (const int first : {0, 16}) {
    std::map<int, int> commands;
    const auto log_of = [&heavy](int number) { return heavy.scratch.path(std::to_string(number)); };
    for (int number = first; number < first + 16; ++number) {
      heavy.scratch.write(std::to_string(number), "");
      commands[number] = heavy.start_command(number, log_of(number));
    }
    for (const auto& [number, command] : commands) {
      CHECK(test::finish(command) == 0);
      CHECK(test::has(test::read(heavy.scratch.path(fmt::format("k{}.cu.ptx", number))),
                      fmt::format("number = {};", number + 1)));
      if (first > 0) CHECK(test::has(test::read(log_of(number)), "were precompiled"));
    }
    heavy.await_makers();
    CHECK(heavy.headers().size() == 1);
  }
}

TEST_CASE("a read-only cache's headers serve too") {
  HeavyHeader heavy;
  heavy.gives();
  test::HeaderCache other;
  other.options.read_only = {heavy.options.directory};
  CHECK(test::stored_number(other.compile(HeavyHeader::source("N + 1"), heavy.with)) == 2);
  CHECK((other.was_precompiled && other.headers().empty()));
}
