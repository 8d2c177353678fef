// Recording requests, warming a cache with them, using it read-only, and telling why it missed.
#include <unistd.h>

#include <filesystem>
#include <random>

#include "service/cache/request_list.hpp"
#include "support/command.hpp"
#include "support/numbers.hpp"

namespace {

struct ShippedCache {
  test::Scratch scratch{};
  std::string list = scratch.path("requests.jsonl");
  std::string site = scratch.path("site");
  std::string folder = site + "/images-" + std::to_string(geteuid());

  cukiln::CacheOptions recording() const { return {.enabled = false, .record = list}; }
  cukiln::CacheOptions of_user() const {
    return {.directory = scratch.path("user"), .memory_bytes = 0, .read_only = {site}};
  }
  cukiln::CacheCounts warm(const std::vector<std::string>& gpus = {}) const {
    return cukiln::warm_cache(list, gpus, {.cache = {.directory = site}});
  }
  /// `cukiln compile` on a GPU that is sm_90.
  test::JsonOutcome compile_on_gpu(const std::string& path, test::Words environment = {}) const {
    environment.insert(environment.end(), {"CUKILN_CACHE_DIR=" + scratch.path("user"),
                                           "CUKILN_CACHE_READ_ONLY=" + site});
    return test::cukiln_json({"compile", path}, test::with_fake_driver(environment));
  }
};

bool is_hit(const cukiln::Image& image) {
  return image.cache() == cukiln::CacheUse::hit;
}

}  // namespace

TEST_CASE("a recorded request is the same request, whatever it holds") {
  const ShippedCache shipped;
  const auto& scratch = shipped.scratch;
  scratch.write("include/disk.h", "#define DISK 1\n");
  const auto unit =
      test::compile({"f.cu", "__device__ int f() { return 1; }"}, {.nvrtc_options = {"-rdc=true"}});
  const std::vector<cukiln::Job> jobs{
      {cukiln::Source::file(scratch.write(
           "\"k\" é.cu", "\xEF\xBB\xBF// \xE9\r\ntemplate <int> __global__ void k() {}\r\n")),
       {.kernels = {"k<1>"}, .fast_math = true, .checked = true}},
      {test::storing("DISK + MEMORY + FOUND + D + E",
                     "#include <disk.h>\n#include <memory.h>\n#include <found.h>\n#if 0\n#include "
                     "<no.h>\n#endif")
           .with_defaults({"E=4"}),
       {.defines = {{"D", 2.5}},
        .headers = {{"memory.h", "#define MEMORY 2\n"}},
        .include_dirs = {scratch.path("include")},
        .find_header =
            [](std::string_view name) {
              return name == "found.h" ? std::optional<std::string>("#define FOUND 3\n")
                                       : std::nullopt;
            },
        .nvrtc_options = {"-std=c++20"}}},
      {{"main.cu", "__device__ int f(); __global__ void k(int* x) { *x = f(); }"},
       {.link = {{"f.ptx", unit.ptx().at(0)}}, .linker_options = {"-O3"}}},
      {{"k.cubin", test::compile({"k.cu", "__global__ void k() {}"}).cubin()}}};
  for (int run = 0; run < 2; ++run)
    cukiln::Compiler({.cache = shipped.recording()}).compile_all(jobs, "sm_90");
  CHECK(cukiln::detail::read_request_list(shipped.list).size() == 3);
  CHECK(shipped.warm().misses == 3);
  CHECK(shipped.warm().disk_hits == 3);

  const cukiln::Compiler user({.cache = shipped.of_user()});
  user.compile_all(jobs, "sm_90");
  CHECK(user.cache_counts().misses == 0);
  CHECK(!std::filesystem::exists(scratch.path("user")));
}

TEST_CASE("a list from the emulator warms a cache for GPUs, other drivers and other users' paths") {
  const ShippedCache shipped;
  const auto plain = shipped.scratch.write("plain.cu", "__global__ void k() {}");
  const auto sized = shipped.scratch.write("sized.cu", "__device__ int number = CUKILN_L2_BYTES;");
  const cukiln::Engine engine({.device = "emulator:sm_80", .cache = shipped.recording()});
  for (const auto& path : {plain, sized}) engine.compile(cukiln::Source::file(path));
  const auto warmed = test::cukiln_json({"cache", "warm", shipped.list, "--arch", "sm_80,sm_90"},
                                        {"CUKILN_CACHE_DIR=" + shipped.site});
  CHECK(warmed.values.at("/compiled") == "4");

  CHECK(
      shipped
          .compile_on_gpu(plain, {"HOME=" + shipped.scratch.path(), "CONDA_PREFIX=" + shipped.site})
          .values.at("/cache") == "\"hit\"");
  CHECK(shipped.compile_on_gpu(sized).values.at("/cache") == "\"miss\"");
  const auto misses = cukiln::cache_misses(shipped.of_user());
  REQUIRE(misses.size() == 1);
  CHECK((misses[0].target == "sm_90 GPU" && test::has(misses[0].reason, "CUKILN_L2_BYTES was") &&
         test::has(misses[0].reason, shipped.folder)));
}

TEST_CASE("a read-only cache is used only if it is named, checked as strictly, and never changed") {
  const ShippedCache shipped;
  const auto source = test::storing("N", "#include <n.h>");
  const cukiln::Options options{.include_dirs = {shipped.scratch.path()}};
  shipped.scratch.write("n.h", "#define N 1\n");
  cukiln::Compiler({.cache = {.directory = shipped.site}}).compile(source, "sm_90", options);
  const auto hits = [&](int number, cukiln::CacheOptions cache) {
    cache.disk_bytes = 0;
    const auto image = cukiln::Compiler({.cache = cache}).compile(source, "sm_90", options);
    CHECK(test::stored_number(image) == number);
    return is_hit(image);
  };
  CHECK((hits(1, shipped.of_user()) && !hits(1, {})));
  shipped.scratch.write("n.h", "#define N 2\n");
  CHECK(!hits(2, shipped.of_user()));
  shipped.scratch.write("n.h", "#define N 1\n");

  auto entries = test::files_under(shipped.folder);
  std::erase(entries, shipped.folder + "/lock");
  using enum std::filesystem::perm_options;
  for (const auto& path : {shipped.folder, entries.at(0)}) {
    std::filesystem::permissions(path, std::filesystem::perms::others_write, add);
    CHECK(!hits(1, shipped.of_user()));
    std::filesystem::permissions(path, std::filesystem::perms::others_write, remove);
    CHECK(hits(1, shipped.of_user()));
  }
  auto bytes = test::read(entries[0]);
  bytes[bytes.find("number = 1") + 9] = '7';
  shipped.scratch.write(entries[0].substr(shipped.scratch.path().size()), bytes);
  CHECK(!hits(1, shipped.of_user()));
  CHECK((test::read(entries[0]) == bytes));
}

TEST_CASE("warming refuses what it cannot store or read") {
  const ShippedCache shipped;
  cukiln::Compiler({.cache = shipped.recording()})
      .compile(test::storing("sizeof(__TIME__)"), "sm_90");
  REFUSAL(shipped.warm()).is("file-error").says("is not in the cache").says("__TIME__");
  REFUSAL(shipped.warm({"sm_90a"})).is("invalid-option").says("write sm_90");
  const auto line = test::read(shipped.list);
  shipped.scratch.write("requests.jsonl", line + line.substr(0, 50));
  REFUSAL(shipped.warm()).is("file-error").at("requests.jsonl", 2);
  REFUSAL(cukiln::Compiler({.cache = {.record = shipped.list + "/x"}})
              .compile(test::storing("1"), "sm_90"))
      .says("cannot record");
  test::cukiln_json({"cache", "warm"}).refusal(2).says("needs a list");
}

TEST_CASE("a list of version 1 opens as it is saved, and a changed one is read or refused") {
  const test::Scratch scratch;
  const std::string line =
      R"({"version":1,"for":"named","target":"sm_90","device":{},"source":{"name":"k.cu","path":"","content":[47,47,233],"defines":[],"nvrtc_options":[]},)"
      R"("kernels":["k"],"defines":[["N","1"]],"headers":[],"include_dirs":[],"found_headers":[["h","//"]],"link":[],"lto":false,"fast_math":true,"checked":false,"nvrtc_options":[],"linker_options":[]})";
  const auto read = [&scratch](const std::string& text) {
    return cukiln::detail::read_request_list(scratch.write("list", text));
  };
  const auto requests = read("\xEF\xBB\xBF" + line + "\r\n\r\n" + line);
  REQUIRE(requests.size() == 2);
  CHECK((requests[0].source.content() == "//\xE9" && requests[0].options.find_header("h") == "//"));

  std::mt19937 random(19);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    auto changed = line;
    const auto part = line.substr(random() % line.size(), random() % 8);
    changed.replace(random() % line.size(), random() % 8, part);
    try {
      read(changed);
    } catch (const cukiln::Error& error) {
      refused += error.code() == "file-error" ? 1 : 0;
    }
  }
  CHECK(refused > 500);
}

TEST_CASE("a miss is explained by the nearest entry that was there") {
  const test::Scratch scratch;
  const cukiln::CacheOptions cache{.directory = scratch.path("cache")};
  const cukiln::Compiler compiler({.cache = cache});
  const auto why = [&](const std::string& value, int size, const char* target = "sm_90") {
    CHECK(!is_hit(
        compiler.compile(test::storing(value, "#include <n.h>"), target,
                         {.defines = {{"SIZE", size}},
                          .include_dirs = {scratch.path("first"), scratch.path("second")}})));
    return cukiln::cache_misses(cache).at(0).reason;
  };
  scratch.write("second/n.h", "#define N 1\n");
  CHECK(test::has(why("N", 1), "it is new"));
  CHECK(why("N + 1", 1) == "another text of the source");
  CHECK(why("N", 2) == "the list of defines was 'SIZE=1', and is 'SIZE=2'");
  CHECK(why("N", 2, "sm_80") == "the target was 'sm_90', and is 'sm_80'");
  scratch.write("second/n.h", "#define N 2\n");
  CHECK(why("N", 2).ends_with("second/n.h has changed"));
  scratch.write("first/n.h", "#define N 3\n");
  CHECK(test::has(why("N", 2), "first/n.h is new"));

  const test::Words environment{"CUKILN_CACHE_DIR=" + cache.directory};
  CHECK(test::has(test::cukiln_command({"cache", "why", "k.cu"}, environment).out,
                  "k.cu for sm_80: the target was"));
  CHECK(!test::cukiln_json({"cache", "why", "other.cu"}, environment)
             .values.contains("/misses/0/reason"));
}
