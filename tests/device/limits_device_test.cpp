#include "support/kernels.hpp"

// It is alone in its process, as a GPU's heap can be raised only before a kernel has used it.
TEST_CASE("the host raises the stack, the heap and the buffer for printf") {
  const auto engine = test::device(
      {.limits = {.stack_bytes = 32 << 10, .heap_bytes = 64 << 20, .printf_bytes = 32 << 20}});
  const auto out = engine.zeros<int>(2);
  engine.kernel({"k.cu", R"(__noinline__ __device__ int down(int n) {
      volatile int a[25]; a[n % 25] = n; return n == 0 ? 0 : down(n - 1) + a[n % 25]; }
    __global__ void k(int* out, int n) {
      out[0] = down(n);
      auto* block = (volatile char*)malloc(20 << 20);
      if (block != nullptr) out[1] = block[(20 << 20) - 1] = 1;
      free((void*)block);
    })"},
                "k")(cukiln::threads(1), out, 100);
  CHECK(out.download() == std::vector{5050, 1});
}
