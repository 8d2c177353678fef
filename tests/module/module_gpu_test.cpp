#include "support/command.hpp"
#include "support/kernels.hpp"

TEST_CASE("cubins run, whole and linked") {
  const auto engine = test::gpu();
  const auto arch = "-arch=" + engine.device().architecture;
  const std::string callee = "__device__ int times_seven(int n) { return 7 * n; }\n";
  const std::string caller = "__global__ void answer(int* out, int n) { *out = times_seven(n); }";
  for (const auto* relocatable : {"-rdc=false", "-rdc=true"}) {
    const auto cubin = test::nvcc(callee + caller, {"-cubin", relocatable, arch});
    CHECK(test::run_answer(engine, engine.module({"built", cubin})) == 42);
  }
  const cukiln::Source library{"built", test::nvcc(callee, {"-cubin", "-rdc=true", arch})};
  CHECK(test::run_answer(engine,
                         engine.module({"a.cu", "__device__ int times_seven(int);\n" + caller},
                                       {.link = {library}})) == 42);
}

TEST_CASE("a cubin that only the driver finds wrong is refused with its name and a fix") {
  const auto engine = test::gpu();
  auto cubin = engine.compile({"k.cu", "__global__ void k() {}"}).cubin();
  cubin[7] = 0;  // The ELF's ABI.
  REFUSAL(engine.module({"k.cubin", cubin}))
      .says("k.cubin")
      .says("while loading the code")
      .says("fix: ");
}

TEST_CASE("a kernel launches a kernel") {
  const cukiln::Source source{"k.cu",
                              "__global__ void leaf(int* out) { atomicAdd(out, 7); }\n"
                              "__global__ void answer(int* out, int n) { leaf<<<1, n>>>(out); }"};
  CHECK(test::run_answer(test::gpu(), test::gpu().module(source)) == 42);
  CHECK(test::run_answer(test::gpu(), test::gpu().load(test::compile(source, {}, "compute_75"))) ==
        42);
}

TEST_CASE("a kernel calls the runtime without naming a stream") {
  const cukiln::Source source{"k.cu", R"(__device__ int kept = 42;
    __global__ void answer(int* out, int) {
      cudaMemcpyAsync(out, &kept, sizeof(int), cudaMemcpyDeviceToDevice);
    })"};
  CHECK(test::run_answer(test::gpu(), test::gpu().module(source)) == 42);
}

TEST_CASE("the parameter sizes read from a cubin are the driver's") {
  const auto engine = test::gpu();
  const auto image = engine.compile({"k.cu",
                                     "struct Big { char b[9000]; };\nextern \"C\" __global__ void "
                                     "small(char, double, float3) {}\n"
                                     "extern \"C\" __global__ void large(short, Big, void*) {}"});
  const auto module = engine.module({"k.cubin", image.cubin()});
  for (const auto* name : {"small", "large"}) {
    const auto kernel = module.kernel(name);
    REQUIRE(kernel.signature().parameters.size() == 3);
    for (std::size_t i = 0; i < 3; ++i) {
      std::size_t offset = 0;
      std::size_t size = 0;
      REQUIRE(test::call_driver("cuFuncGetParamInfo", kernel.handle(), i, &offset, &size) == 0);
      CHECK(kernel.signature().parameters[i].type.size == size);
    }
  }
}
