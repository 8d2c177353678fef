#include "tune/store.hpp"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "support/mutate.hpp"
#include "support/tuning.hpp"

namespace {

std::string replaced_all(std::string text, const std::string& from, const std::string& to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string as_windows_saves(const std::string& text) {
  return "\xEF\xBB\xBF" + replaced_all(text, "\n", "\r\n");
}

std::string released_results() {
  return test::read(test::source_path("tests/cases/tuning/version_1.json"));
}

/// What the results in tests/cases/tuning/ are for.
const cukiln::Source as_tuned{"double.cu", R"(
__global__ void k(int* x, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (volatile int step = 0; step < WORK; step = step + 1) {}
  if (i < n) x[i] *= 2;
}
)"};

}  // namespace

TEST_CASE("the next start does no tuning, also after the cache is cleared") {
  const test::Scratch cache;
  const cukiln::EngineOptions options{.device = "emulator", .cache = {.directory = cache.path()}};
  test::TuningSetUp set_up{cukiln::Engine(options)};
  set_up.options.file = cache.path("tuning.json");
  CHECK(!set_up.tune().from_file);

  CHECK(cukiln::clear_cache(options.cache).entries == 2);
  set_up.engine = cukiln::Engine(options);
  set_up.options.progress = [](const cukiln::Trial&) { FAIL("a candidate ran"); };
  const auto tuning = set_up.tune();
  CHECK(tuning.from_file);
  CHECK(tuning.best["WORK"] == 0);
  CHECK(tuning.ranking.size() == 2);
  CHECK(set_up.engine.cache_counts().misses == 1);
  tuning.kernel(tuning.launch, set_up.x, 100);
  CHECK(set_up.x.download()[99] == 200);
}

TEST_CASE("a result serves one source, size, set of candidates and device") {
  test::TuningSetUp set_up(test::emulator());
  const auto first = set_up.options;
  const auto is_stored_with = [&](const std::function<void(cukiln::TuneOptions&)>& change) {
    set_up.options = first;
    change(set_up.options);
    return set_up.tune().from_file;
  };
  CHECK(!set_up.tune().from_file);
  CHECK(set_up.tune({"elsewhere.cu", as_windows_saves(test::doubling.content())}).from_file);
  CHECK(!set_up.tune({"double.cu", test::doubling.content() + ";"}).from_file);
  CHECK(!is_stored_with([&](auto& options) { options.arguments = {set_up.x.subview(0, 99), 99}; }));
  CHECK(!is_stored_with([](auto& options) { options.problem = "gro\xDF"; }));
  CHECK(is_stored_with([](auto& options) { options.problem = "gro\xDF"; }));
  CHECK(!is_stored_with([](auto& options) { options.candidates.pop_back(); }));
  CHECK(!is_stored_with([](auto& options) { options.compile.fast_math = true; }));
  CHECK(!is_stored_with([](auto& options) { options.retune = true; }));
  CHECK(is_stored_with([](auto&) {}));

  const cukiln::detail::TuningStore store(first.file);
  auto key = cukiln::detail::key_of_tuning(set_up.engine.device(), test::doubling, "k", first);
  const auto emulator = key.device;
  CHECK(store.find(key, first.candidates));
  key.device.emulated = false;  // Even a GPU that is like the emulator in all else.
  CHECK(!store.find(key, first.candidates));
  key.device = emulator;
  key.device.name = "Another";
  CHECK(!store.find(key, first.candidates));
}

TEST_CASE("an edit of a header counts, and its place and line endings do not") {
  test::TuningSetUp set_up(test::emulator());
  const auto is_stored_in = [&](const std::string& folder, const std::string& header) {
    set_up.scratch.write(folder + "/body.cuh", header);
    return set_up
        .tune(cukiln::Source::file(set_up.scratch.write(folder + "/k.cu", "#include \"body.cuh\"")))
        .from_file;
  };
  CHECK(!is_stored_in("a", test::doubling.content()));
  CHECK(is_stored_in("b", as_windows_saves(test::doubling.content())));
  CHECK(!is_stored_in("b", test::doubling.content() + ";"));
}

TEST_CASE("a file of each version serves, as it is and as an editor saves it") {
  test::TuningSetUp set_up(test::emulator());
  int checks = 0;
  set_up.options.reference = [&] {
    ++checks;
    set_up.x.upload(test::tabulate(100, [](int i) { return 2 * (i + 1); }));
  };
  for (const auto& path : test::files_under(test::source_path("tests/cases/tuning"))) {
    const bool is_verified = !path.ends_with("version_1.json");
    for (const auto& text : {test::read(path), as_windows_saves(test::read(path))}) {
      set_up.options.file = set_up.scratch.write("shipped.json", text);
      checks = 0;
      for (int start = 0; start < 2; ++start) {
        const auto tuning = set_up.tune(as_tuned);
        CHECK(tuning.from_file);
        CHECK(tuning.best["WORK"] == 0);
        CHECK(tuning.ranking.at(1).microseconds == 12298.63);
      }
      CHECK(checks == (is_verified ? 0 : 1));
      CHECK((test::read(set_up.options.file) == text) == is_verified);
    }
  }
}

TEST_CASE("a file that cannot be read is refused and left alone") {
  test::TuningSetUp set_up(test::emulator());
  const auto refusal_of = [&](const std::string& text) {
    set_up.options.file = set_up.scratch.write("odd.json", text);
    auto refusal = REFUSAL(set_up.tune(as_tuned)).is("file-error");
    CHECK(test::read(set_up.options.file) == text);
    return refusal;
  };
  refusal_of("{\n<<<<<<< HEAD\n}").at("odd.json", 2).says("not JSON");
  refusal_of(R"({"name": "another program's"})").says("\"format\"");
  refusal_of(replaced_all(released_results(), "\"version\": 1", "\"version\": 3"))
      .says("version 3");
  refusal_of(replaced_all(released_results(), "ranking", "rank")).says("'ranking'");
  refusal_of(std::string(100'000, '[')).says("nests deeper");
  refusal_of(std::string("\xFF\xFE{\0}\0", 6)).says("UTF-16");

  const cukiln::detail::TuningStore store(set_up.options.file);
  const auto key =
      cukiln::detail::key_of_tuning(set_up.engine.device(), test::doubling, "k", set_up.options);
  std::mt19937 random(3);
  for (int i = 0; i < 300; ++i) {
    set_up.scratch.write("odd.json", test::mutated(released_results(), random, "{}[]\",:-1e9 n"));
    try {
      store.find(key, set_up.options.candidates);
    } catch (const cukiln::Error& error) {
      CHECK(error.code() == "file-error");
    }
  }
}

TEST_CASE("a result that cannot be stored is still returned") {
  test::TuningSetUp set_up(test::emulator());
  set_up.options.file = set_up.scratch.write("file", "") + "/tuning.json";
  const auto tuning = set_up.tune();
  CHECK(tuning.best["WORK"] == 0);
  CHECK(tuning.file.empty());
  test::Refusal{tuning.warnings.at(0)}.is("file-error").says("not stored");
}

TEST_CASE("writers in many processes and threads lose nothing") {
  const test::Scratch scratch;
  const auto path = scratch.write("real.json", replaced_all(released_results(), "\"format\"",
                                                            "\"note\": \"ours\", \"format\""));
  scratch.link("link.json", path);
  chmod(path.c_str(), 0640);
  const cukiln::detail::TuningStore store(scratch.path("link.json"));
  const auto candidates = cukiln::combinations({{"A", {1}}});
  const auto key_of = [](int number) {
    return cukiln::detail::TuningKey{{}, "k", "", std::to_string(number)};
  };
  const auto write_from = [&](int first) {
    for (int i = first; i < first + 5; ++i)
      store.store(key_of(i), {{.ranking = {{candidates[0], 1.0 * i}}}, ""});
  };
  std::vector<int> children;
  for (int process = 0; process < 3; ++process) {
    if (children.emplace_back(fork()) != 0) continue;
    write_from(5 * process);
    _exit(0);
  }
  std::thread other(write_from, 15);
  write_from(20);
  other.join();
  for (const int child : children) waitpid(child, nullptr, 0);

  for (int i = 0; i < 25; ++i)
    CHECK(store.find(key_of(i), candidates).value().tuning.ranking[0].microseconds == i);
  for (const auto* kept : {"ours", "cukiln emulator"}) CHECK(test::has(test::read(path), kept));
  struct stat status {};
  CHECK((stat(path.c_str(), &status) == 0 && (status.st_mode & 0777) == 0640));
  CHECK(test::files_under(scratch.path()).size() == 2);
}
