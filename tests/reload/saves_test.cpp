// Which changes on disk lead to a reload. No device has a part in that, so the emulator serves.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <thread>

#include "support/command.hpp"
#include "support/live.hpp"
#include "support/numbers.hpp"

namespace {

struct Saves : test::Live {
  Saves() : Live({.device = "emulator"}) {}

  static std::string text(int value) { return test::kernel_storing(std::to_string(value)); }
  static void pause(int milliseconds) {
    std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
  }
};

}  // namespace

TEST_CASE_FIXTURE(Saves, "each way to save gives one reload") {
  const auto kernel = open(text(0)).kernel("k");
  const auto path = files.path("k.cu");
  CHECK(run(kernel) == 0);
  save("k.cu", text(1));
  CHECK(run_next(kernel) == 1);

  files.write("k.cu", text(2));
  CHECK(run_next(kernel) == 2);

  std::filesystem::remove(path);
  pause(30);
  files.write("k.cu", text(3));
  CHECK(run_next(kernel) == 3);

  std::filesystem::rename(path, path + "~");  // As vim does.
  files.write("k.cu", text(4));
  std::filesystem::remove(path + "~");
  CHECK(run_next(kernel) == 4);

  std::ofstream slow(path);
  pause(30);
  slow << text(5).substr(0, 20) << std::flush;
  pause(30);
  slow << text(5).substr(20);
  slow.close();
  CHECK(run_next(kernel) == 5);

  save("k.cu", "\xEF\xBB\xBF// é\r\n__global__ void k(int* out) {\r\n  *out = 6;\r\n}\r\n");
  CHECK(run_next(kernel) == 6);
  CHECK(unheard() == 0);
}

TEST_CASE_FIXTURE(Saves, "a save that changes nothing reloads nothing") {
  const auto kernel = open(text(1)).kernel("k");
  save("k.cu", text(1));
  files.write("k.cu", text(1));
  files.write("other.cu", text(9));
  REQUIRE(utimensat(AT_FDCWD, files.path("k.cu").c_str(), nullptr, 0) == 0);
  pause(400);
  save("k.cu", text(2));
  CHECK(run_next(kernel) == 2);
  CHECK(unheard() == 0);
}

TEST_CASE_FIXTURE(Saves, "the last save of a burst wins, and no earlier one comes after a later") {
  const auto kernel = open(text(0)).kernel("k");
  for (int value = 1; value <= 40; ++value) {
    save("k.cu", text(value));
    pause(value % 4 * 5);
  }
  for (int seen = 0; seen < 40;) {
    const int now = run_next(kernel);
    CHECK(now >= seen);
    seen = now;
  }
  pause(100);
  CHECK(run(kernel) == 40);
}

TEST_CASE_FIXTURE(Saves, "links are followed, to wherever they lead now") {
  files.write("one/real.cu", text(1));
  files.write("two/real.cu", text(3));
  files.link("current", "one");
  files.link("k.cu", "current/real.cu");
  const auto kernel = engine.kernel(cukiln::Source::file(files.path("k.cu")), "k");
  save("one/real.cu", text(2));
  CHECK(run_next(kernel) == 2);
  files.link("next", "two");
  std::filesystem::rename(files.path("next"), files.path("current"));
  CHECK(run_next(kernel) == 3);
  save("two/real.cu", text(4));
  CHECK(run_next(kernel) == 4);
  save("k.cu", text(5));
  CHECK(run_next(kernel) == 5);
}

TEST_CASE_FIXTURE(Saves, "a folder that is removed and made again is still followed") {
  const auto kernel = engine.kernel(cukiln::Source::file(save("a/b/k.cu", text(1))), "k");
  std::filesystem::remove_all(files.path("a"));
  refuse().is("file-error").says("k.cu");
  CHECK(run(kernel) == 1);
  for (const int value : {2, 3}) {
    save("a/b/k.cu", text(value));
    CHECK(run_next(kernel) == value);
  }
}

TEST_CASE_FIXTURE(Saves, "a change that sends no event and keeps the size is found") {
  const auto path = save("k.cu", text(1));
  const int file = ::open(path.c_str(), O_RDWR | O_CLOEXEC);
  void* mapping = mmap(nullptr, text(1).size(), PROT_WRITE, MAP_SHARED, file, 0);
  REQUIRE(mapping != MAP_FAILED);
  const auto kernel = engine.kernel(cukiln::Source::file(path), "k");
  for (const int value : {2, 3}) {
    pause(20);
    std::memcpy(mapping, text(value).data(), text(value).size());
    CHECK(run_next(kernel) == value);
  }
  munmap(mapping, text(1).size());
  close(file);
}

TEST_CASE_FIXTURE(Saves, "the headers are followed as they come and go, also after a failure") {
  save("a.cuh", "#include \"deep/b.cuh\"\n");
  save("deep/b.cuh", "#define VALUE 1\n");
  const auto kernel = open(test::kernel_storing("VALUE", "#include \"a.cuh\"")).kernel("k");
  save("deep/b.cuh", "#define VALUE 2\n");
  CHECK(run_next(kernel) == 2);

  save("k.cu", test::kernel_storing("VALUE", "#include \"new/c.cuh\""));
  refuse().is("missing-header").at("k.cu", 1);
  save("new/c.cuh", "\nconstexpr int VALUE = oops;\n");
  refuse().is("compile-error").at("c.cuh", 2);
  CHECK(run(kernel) == 2);
  save("new/c.cuh", "constexpr int VALUE = 3;\n");
  CHECK(run_next(kernel) == 3);

  save("deep/b.cuh", "#error no longer included\n");
  pause(100);
  save("new/c.cuh", "constexpr int VALUE = 4;\n");
  CHECK(run_next(kernel) == 4);
  CHECK(unheard() == 0);
}

TEST_CASE_FIXTURE(Saves, "a new header that hides another is an edit") {
  save("late/v.cuh", "#define VALUE 1\n");
  save("early/other.cuh", "");
  const auto kernel = open(test::kernel_storing("VALUE", "#include <v.cuh>"),
                           {.include_dirs = {files.path("early"), files.path("late")}})
                          .kernel("k");
  save("early/v.cuh", "#define VALUE 2\n");
  CHECK(run_next(kernel) == 2);
}

TEST_CASE_FIXTURE(Saves, "linked files, given headers and the headers of a string are followed") {
  const auto unit = [](int value) {
    return fmt::format("__device__ int f() {{ return {}; }}", value);
  };
  const auto kernel = engine.kernel(
      {"string.cu", test::kernel_storing("f() + A + B",
                                         "#include <a.cuh>\n#include <b.cuh>\n"
                                         "__device__ int f();")},
      "k",
      {.headers = {cukiln::Source::embedded("a.cuh", "#define A 10", save("a", "#define A 10"))},
       .include_dirs = {std::filesystem::path(save("b.cuh", "#define B 100")).parent_path()},
       .link = {cukiln::Source::file(save("f.cu", unit(1)))}});
  save("f.cu", unit(2));
  CHECK(run_next(kernel) == 112);
  save("a", "#define A 20");
  CHECK(run_next(kernel) == 122);
  save("b.cuh", "#define B 200");
  CHECK(run_next(kernel) == 222);
}

TEST_CASE_FIXTURE(Saves, "PTX files and bundles are followed") {
  const auto write_both = [this](int value) {
    const cukiln::Source source("k.cu", text(value));
    save("k.ptx", test::compile(source).ptx()[0]);
    cukiln::Compiler().write_bundle(files.path("k.bundle"), source, {"sm_90"});
  };
  write_both(1);
  const auto from_ptx = engine.kernel(cukiln::Source::file(files.path("k.ptx")), "k");
  const auto from_bundle = engine.kernel(cukiln::Source::file(files.path("k.bundle")), "k");
  write_both(2);
  accept();
  accept();
  CHECK((run(from_ptx) == 2 && run(from_bundle) == 2));
}

TEST_CASE_FIXTURE(Saves, "a compile that never ends gives way to the next save") {
  const auto kernel = open(text(1)).kernel("k");
  save("bomb.cuh", test::macro_bomb());
  save("k.cu", test::kernel_storing("2", "#include \"bomb.cuh\""));
  pause(100);
  save("bomb.cuh", "");
  CHECK(run_next(kernel) == 2);
}

TEST_CASE_FIXTURE(Saves, "an embedded source follows its file if that is there") {
  const auto path = save("k.cu", text(2));
  const auto stale = cukiln::Source::embedded("k.cu", text(1), path);
  const auto kernel = engine.kernel(stale, "k");
  CHECK(run(kernel) == 2);
  save("k.cu", text(3));
  CHECK(run_next(kernel) == 3);
  CHECK(run(engine.kernel(cukiln::Source::embedded("k.cu", text(1), files.path("gone")), "k")) ==
        1);
  const auto shipped = test::device({.device = "emulator"});
  const auto out = shipped.zeros<int>(1);
  shipped.kernel(stale, "k")(cukiln::threads(1), out);
  CHECK(out.download()[0] == 1);

  const auto broken = cukiln::Source::embedded("b.cu", text(1), save("b.cu", "oops"));
  const auto as_built = engine.kernel(broken, "k");
  refuse().at("b.cu", 1);
  CHECK(run(as_built) == 1);
}

TEST_CASE_FIXTURE(Saves, "a change of the working directory loses no file") {
  save("inc/v.cuh", "#define VALUE 1\n");
  save("k.cu", test::kernel_storing("VALUE", "#include <v.cuh>"));
  const auto before = std::filesystem::current_path();
  std::filesystem::current_path(files.path());
  const auto kernel = engine.kernel(cukiln::Source::file("k.cu"), "k", {.include_dirs = {"inc"}});
  std::filesystem::current_path(before);
  save("inc/v.cuh", "#define VALUE 2\n");
  CHECK(run_next(kernel) == 2);
}
