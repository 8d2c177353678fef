#include <csignal>
#include <thread>

#include "support/command.hpp"
#include "support/live.hpp"

namespace {

/// A program that runs until the end of the test, and what it writes.
class Running {
 public:
  explicit Running(const test::Words& command)
      : process_(test::start(command, {}, logs_.write("out", ""), logs_.write("err", ""))) {}
  ~Running() {
    kill(process_, SIGKILL);
    CHECK(test::finish(process_) == -SIGKILL);
  }
  Running(const Running&) = delete;
  Running& operator=(const Running&) = delete;

  /// Standard output from where the last call stopped, up to the end of `phrase`.
  std::string until(const std::string& phrase) {
    std::string text;
    const bool found = test::eventually([&] {
      text = test::read(logs_.path("out")).substr(taken_);
      return test::has(text, phrase);
    });
    REQUIRE_MESSAGE(found, phrase, " is missing. ", errors());
    text.resize(text.find(phrase) + phrase.size());
    taken_ += text.size();
    return text;
  }
  std::string errors() const { return test::read(logs_.path("err")); }

 private:
  test::Scratch logs_;
  int process_;
  std::size_t taken_ = 0;
};

test::Words watching(const std::string& path, const test::Words& options) {
  test::Words words{test::build_path("bin/cukiln"), "run", path, "k", "--threads", "1", "--watch"};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--", "values:100"});
  return words;
}

}  // namespace

TEST_CASE("run --watch prints a line for each save, and outlives errors, faults and hangs") {
  test::device();
  const test::Scratch files;
  Running command(watching(files.write("k.cu", "oops"), {"--json"}));
  const auto after_saving = [&](const std::string& text) {
    files.write("k.cu", text);
    return command.until("\n");
  };
  CHECK(test::has(command.until("\n"), "compile-error"));
  CHECK(test::has(after_saving(test::kernel_storing("*out + 1")), R"("buffers":{"0":[101]})"));
  CHECK(test::has(after_saving("__global__ void k(float* x) { *x /= 8; }"), "[12.5]"));
  CHECK(test::has(after_saving("__global__ void k(int*, int) {}"), "invalid-argument"));
  CHECK(test::has(after_saving("__global__ void other() {}"), "unknown-kernel"));
  CHECK(test::has(after_saving(test::kernel_storing("out[1LL << 40]")), R"("severity":"error")"));
  CHECK(test::has(after_saving(test::kernel_storing("*out + 2")), "[102]"));

  files.write("k.cu", "__global__ void k(volatile int* x) { while (*x) {} }");
  std::this_thread::sleep_for(std::chrono::seconds(1));
  CHECK(test::has(after_saving(test::kernel_storing("*out + 3")), "[103]"));
}

TEST_CASE("run --watch follows headers, for another target too, and shows text") {
  test::device();
  const test::Scratch files;
  files.write("v.cuh", "#define V 1");
  const auto path =
      files.write("k.cu", test::kernel_storing("V + __CUDA_ARCH__", "#include \"v.cuh\""));
  Running command(watching(path, {"--arch", "compute_75"}));
  CHECK(command.until("\n") == "0: i32[1] 751\n");
  files.write("v.cuh", "#define V oops");
  CHECK(test::eventually([&] { return test::has(command.errors(), "error[compile-error]"); }));
  files.write("v.cuh", "#define V 2");
  CHECK(command.until("\n") == "0: i32[1] 752\n");
  test::cukiln_json({"run", path, "k", "--watch"}).refusal(2);
}

TEST_CASE("the simulation keeps its state while its kernels are edited") {
  test::device();
  const test::Scratch files;
  auto text = test::read(test::source_path("kernel_sources/reaction_diffusion.cu"));
  Running example({test::build_path("bin/reaction_diffusion"), "0", files.write("r.cu", text)});
  CHECK(test::has(example.until("Step 32 "), ";0;0;70m"));
  files.write("r.cu", text + "oops");
  example.until("error[compile-error]");
  files.write("r.cu", text.replace(text.find("| blue;"), 7, "| 255;"));
  example.until(";255m");
  example.until("Step ");
  CHECK(std::stoi(example.until(" ")) > 48);
}
