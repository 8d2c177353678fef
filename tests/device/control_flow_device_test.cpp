#include "support/kernels.hpp"

TEST_CASE("threads recurse to different depths, with locals and structs in their frames") {
  const auto out = test::run_kernel<int>(R"(struct Pair { int value; char calls; double unused; };
    __device__ __noinline__ Pair fibonacci(int n, const int* callers) {
      int mine[3] = {n, n - 1, n - 2};
      if (*callers < 2) return {n, 1, 0};
      return {fibonacci(n - 1, mine + 1).value + fibonacci(n - 2, mine + 2).value, 2, 0};
    }
    __global__ void k(int* out) { int n = threadIdx.x % 9; out[threadIdx.x] = fibonacci(n, &n).value; })",
                                         {.grid = 1, .block = 40}, 40);
  constexpr std::array numbers{0, 1, 1, 2, 3, 5, 8, 13, 21};
  CHECK(out == test::tabulate(40, [&](int i) { return numbers[i % 9]; }));
}

TEST_CASE("the lanes of a warp call different functions through pointers and virtual tables") {
  const auto out = test::run_kernel<int>(R"(
    __device__ int twice(int x) { return 2 * x; }
    __device__ int negated(int x) { return -x; }
    __device__ int (*table[])(int) = {twice, negated};
    struct Shape { __device__ virtual int area() const = 0; __device__ virtual ~Shape() {} };
    struct Square : Shape { int a; __device__ Square(int a) : a(a) {} __device__ int area() const override { return a * a; } };
    struct Line : Shape { __device__ int area() const override { return 1; } };
    __global__ void k(int* out) {
      int i = threadIdx.x;
      Shape* shape = i % 3 ? static_cast<Shape*>(new Square(i)) : new Line;
      out[i] = table[i % 2](shape->area());
      delete shape;
    })",
                                         {.grid = 1, .block = 48}, 48);
  CHECK(out ==
        test::tabulate(48, [](int i) { return (i % 3 != 0 ? i * i : 1) * (i % 2 != 0 ? -1 : 2); }));
}

TEST_CASE("divergent loops, a switch and jumps into a loop give what the host gives") {
#define WALK                                               \
  int walk(unsigned n) {                                   \
    int steps = 0;                                         \
    if (n % 5 == 0) goto inside;                           \
    while (n > 1) {                                        \
      switch (n % 8) {                                     \
        case 0:                                            \
          n /= 8;                                          \
          steps += 3;                                      \
          continue;                                        \
        case 2: n /= 2; break;                             \
        case 3:                                            \
          if (steps > 40) return -steps;                   \
          n += 1;                                          \
          break;                                           \
        case 4:                                            \
          n /= 4;                                          \
          steps += 7;                                      \
          break;                                           \
        case 6:                                            \
          for (unsigned j = n % 7; j > 0; --j) steps += j; \
          n /= 2;                                          \
          break;                                           \
        default: n = 3 * n + 1;                            \
      }                                                    \
    inside:                                                \
      ++steps;                                             \
    }                                                      \
    return steps;                                          \
  }
  struct Host {
    static WALK
  };
  const auto out = test::run_kernel<int>(
      "__device__ " TEXT_OF(
          WALK) "__global__ void k(int* out) { out[threadIdx.x] = walk(threadIdx.x); }",
      {.grid = 1, .block = 500}, 500);
  CHECK(out == test::tabulate(500, Host::walk));
}

TEST_CASE("one generic pointer reaches global, shared, local, constant and parameter memory") {
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(struct alignas(16) Four { int4 v; };
    __constant__ Four constant = {{1, 2, 3, 4}};
    __device__ Four global = {{10, 20, 30, 40}};
    __device__ __noinline__ int sum(const Four* at) { int4 v = at->v; return v.x + v.y + v.z + v.w; }
    __global__ void k(const __grid_constant__ Four given, int* out) {
      __shared__ Four shared;
      if (threadIdx.x == 0) shared = {{100, 200, 300, 400}};
      __syncthreads();
      Four local = {{int(threadIdx.x), 0, 0, 0}};
      const Four* all[] = {&constant, &global, &shared, &local, &given};
      const Four* mine = all[threadIdx.x];
      out[threadIdx.x] = sum(mine);
      out[5 + threadIdx.x] = __isShared(mine) + 2 * __isLocal(mine) + 4 * __isConstant(mine) + 8 * __isGlobal(mine);
    })"},
                                    "k");
  struct alignas(16) Four {
    std::array<int, 4> v;
  };
  const auto out = engine.zeros<int>(10);
  kernel({.grid = 1, .block = 5}, Four{{5, 5, 5, 6}}, out);
  CHECK(out.download() == std::vector{10, 100, 1000, 3, 21, 4, 8, 1, 2, 8});
}

TEST_CASE("old PTX passes arguments in registers, and branches through a table") {
  const auto engine = test::device();
  const auto kernel = engine.kernel(test::ptx(R"(
    .func (.reg .f32 r) scaled(.reg .f32 x, .reg .u32 n) { .reg .f32 f; cvt.rn.f32.u32 f, n; mul.f32 r, x, f; ret; }
    .entry k(.param .u64 p) {
      .reg .u32 i; .reg .u64 a, o; .reg .f32 v;
      mov.u32 i, %tid.x;
      targets: .branchtargets first, second, done;
      mov.f32 v, 0f41100000;
      brx.idx i, targets;
      first: call (v), scaled, (1.5, 4); bra done;
      second: call (v), scaled, (v, 2);
      done: ld.param.u64 a, [p]; mul.wide.u32 o, i, 4; add.u64 a, a, o; st.f32 [a], v;
    })"),
                                    "k");
  const auto out = engine.zeros<float>(3);
  kernel({.grid = 1, .block = 3}, out);
  CHECK(out.download() == std::vector<float>{6, 18, 9});
}

TEST_CASE("a list of structs that hold device pointers is walked") {
  struct Node {
    const Node* next;
    const int* values;
    int count;
  };
  const auto engine = test::device();
  const auto values = engine.upload(test::tabulate(10, [](int i) { return i; }));
  const auto last = engine.upload(std::vector<Node>{{nullptr, values.data() + 7, 3}});
  const auto out = engine.zeros<int>(1);
  engine.kernel({"k.cu", R"(struct Node { const Node* next; const int* values; int count; };
    __global__ void k(Node first, int* out) {
      for (const Node* node = &first; node; node = node->next)
        if (threadIdx.x < node->count) atomicAdd(out, node->values[threadIdx.x]);
    })"},
                "k")({.grid = 1, .block = 32}, Node{last.data(), values.data() + 1, 2}, out);
  CHECK(out.download()[0] == 1 + 2 + 7 + 8 + 9);
}

TEST_CASE("alloca gives each thread room of its own, which a loop gives back") {
  const auto sums = test::run_kernel<int>(R"(
__device__ __noinline__ int add(const int* values, int n) { int sum = 0; while (n > 0) sum += values[--n]; return sum; }
__device__ __forceinline__ int* allocate(size_t count) {
  int* room;
  asm volatile("alloca.u64 %0, %1, 16; cvta.local.u64 %0, %0;" : "=l"(room) : "l"(4 * count + 4));
  return room;
}
__device__ __forceinline__ int triangle(int n) {
  size_t before;
  asm volatile("stacksave.u64 %0;" : "=l"(before));
  int *values = allocate(n), *copy = allocate(n);
  for (int i = 0; i < n; ++i) values[i] = i + 1, copy[i] = 1000;
  const int sum = add(values, n) + add(copy, n);
  asm volatile("stackrestore.u64 %0;" :: "l"(before), "r"(sum) : "memory");
  return sum;
}
__global__ void k(int* out) { for (int i = 0; i < 50; ++i) out[threadIdx.x] += triangle(threadIdx.x + i % 2); })",
                                          {.grid = 1, .block = 40}, 40);
  CHECK(sums ==
        test::tabulate(40, [](int n) { return 25 * ((n + 1) * (n + 1) + 1000 * (2 * n + 1)); }));
}
