#include "support/curand_sources.hpp"
#include "support/kernels.hpp"

TEST_CASE("every function of cuRAND's device API links when it is only declared") {
  const auto image = test::compile({"declared.cu", test::curand_api_source(false)});
  CHECK(image.ptx().size() == 2);
  CHECK(image.warnings().empty());
}

TEST_CASE("old PTX that declares cuRAND links, unless its names do not tell the generator") {
  const auto image =
      test::compile({"old.ptx", test::old_curand_ptx("_Z11curand_inityyyP17curandStateXORWOW",
                                                     "_Z14curand_uniformP17curandStateXORWOW")});
  CHECK(test::has(image.ptx().at(1), ".visible .func _Z11curand_init"));
  REFUSAL(test::compile({"old.ptx", test::old_curand_ptx("curand_init", "curand_uniform")}))
      .is("symbol-mismatch")
      .at("old.ptx", 4)
      .says("which generator");
  REFUSAL(test::compile({"k.cu",
                         "extern \"C\" __device__ float curand_uniform(void*);\n__global__ void "
                         "k(float* x) { *x = curand_uniform(x); }"}))
      .at("k.cu", 2)
      .says("which generator");
}

TEST_CASE("a declaration with C linkage gets the generator of its state") {
  const auto draw = [](const std::string& head) {
    const auto out = test::emulator().zeros<float>(1);
    const cukiln::Source source{"k.cu", head + R"(
      __global__ void k(float* out) {
        alignas(16) char bytes[64];
        auto* state = (curandStatePhilox4_32_10*)bytes;
        curand_init(1234, 1, 0, state);
        *out = curand_uniform(state);
      })"};
    test::emulator().kernel(source, "k")(cukiln::threads(1), out);
    return out.download()[0];
  };
  CHECK(draw(R"(struct curandStatePhilox4_32_10;
    extern "C" {
    __device__ void curand_init(unsigned long long, unsigned long long, unsigned long long, curandStatePhilox4_32_10*);
    __device__ float curand_uniform(curandStatePhilox4_32_10*);
    })") == draw("#include <curand_kernel.h>"));
}

TEST_CASE("a function that cuRAND does not have is unresolved at the user's line") {
  REFUSAL(
      test::compile(
          {"k.cu",
           "struct curandStateXORWOW;\n__device__ float curand_uniform(curandStateXORWOW*), "
           "curand_cauchy(curandStateXORWOW*);\n"
           "__global__ void k(curandStateXORWOW* s) { curand_uniform(s);\n curand_cauchy(s); }"}))
      .is("unresolved-symbol")
      .at("k.cu", 4)
      .says("curand_cauchy");
}

TEST_CASE("a declaration with the wrong return type, or a state of the wrong size, is a mismatch") {
  for (const std::string head :
       {"; __device__ double", "; __device__ int", "{ int n; }; __device__ float"}) {
    REFUSAL(test::compile(
                {"k.cu", "struct curandStateXORWOW\n" + head +
                             " curand_uniform(curandStateXORWOW*);\n"
                             "__global__ void k(curandStateXORWOW* s) { curand_uniform(s); }"}))
        .is("symbol-mismatch")
        .at("k.cu", 3);
  }
}
