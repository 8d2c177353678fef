// The emulator's own checks are the oracle: a checked launch must give the very same report.
#include "support/command.hpp"
#include "support/kernels.hpp"

namespace {

struct PlantedFault {
  std::string code;
  std::string text;  ///< `x` has 100 ints, and `n` is 100.
  cukiln::Options options{};
};

cukiln::Diagnostic report_of(const cukiln::Engine& engine, const PlantedFault& fault,
                             bool checked) {
  auto options = fault.options;
  options.checked = checked;
  const auto kernel = engine.kernel({"k.cu", fault.text}, "k", options);
  const auto x = engine.zeros<int>(100);
  const auto y = engine.zeros<int>(100);
  const auto report =
      REFUSAL(kernel({.grid = {2, 2}, .block = {32, 2}, .shared_bytes = 10}, x, y, 100),
              engine.synchronize());
  CHECK(y.download() == std::vector(100, 0));
  return report.diagnostic;
}

void compare_reports(const PlantedFault& fault) {
  INFO(fault.text);
  const auto actual = report_of(test::device(), fault, true);
  CHECK(actual.code == fault.code);
  CHECK(cukiln::to_text(actual) == cukiln::to_text(report_of(test::emulator(), fault, false)));
}

/// Only one thread runs `body`, so that there is only one fault to report.
std::string planted(const std::string& head, const std::string& body) {
  return head +
         "\n__global__ void k(int* x, int* y, int n) { if (blockIdx.y * blockIdx.x * threadIdx.y "
         "&& "
         "threadIdx.x == 7) {\n" +
         body + "\n} }";
}

}  // namespace

TEST_CASE("checked: faults in every space get the emulator's report") {
  const std::string declarations =
      "__device__ char g[5], g2[5]; __constant__ char c[5], c2[5]; extern __shared__ char d[];";
  for (const auto* body : {
           "x[n] = 1;",
           "x[99 - n] = 1;",
           "x[0] = x[n * n * n * n];",
           "((char*)x)[4 * n] = 1;",
           "x[0] = ((longlong2*)x)[n / 4].y + ((longlong2*)x)[n / 4].x;",
           "x[0] = atomicAdd(x + n, 1);",
           "atomicAdd((double*)x + n / 2, 1.0);",
           "for (int* p = x; p <= x + n; ++p) *(volatile int*)p = 1;",
           "(n > 5 ? x : y)[n] = 1;",
           "g[n - 95] = g2[n - 99];",
           "x[0] = g2[99 - n] + g[n - 99];",
           "x[0] = c[n - 95] + c2[n - 99];",
           "d[n - 90] = 1;",
           "__shared__ volatile char s[5], t[5]; t[n - 99] = 1; s[n - 95] = 1;",
           "__shared__ volatile char s[5], t[5]; t[n - 99] = 1; x[0] = s[99 - n];",
           "__shared__ int s[8]; volatile int* p = n > 5 ? s : x; p[n - 92] = 1;",
           "__shared__ int s[8]; x[0] = atomicAdd(s + n - 92, 1);",
           "volatile int a[4] = {}; a[n - 96] = 1;",
           R"(asm volatile("{ .reg .pred p; setp.ne.s32 p, %1, 0; @!p st.u32 [%0+800], 1;"
                           "@p st.u32 [%0+400], 1; }" ::"l"(x), "r"(n));)",
           R"(__shared__ int s; asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                ::"r"((unsigned)__cvta_generic_to_shared(&s)), "l"(x + n));)",
       })
    compare_reports({"out-of-bounds", planted(declarations, body)});
}

TEST_CASE("checked: misalignment, null, assertions and traps get the emulator's report") {
  compare_reports({"misaligned-address", planted("", "*(short*)((char*)x + n + 1) = 1;")});
  compare_reports({"misaligned-address", planted("", "*(int4*)x = *(int4*)(x + n - 98);")});
  compare_reports(
      {"misaligned-address",
       planted("", "__shared__ double s[4]; *(volatile int*)((char*)s + n - 99) = 1;")});
  compare_reports({"out-of-bounds", planted("", "(*(int**)x)[n * n * n] = 1;")});
  compare_reports({"assertion-failed", planted("", "assert(n < 100 && \"é\");")});
  compare_reports({"kernel-fault", planted("", "__trap();")});
}

TEST_CASE("checked: bounds follow a pointer into calls, other units and memory") {
  const std::string put = "__device__ __noinline__ void put(double, int* p) { *p = 1; }";
  for (const auto* body : {"put(1, x + n);", "put(1, x + n * n * n);", "put(1, g + n - 98);",
                           "__shared__ int s[2], t[2]; put(1, t); put(1, s + n - 98);"})
    compare_reports({"out-of-bounds", planted("__device__ int g[2];" + put, body)});
  compare_reports({"out-of-bounds",
                   planted("__device__ void put(double, int*);", "put(1, x + n);"),
                   {.link = {{"put.cu", put}}}});
  compare_reports({"out-of-bounds",
                   planted("extern __device__ int e[];", "e[n - 97] = 1;"),
                   {.link = {{"e.cu", "__device__ int e[3];"}}}});
  compare_reports({"out-of-bounds",
                   planted(put + "__device__ void (*f)(double, int*) = put;", "f(1, x + n);")});
  compare_reports(
      {"out-of-bounds", planted("__device__ __noinline__ int* next(int* p) { return p + *p + 1; }",
                                "next(x)[n - 1] = 1;")});
  compare_reports(
      {"out-of-bounds",
       planted(put, "__shared__ int s[2]; int a[2]; put(1, s + 1); put(1, a + 1); put(1, x + n);"),
       {.nvrtc_options = {"-G"}}});
  compare_reports({"out-of-bounds", planted("__device__ int* volatile p;", "p = x; p[n] = 1;")});
  compare_reports({"out-of-bounds", planted("__device__ int* volatile p; __device__ int g[3];",
                                            "p = g + 1; p[n - 98] = 1;")});
  compare_reports(
      {"out-of-bounds", planted("struct curandStateXORWOW; __device__ float "
                                "curand_uniform(curandStateXORWOW*);",
                                "x[0] = curand_uniform((curandStateXORWOW*)(x + n));")});
}

TEST_CASE("checked: the command reports the fault cases at their lines") {
  test::device();
  for (const auto& path : test::files_under(test::source_path("tests/cases/fault"))) {
    const auto text = test::read(path);
    const auto mark = text.find("// fault: out-of-bounds");
    if (mark == std::string::npos) continue;
    auto words = test::command_of_case(path);
    words.insert(words.begin() + 1, "--checked");
    test::cukiln_json(words)
        .refusal(1)
        .is("out-of-bounds")
        .at(path, 1 + static_cast<int>(std::count(text.data(), text.data() + mark, '\n')));
  }
}
