#include <cmath>

#include "support/command.hpp"

namespace {

// Each value's size and kind are written too, so that a wrong type shows as well as a wrong value.
constexpr auto standard_values = R"source(
#include <algorithm>
#include <cfloat>
#include <cinttypes>
#include <climits>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <utility>

struct Out {
  double* next;
  template <class... T> __device__ void operator()(T... values) {
    ((*next++ = values, *next++ = sizeof(T) + 16 * (T(-1) < 0) + 32 * (T(0.5) != 0)), ...);
  }
};
template <class T> __device__ void limits(Out& out) {
  using L = std::numeric_limits<T>;
  out(L::min(), L::max(), L::lowest(), L::epsilon(), L::denorm_min(), L::infinity(), L::round_error(),
      L::quiet_NaN() != L::quiet_NaN(), L::digits, L::digits10, L::max_digits10, L::radix, L::min_exponent,
      L::max_exponent, L::min_exponent10, L::max_exponent10, L::is_signed, L::is_integer, L::is_exact,
      L::is_modulo, L::is_iec559, L::is_bounded, L::has_infinity, L::is_specialized, int(L::round_style));
}
template <class T> __device__ void traits(Out& out) {
  using namespace std;
  out(is_integral_v<T>, is_floating_point_v<T>, is_arithmetic_v<T>, is_signed_v<T>, is_unsigned_v<T>,
      is_pointer_v<T>, is_reference_v<T>, is_const_v<T>, is_volatile_v<T>, is_array_v<T>, is_class_v<T>,
      is_enum_v<T>, is_void_v<T>, is_function_v<T>, is_scalar_v<T>, is_fundamental_v<T>, is_object_v<T>,
      is_convertible_v<T, long>, is_same_v<decay_t<T>, T>, is_same_v<remove_cv_t<remove_reference_t<T>>, int>,
      is_same_v<remove_pointer_t<T>, const int>, is_trivially_copyable_v<T>);
}
template <class... T> __device__ void all_limits(Out& out) { (limits<T>(out), ...); }
template <class... T> __device__ void all_traits(Out& out) { (traits<T>(out), ...); }
enum Small : short {};
struct Pair { char a; double b; };

extern "C" __global__ void values(double* o, float f, double d, int i) {
  Out out{o + 1};
  all_limits<bool, char, signed char, unsigned char, short, unsigned short, int, unsigned, long,
             unsigned long long, char16_t, float, const double>(out);
  all_traits<void, bool, char, const int, volatile unsigned, long long, float, int&, const int&&, const int*,
             int[2], int(int), Small, Pair, std::nullptr_t>(out);
  out(std::make_unsigned_t<int>(-1), std::make_signed_t<unsigned char>(-1), std::underlying_type_t<Small>(-1),
      std::common_type_t<int, float, char>(1), std::conditional_t<false, int, char>(1));
  out(INT8_MIN, INT16_MAX, UINT16_MAX, INT32_MIN, UINT32_MAX, INT64_MIN, UINT64_MAX, SIZE_MAX, PTRDIFF_MIN,
      INTPTR_MAX, INTMAX_MAX, INT_FAST16_MAX, UINT_LEAST8_MAX, UINT32_C(1), INT64_C(1), int_fast8_t(-1),
      uint_fast32_t(-1), int_least16_t(-1), uintptr_t(-1), intmax_t(-1), uint(-1), ushort(-1), ulong(-1),
      std::is_same_v<int64_t, long>, std::is_same_v<int8_t, signed char>, sizeof(PRId64), offsetof(Pair, b));
  out(CHAR_BIT, CHAR_MIN, CHAR_MAX, UCHAR_MAX, SHRT_MIN, USHRT_MAX, INT_MIN, UINT_MAX, LONG_MIN, ULLONG_MAX,
      RAND_MAX, FLT_MIN, FLT_MAX, FLT_EPSILON, FLT_DIG, FLT_MANT_DIG, FLT_MIN_EXP, FLT_MAX_10_EXP, DBL_MIN,
      DBL_MAX, DBL_EPSILON, DBL_DIG, DBL_MANT_DIG, DBL_MAX_EXP, DBL_MIN_10_EXP);
  out(INFINITY, HUGE_VAL, HUGE_VALF, NAN != NAN, M_E, M_LOG2E, M_LOG10E, M_LN2, M_LN10, M_PI, M_PI_2, M_PI_4,
      M_1_PI, M_2_PI, M_2_SQRTPI, M_SQRT2, M_SQRT1_2);
  out(std::sqrt(f), std::sqrt(d), std::sqrt(i), std::abs(-f), std::abs(-i), std::abs(-long(i)), std::pow(f, f),
      std::pow(f, d), std::pow(i, i), std::pow(d, i), std::exp(f), std::log2(i), std::fmax(f, d), std::fmin(f, f),
      std::atan2(i, f), std::floor(f), std::round(d), std::lround(f), std::ldexp(f, i), std::fma(f, f, f),
      std::copysign(f, -f), std::isnan(f), std::isinf(f / 0.f), std::isfinite(d), std::signbit(-f),
      std::min(f, 1.f), std::max(i, 7), std::clamp(d, 0.0, 1.0), std::max({i, 9, 2}));
  o[0] = out.next - o;
})source";

}  // namespace

TEST_CASE("the standard library gives the values and the types that it has under nvcc") {
  const auto engine = test::device();
  const auto values_of = [&engine](const cukiln::Source& source) {
    auto out = engine.upload(std::vector<double>(2000));
    engine.kernel(source, "values")({.grid = {1}, .block = {1}}, out, 2.5F, 1.75, 3);
    return out.download();
  };
  const auto expected =
      values_of({"oracle.ptx", test::nvcc(standard_values, {"-ptx", "-std=c++17", "-arch=sm_75",
                                                            "--expt-relaxed-constexpr"})});
  const auto ours = values_of({"values.cu", standard_values});
  CHECK(expected[0] > 1500);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    INFO("value ", (i - 1) / 2, i % 2 == 0 ? ", its type" : "");
    CHECK(ours[i] == expected[i]);
  }
}

TEST_CASE("a whole program's kernels run, with its helpers and without its host code") {
  const auto engine = test::device();
  const auto module = engine.module({"program.cu", R"(
    #include <iostream>
    #include <vector>
    const float weights[3] = {1, 10, 100};
    float weigh(int i) { return weights[i]; }
    __host__ float weigh(long) { return -1; }
    template <int N> __global__ void k(float* o) { o[threadIdx.x] = N * weigh(int(threadIdx.x)); }
    int main() { std::vector<float> v(3); k<2><<<1, 3>>>(v.data()); std::cout << v[0]; })"});
  auto out = engine.upload(std::vector<float>(3));
  module.kernel("k<2>")({.grid = {1}, .block = {3}}, out);
  CHECK(out.download() == std::vector<float>{2, 20, 200});
}

TEST_CASE("a packed struct has the host's layout on the device") {
  struct Record {
    char tag;
    int value;
  } __attribute__((packed));
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(
    struct Record { char tag; int value; } __attribute__((packed));
    __global__ void k(const Record* in, int* o) { o[threadIdx.x] = in[threadIdx.x].value; })"},
                                    "k");
  const auto in = engine.upload(std::vector<Record>{{'a', 1000}, {'b', -7}, {'c', 1 << 24}});
  const auto out = engine.zeros<int>(3);
  kernel({.grid = {1}, .block = {3}}, in, out);
  CHECK(out.download() == std::vector<int>{1000, -7, 1 << 24});
}

// A failed assertion costs a process its GPU, so the command runs it.
TEST_CASE("the assert of <cassert> stops a kernel, unless the source defines NDEBUG") {
  test::device();
  const test::Scratch scratch;
  const auto run = [&scratch](const std::string& first_line) {
    const auto file = scratch.write(
        "k.cu",
        first_line + "\n#include <cassert>\n__global__ void k(int* o) { assert(*o == 1); }");
    return test::cukiln_command({"run", file, "k", "--threads", "1", "--", "zeros:1"});
  };
  const auto stopped = run("");
  CHECK(stopped.status == 1);
  CHECK(test::has(stopped.err, "*o == 1"));
  CHECK(run("#define NDEBUG").status == 0);
}
