#include <numeric>

#include "support/kernels.hpp"

namespace {

/// Launches `k(const int* x, int n, int* out)` over 10, 11, 12 and so on, and returns `out`.
std::vector<int> over_ramp(const std::string& text, const cukiln::Launch& launch, int n,
                           std::size_t outputs = 1, int first = 0) {
  const auto engine = test::device();
  const auto x = engine.upload(test::tabulate(n, [](int i) { return 10 + i; }));
  const auto out = engine.upload(std::vector<int>(outputs, first));
  engine.kernel({"k.cu", text}, "k")(launch, x, n, out);
  return out.download();
}

std::string kernel_of(const std::string& body, const std::string& head = "",
                      const std::string& bounds = "") {
  return head + "\n__global__ void " + bounds + " k(const int* x, int n, int* out) {\n" + body +
         "\n}";
}

const std::string global_index = "const int i = blockIdx.x * blockDim.x + threadIdx.x;\n";
const std::string tree_sum = global_index + R"(
  s[threadIdx.x] = i < n ? x[i] : 0;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) s[threadIdx.x] += s[threadIdx.x + half];
  }
  if (threadIdx.x == 0) atomicAdd(out, s[0]);)";

int ramp_sum(int n) {
  return 10 * n + n * (n - 1) / 2;
}

}  // namespace

TEST_CASE("the default block is whole warps, so a warp's reduction is right") {
  const auto minimum = kernel_of(global_index + R"(
    int value = i < n ? x[i] : 1 << 30;
    for (int step = 16; step > 0; step /= 2) value = min(value, __shfl_down_sync(~0u, value, step));
    if (threadIdx.x % 32 == 0) atomicMin(out, value);)");
  for (const int n : {1, 33, 100, 1000})
    CHECK(over_ramp(minimum, cukiln::threads(n), n, 1, 1 << 30)[0] == 10);
  const auto size = kernel_of(global_index + "if (i == 0) *out = blockDim.x * blockDim.y;");
  for (const int n : {1, 3, 100, 777, 5000}) {
    const unsigned threads = over_ramp(size, cukiln::threads(n), n)[0];
    CHECK((threads >= 32 && std::has_single_bit(threads)));
  }
}

TEST_CASE("a kernel that may be written for one size must be given its block") {
  const auto fixed = kernel_of("__shared__ int s[256];" + tree_sum);
  REFUSAL(over_ramp(fixed, cukiln::threads(100), 100))
      .is("invalid-launch")
      .says("shared memory and a barrier")
      .says(".block");
  REFUSAL(over_ramp(fixed, {.grid = 1}, 100)).is("invalid-launch");
  CHECK(over_ramp(fixed, {.threads = 100, .block = 256}, 100)[0] == ramp_sum(100));
  REFUSAL(over_ramp(kernel_of("extern __shared__ int s[];" + tree_sum),
                    {.threads = 100, .shared_bytes = 400}, 100))
      .says("shared memory and a barrier");
  const auto called = kernel_of("sum(x, n, out);",
                                "__shared__ int s[256];\n__device__ __noinline__ void "
                                "sum(const int* x, int n, int* out) {" +
                                    tree_sum + "}");
  REFUSAL(over_ramp(called, cukiln::threads(100), 100)).says("shared memory and a barrier");

  REFUSAL(over_ramp(kernel_of("int i = blockIdx.x * 256 + threadIdx.x; if (i < n) out[i] = x[i];"),
                    cukiln::threads(1000), 1000, 1000))
      .says("without blockDim");
  REFUSAL(over_ramp(kernel_of("for (int i = threadIdx.x; i < n; i += 256) out[i] += x[i];"),
                    cukiln::threads(1000), 1000, 1000))
      .says("by a constant");
  REFUSAL(over_ramp(kernel_of("asm volatile(\"bar.sync 1, 64;\");"), cukiln::threads(100), 1))
      .says("fixed number");
  REFUSAL(over_ramp(kernel_of("out[threadIdx.x] = 1;"), {.grid = 1}, 1))
      .says("never reads blockDim");
}

TEST_CASE("launch bounds state the block") {
  const auto reduce = kernel_of(global_index + R"(
    __shared__ cub::BlockReduce<int, 256>::TempStorage storage;
    const int sum = cub::BlockReduce<int, 256>(storage).Sum(i < n ? x[i] : 0);
    if (threadIdx.x == 0) atomicAdd(out, sum);)",
                                "#include <cub/block/block_reduce.cuh>", "__launch_bounds__(256)");
  for (const int n : {100, 1000}) CHECK(over_ramp(reduce, cukiln::threads(n), n)[0] == ramp_sum(n));
  CHECK(over_ramp(kernel_of("*out = blockDim.x;", "", "__launch_bounds__(192)"), {.grid = 1},
                  1)[0] == 192);
}

TEST_CASE("shared memory that is each warp's own needs no block") {
  const auto rotate = kernel_of(global_index + R"(
    __shared__ int s[2][32];
    s[threadIdx.x / 32][threadIdx.x % 32] = i < n ? x[i] : 0;
    __syncwarp();
    atomicAdd(out, s[threadIdx.x / 32][(threadIdx.x + 1) % 32]);)");
  CHECK(over_ramp(rotate, cukiln::threads(1000), 1000)[0] == ramp_sum(1000));
}

TEST_CASE("a kernel that ignores an index, or checks none, gets the threads that were asked for") {
  const auto ramp = [](int n) { return test::tabulate(n, [](int i) { return 10 + i; }); };
  for (const int n : {3, 100, 1000}) {
    CHECK(over_ramp(kernel_of("out[threadIdx.x] += x[threadIdx.x];"), cukiln::threads(n), n, n) ==
          ramp(n));
    CHECK(over_ramp(kernel_of("if (threadIdx.x < n) out[threadIdx.x] += x[threadIdx.x];"),
                    cukiln::threads(n), n, n) == ramp(n));
    CHECK(over_ramp(kernel_of("out[blockIdx.x] += x[blockIdx.x];"), cukiln::threads(n), n, n) ==
          ramp(n));
  }
  CHECK(over_ramp(kernel_of("atomicAdd(out, 1);"), cukiln::threads(1), 1)[0] == 1);
  const auto rows =
      kernel_of(global_index + "if (i < 10) out[blockIdx.y * 10 + i] += x[blockIdx.y * 10 + i];");
  CHECK(over_ramp(rows, cukiln::threads(10, 7), 70, 70) == ramp(70));
}
