#include "support/kernels.hpp"
#include "support/live.hpp"

namespace {

struct Recording {
  const cukiln::Engine engine = test::device();
  const cukiln::Module module = engine.module({"k.cu", R"(
__global__ void affine(int* x, int a, int b, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) x[i] = a * x[i] + b;
}
__global__ void add(int* to, const int* from) { to[threadIdx.x] += from[threadIdx.x]; }
struct Holder { int tag; const int* from; };
__global__ void add_held(int* to, Holder holder) { to[threadIdx.x] += holder.from[threadIdx.x]; }
__global__ void sample(int* to, cudaTextureObject_t t) { to[threadIdx.x] += tex1D<int>(t, 0); })"});
  const cukiln::Kernel affine = module.kernel("affine");
  const cukiln::Kernel add = module.kernel("add");
  const cukiln::Launch pair{.grid = 1, .block = 2};
  const cukiln::Buffer<int> x = engine.upload(std::vector{1, 2});
  const cukiln::Graph graph = engine.graph();

  std::vector<int> replay() const {
    graph.launch();
    return x.download();
  }
};

std::string stepping(int version, const char* bounds = "") {
  return fmt::format(R"(__device__ int steps;
__global__ void {} step(int* out) {{ if (threadIdx.x == 0) *out = {} * 1000 + ++steps; }}
__global__ void twice(int* x) {{ *x *= 2; }})",
                     bounds, version);
}

}  // namespace

TEST_CASE_FIXTURE(Recording,
                  "a graph runs its launches and copies in order, each time it is launched") {
  CHECK(replay() == std::vector{1, 2});
  const auto in = engine.allocate_host<int>(2);
  const auto out = engine.allocate_host<int>(2);
  const auto y = engine.allocate<int>(2);
  graph.upload(y, in);
  graph.add(affine, cukiln::threads(2), y, 10, 1, 2);
  graph.add(affine, cukiln::threads(0), y, 0, 0, 2);
  graph.add(add, pair, x, y);
  graph.copy(y, x);
  graph.zero(y.subview(1, 1));
  graph.download(out, y);
  CHECK(x.download() == std::vector{1, 2});  // Recording runs nothing.
  const auto stream = engine.stream();
  for (const int round : {1, 2}) {
    in[0] = in[1] = round;
    graph.launch(stream);
    stream.synchronize();
  }
  CHECK(x.download() == std::vector{33, 34});
  CHECK(std::vector(out.begin(), out.end()) == std::vector{33, 0});
  graph.add(affine, cukiln::threads(2), x, -1, 0, 2);
  CHECK(replay() == std::vector{-54, -55});
}

TEST_CASE_FIXTURE(Recording, "branches of a graph join") {
  const auto y = engine.allocate<int>(2);
  const auto z = engine.allocate<int>(2);
  const auto root = graph.add(affine, pair, x, 1, 1, 2);
  graph.copy(y, x);
  const auto left = graph.add(affine, pair, y, 10, 0, 2);
  graph.continue_after({root});
  graph.copy(z, x);
  const auto right = graph.add(affine, pair, z, 100, 0, 2);
  graph.continue_after({left, right, left});
  graph.add(add, pair, x, y);
  graph.add(add, pair, x, z);
  CHECK(replay() == std::vector{222, 333});
}

TEST_CASE_FIXTURE(Recording, "a change applies to the later launches of a graph") {
  const auto y = engine.upload(std::vector{5, 6});
  const auto z = engine.zeros<int>(2);
  const auto node = graph.add(affine, pair, x, 10, 0, 2);
  const auto copy = graph.copy(z, x);
  for (const int digit : {3, 4, 5}) {
    graph.set_argument(node, 2, digit);
    graph.launch();
  }
  CHECK(z.download() == std::vector{1345, 2345});
  graph.set_launch(node, {.grid = 1, .block = 1});
  CHECK(replay() == std::vector{13455, 2345});
  graph.set_argument(node, 0, y);
  graph.set_copy(copy, z, y);
  CHECK(replay() == std::vector{13455, 2345});
  CHECK(z.download() == std::vector{55, 6});
  graph.set_launch(node, cukiln::threads(0));
  graph.launch();
  graph.set_launch(node, {.grid = 1, .block = 2, .priority = -1});
  graph.launch();
  CHECK(z.download() == std::vector{555, 65});
}

TEST_CASE_FIXTURE(Recording, "a graph keeps alive what it uses, behind views and pointers too") {
  struct Holder {
    int tag;
    const int* from;
  };
  graph.add(add, pair, x, engine.upload(std::vector{0, 10, 10}).subview(1, 2));
  graph.add(add, pair, x, engine.upload(std::vector{100, 100}).data());
  graph.add(module.kernel("add_held"), pair, x,
            Holder{0, engine.upload(std::vector{1000, 1000}).data()});
  graph.add(module.kernel("sample"), pair, x, engine.texture(std::vector{10000}));
  graph.add(
      engine.kernel(
          {"v.cu", "__device__ int v = 100000; __global__ void k(int* x) { x[threadIdx.x] += v; }"},
          "k"),
      pair, x);
  engine.release_memory();
  std::vector<cukiln::Buffer<int>> others(20);
  for (auto& other : others) other = engine.zeros<int>(3);
  CHECK(replay() == std::vector{111111, 111112});
}

TEST_CASE_FIXTURE(Recording, "a graph refuses what a launch or a copy would, and stays as it was") {
  const auto node = graph.add(affine, pair, x, 1, 1, 2);
  const auto zero = graph.zero(engine.allocate<int>(1));
  CHECK(replay() == std::vector{2, 3});
  REFUSAL(graph.add(affine, pair, x, 1.5, 1, 2)).is("invalid-argument").says("argument 1");
  REFUSAL(graph.add(affine, {.grid = 1, .block = 5000}, x, 1, 1, 2)).is("invalid-launch");
  REFUSAL(graph.add(affine, {.threads = 2, .stream = engine.stream()}, x, 1, 1, 2))
      .says("no stream of its own");
  REFUSAL(graph.add(cukiln::Kernel(), pair)).is("invalid-handle");
  REFUSAL(graph.set_argument(node, 0, engine.zeros<float>(2))).says("float");
  REFUSAL(graph.set_argument(node, 4, 1)).says("4 arguments");
  REFUSAL(graph.set_argument(zero, 0, 1)).says("is a copy");
  REFUSAL(graph.set_copy(node, x, x)).says("is a launch");
  REFUSAL(graph.set_launch(node, cukiln::threads(-1))).says("negative");
  REFUSAL(graph.copy(x, x.subview(0, 1))).says("2 elements").says("1 in the source");
  REFUSAL(graph.upload(x, engine.allocate_host<int>(3))).says("3 on the host");
  const auto longer = engine.zeros<int>(3);
  REFUSAL(graph.copy(longer.subview(0, 2), longer.subview(1, 2))).says("overlap");
  REFUSAL(engine.graph().continue_after({node})).is("invalid-handle");
  REFUSAL(cukiln::Graph().launch()).is("invalid-handle");
  const cukiln::Engine other({.device = "emulator:sm_80"});
  REFUSAL(other.graph().add(affine, pair, x, 1, 1, 2)).is("wrong-device");
  REFUSAL(graph.zero(other.zeros<int>(1))).is("wrong-device");
  REFUSAL(graph.launch(other.stream())).is("wrong-device");
  CHECK(replay() == std::vector{3, 4});
}

TEST_CASE("the checked emulator reports branches that touch the same bytes") {
  const cukiln::Engine engine({.device = "emulator"});
  const auto add =
      engine.kernel({"add.cu", "__global__ void k(int* x, const int* y) {\n  *x += *y;\n}"}, "k",
                    {.checked = true});
  const auto one = engine.upload(std::vector{1});
  const auto sum_of_branches = [&](bool share) {
    const auto x = engine.zeros<int>(1);
    const auto y = engine.zeros<int>(1);
    auto graph = engine.graph();
    const auto root = graph.add(add, cukiln::threads(1), y, one);
    const auto left = graph.add(add, cukiln::threads(1), x, one);
    graph.continue_after({root});
    const auto right = graph.add(add, cukiln::threads(1), share ? x : y, one);
    graph.continue_after({left, right});
    graph.add(add, cukiln::threads(1), x, y);
    graph.launch();
    graph.launch();
    return x.download()[0];
  };
  CHECK(sum_of_branches(false) == 1 + 2 + 1 + 4);
  REFUSAL(sum_of_branches(true)).is("data-race").at("add.cu", 2);
}

TEST_CASE_FIXTURE(Recording, "a checked graph reports its fault, and runs once that is mended") {
  const auto clear = engine.kernel(
      {"clear.cu", "__global__ void k(int* x, int i) {\n  x[i] = 9;\n}"}, "k", {.checked = true});
  graph.add(affine, pair, x, 1, 1, 2);
  const auto node = graph.add(clear, cukiln::threads(1), x, 2);
  REFUSAL(graph.launch(), engine.synchronize()).is("out-of-bounds").at("clear.cu", 2);
  graph.set_argument(node, 1, 1);
  CHECK(replay() == std::vector{3, 9});
}

TEST_CASE_FIXTURE(test::Live, "a graph follows reloads, with the variables' state") {
  const auto module = open(stepping(1));
  const auto out = engine.zeros<int>(2);
  const auto steps = module.variable<int>("steps");
  const auto graph = engine.graph();
  graph.zero(out);
  const auto node = graph.add(module.kernel("step"), {.grid = 1, .block = 64}, out);
  graph.add(module.kernel("twice"), cukiln::threads(1), steps.view());
  graph.copy(out.subview(1, 1), steps.view());
  const auto replay = [&] { return graph.launch(), out.download(); };
  CHECK(replay() == std::vector{1001, 2});
  graph.launch();
  save("k.cu", stepping(2));
  accept();
  CHECK(replay() == std::vector{2007, 14});
  CHECK(!module.reload("nonsense").get().image);
  CHECK(replay() == std::vector{2015, 30});

  // Another launch does the swap, and a change comes before the next replay.
  CHECK(module.reload(stepping(3)).get().image);
  steps.set(0);
  graph.set_argument(node, 0, out);
  CHECK(replay() == std::vector{3001, 2});

  CHECK(module.reload(stepping(4, "__launch_bounds__(32)")).get().image);
  REFUSAL(graph.launch()).is("invalid-launch");
  CHECK(out.download() == std::vector{3001, 2});
  graph.set_launch(node, {.grid = 1, .block = 32});
  CHECK(replay() == std::vector{4003, 6});
}

TEST_CASE("with manual reloads, a graph keeps its code until they are applied") {
  test::Live live({.reload = {.manual = true}});
  const auto module = live.open(test::kernel_storing("1"));
  const auto twin = live.engine.module(cukiln::Source::file(live.files.path("k.cu")));
  const auto out = live.engine.zeros<int>(1);
  const auto graph = live.engine.graph();
  graph.add(module.kernel("k"), cukiln::threads(1), out);
  module.reload(test::kernel_storing("2")).get();
  graph.launch();
  CHECK(out.download()[0] == 1);
  live.engine.apply_reloads();
  graph.launch();
  CHECK(out.download()[0] == 2);
  CHECK(live.run(twin.kernel("k")) == 1);  // It shared the code, but is a module of its own.
}
