#include "support/command.hpp"
#include "support/kernels.hpp"

namespace {

const cukiln::Source stateful{"state.cu", R"(
namespace filter { __constant__ float taps[3] = {1, 2, 3}; }
static __device__ int calls = 10;
__device__ double unused_by_kernels = 2.5;
template <class T> __global__ void count(T step) { calls += step; }
static __global__ void weigh(float* out) { *out = filter::taps[0] + filter::taps[2] * calls; }
namespace { __global__ void hidden(float* out) { *out = -1; } })"};

}  // namespace

TEST_CASE("kernels of one module share its variables, whichever way it was built") {
  const auto engine = test::device();
  const cukiln::Source other{"other.cu", "__device__ int elsewhere = 4;"};
  for (const auto& options :
       std::vector<cukiln::Options>{{.kernels = {"count<int>"}},
                                    {.kernels = {"count<int>"}, .link = {other}},
                                    {.kernels = {"count<int>"}, .link = {other}, .lto = true}}) {
    INFO("linked: ", options.link.size(), ", LTO: ", options.lto);
    const auto module = engine.module(stateful, options);
    const auto out = engine.zeros<float>(1);
    module.kernel("count<int>")(cukiln::threads(1), 5);
    CHECK(module.variable<int>("calls").get() == 15);
    CHECK(module.variable<double>("unused_by_kernels").get() == 2.5);
    module.variable<int>("calls").set(2);
    module.variable<float>("filter::taps").view().upload(std::vector<float>{100, 0, 7});
    module.kernel("weigh")(cukiln::threads(1), out);
    CHECK(out.download()[0] == 114);
    module.kernel("hidden")(cukiln::threads(1), out);
    CHECK(out.download()[0] == -1);
    CHECK(engine.load(module.image()).variable<int>("calls").get() == 10);
  }
}

TEST_CASE("source, PTX, fatbins and linked units all run") {
  const auto engine = test::device();
  const auto arch = "-arch=" + engine.device().architecture;
  const std::string whole =
      "extern \"C\" __global__ void answer(int* out, int n) { *out = 7 * n; }";
  const std::string callee = "__device__ int times_seven(int n) { return 7 * n; }";
  const cukiln::Source calling{"a.cu",
                               "__device__ int times_seven(int);\n__global__ void answer(int* out, "
                               "int n) { *out = times_seven(n); }"};
  for (const auto& options :
       std::vector<test::Words>{{"-ptx"}, {"-fatbin", arch}, {"-fatbin", "-arch=compute_75"}}) {
    CHECK(test::run_answer(engine, engine.module({"built", test::nvcc(whole, options)})) == 42);
  }
  for (const auto* form : {"-ptx", "-fatbin"}) {
    CHECK(test::run_answer(
              engine,
              engine.module(
                  calling, {.link = {{"built", test::nvcc(callee, {form, "-rdc=true", arch})}}})) ==
          42);
  }
  CHECK(test::run_answer(engine,
                         engine.module(calling, {.link = {{"b.cu", callee}}, .lto = true})) == 42);
  CHECK(test::run_answer(
            engine,
            engine.module(test::ptx(".entry answer(.param .u64 p, .param .u32 n) .reqntid 64 {\n"
                                    ".reg .b64 a; ld.param.u64 a, [p]; st.u32 [a], 42; }"))) == 42);
  // As for a GPU that is newer than the toolkit: the driver compiles and links the PTX.
  CHECK(test::run_answer(engine, engine.load(test::compile({"a.cu", whole}, {}, "compute_75"))) ==
        42);
  CHECK(test::run_answer(engine, engine.load(test::compile(calling, {.link = {{"b.cu", callee}}},
                                                           "compute_75"))) == 42);
}

TEST_CASE("code that the device cannot run is refused with the reason") {
  const auto engine = test::device();
  const cukiln::Source source{"k.cu", "__global__ void k() {}"};
  const auto* foreign = engine.device().architecture == "sm_100" ? "sm_90a" : "sm_100a";
  const auto image = test::compile(source, {}, foreign);
  REFUSAL(engine.load(image))
      .is("architecture-mismatch")
      .says(foreign)
      .says(engine.device().architecture);
  REFUSAL(engine.module({"k.cubin", image.cubin()})).is("architecture-mismatch").says(foreign);
  const auto cubin = engine.compile(source).cubin();
  REFUSAL(engine.module({"k.cubin", cubin.substr(0, cubin.size() / 2)})).is("invalid-binary");
}

TEST_CASE("separate modules share no variable, even if it is const") {
  const auto engine = test::device();
  for (const std::string space : {"__device__", "__constant__"}) {
    const auto image = engine.compile(
        {"k.cu",
         space + " const int table[2] = {1, 2};\n__global__ void k(int* x) { *x = table[*x]; }"});
    engine.load(image).variable<int>("table").view().upload(std::vector{8, 9});
    const auto x = engine.zeros<int>(1);
    engine.load(image).kernel("k")(cukiln::threads(1), x);
    CHECK(x.download()[0] == 1);
  }
}
