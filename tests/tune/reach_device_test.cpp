// Outputs that are not among a kernel's arguments.
#include "support/tuning.hpp"

namespace {
namespace reached {

constexpr int count = 256;

/// `target` is where element `i` goes. With SKIP=64, the kernel does 1/64 of the work.
cukiln::Source adding(const std::string& head, const std::string& parameters,
                      const std::string& target) {
  return {"k.cu", head + "\n__global__ void k(" + parameters + R"() {
    static volatile int idle; for (int step = 0; step < (SKIP == 1 ? 2000 : 0); ++step) idle = 0;
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < 256 && i % SKIP == 0) )" +
                      target + " += i + 1; }"};
}

struct SetUp : test::TuningSetUp {
  SetUp() : TuningSetUp(test::device()) {
    options.candidates = cukiln::combinations({{"SKIP", {1, 64}}});
    options.launch = [](const cukiln::Candidate&) { return cukiln::threads(count); };
  }

  /// Checks that the lazy candidate is caught, and returns why.
  test::Refusal catches(const cukiln::Source& source) const {
    const auto tuning = tune(source);
    CHECK(tuning.best["SKIP"] == 1);
    CHECK(tuning.warnings.empty());
    CHECK(out.download() == std::vector<float>(count));
    return test::Refusal{tuning.rejected.at(0).diagnostics.at(0)}.is("wrong-output");
  }

  cukiln::Buffer<float> out = engine.zeros<float>(count);
};

struct Buffers {
  const int* in;
  float* out;
};

}  // namespace reached
}  // namespace

TEST_CASE_FIXTURE(reached::SetUp, "an output behind a struct is compared and restored") {
  const auto source =
      reached::adding("struct B { const int* in; float* out; };", "B b", "b.out[i]");
  const reached::Buffers buffers{x.data(), out.data()};
  options.arguments = {buffers};
  catches(source).says("the buffer behind 'out' of argument 0, number 1 is 0, not 2");
  options.retune = true;
  options.arguments = {cukiln::Argument::from_bytes(std::as_bytes(std::span(&buffers, 1)))};
  catches(source);
}

TEST_CASE_FIXTURE(reached::SetUp, "so is one behind a table, a list or an integer") {
  const auto table = engine.upload(std::vector{out.data(), out.data() + 128});
  options.arguments = {table};
  catches(reached::adding("", "float* const* rows", "rows[i / 128][i % 128]"));

  struct Node {
    const Node* next;
    float* data;
  };
  const auto last = engine.upload(std::vector{Node{nullptr, out.data()}});
  const auto nodes = engine.allocate<Node>(2);
  nodes.upload(std::vector{Node{nodes.data() + 1, nullptr}, Node{last.data(), nullptr}});
  options.arguments = {nodes};
  catches(reached::adding("struct N { const N* next; float* data; };", "const N* n",
                          "n->next->next->data[i]"));

  options.arguments = {reinterpret_cast<std::uintptr_t>(out.data())};
  catches(reached::adding("", "size_t address", "((float*)address)[i]"));
}

TEST_CASE_FIXTURE(reached::SetUp,
                  "an output in a variable, or behind one, is compared and restored") {
  options.arguments = {};
  const auto in_variable = reached::adding("__device__ float sums[256];", "", "sums[i]");
  catches(in_variable).says("the variable 'sums'");
  CHECK(tune(in_variable).kernel.module().variable<float>("sums").view().download() ==
        std::vector<float>(256));

  options.set_up = [&](const cukiln::Module& module, const cukiln::Candidate&) {
    module.variable<float*>("where").set(out.data());
  };
  catches(reached::adding("__constant__ float* where;", "", "where[i]"))
      .says("the variable 'where'");
}

TEST_CASE_FIXTURE(reached::SetUp, "what is marked as scratch is restored and not compared") {
  struct Both {
    float* work;
    int* x;
  };
  const cukiln::Source source{"k.cu", R"(struct B { float* work; int* x; };
    __device__ int partial[SKIP];
    __global__ void k(B b) { if (threadIdx.x + blockIdx.x == 0) { *b.work = partial[0] = SKIP; ++*b.x; } })"};
  options.arguments = {Both{out.data(), x.data()}};
  options.retune = true;
  options.scratch_buffers = {out};
  test::Refusal{tune(source).rejected.at(0).diagnostics.at(0)}.says("the variable 'partial'");
  options.scratch_variables = {"partial"};
  CHECK(tune(source).ranking.size() == 2);
  CHECK(out.download()[0] == 0);
  CHECK(x.download() == input);
}

TEST_CASE_FIXTURE(reached::SetUp,
                  "pointers to functions, tables of them and strings lead to no output") {
  options.arguments = {out};
  catches(reached::adding(R"(struct Shape { __device__ virtual int sides() const { return 0; } };
    __device__ Shape shape;
    __device__ int zero() { return 0; }
    __device__ int (*function)() = zero;
    __device__ const char* name = "a";)",
                          "float* out", "out[i + function() + shape.sides() + name[1]]"));
}

TEST_CASE_FIXTURE(reached::SetUp, "memory of unknown size is refused until it is listed") {
  const auto source =
      reached::adding("struct B { const int* in; float* out; };", "B b", "b.out[i]");
  // The engine has not allocated a variable's memory.
  const auto foreign =
      engine.module({"other.cu", "__device__ float v[256];"}).variable<float>("v").view();
  options.arguments = {reached::Buffers{nullptr, foreign.data()}};
  REFUSAL(tune(source)).is("invalid-argument").says("'out' of argument 0").says("other_buffers");
  options.other_buffers = {engine.view(foreign.data(), 256)};
  catches(source);
  CHECK(foreign.download() == std::vector<float>(256));
}
