#include "support/support.hpp"

namespace {

/// `declaration` is on line 1 of main.cu, and `use` on line 2; `definition` is on line 2 of
/// other.cu.
cukiln::Image link_pair(const std::string& declaration, const std::string& use,
                        const std::string& definition) {
  return test::compile({"main.cu", declaration + "\n__global__ void k(double* x) { " + use + "; }"},
                       {.link = {{"other.cu", "\n" + definition}}});
}

}  // namespace

TEST_CASE(
    "a function that is declared with other types than it is defined with is refused at both "
    "lines") {
  REFUSAL(link_pair("__device__ double f(double);", "*x = f(*x)",
                    "__device__ long long f(double v) { return v; }"))
      .is("symbol-mismatch")
      .at("main.cu", 2)
      .says("other.cu:2")
      .says("its result is 'double' in the declaration and 'long long' in the definition");
  REFUSAL(link_pair("namespace a::b { extern \"C\" __device__ int f(float); }", "*x = a::b::f(*x)",
                    "extern \"C\" __device__ int f(int v) { return v; }"))
      .says("parameter 0 is 'float'");
  REFUSAL(
      link_pair("struct P { int n; float s; }; __device__ float f(P*); __device__ float f(int);",
                "*x = f((P*)x)",
                "struct P { float s; int n; }; __device__ float f(P* p) { return p->s; }"))
      .says("member 's'");
  REFUSAL(
      link_pair("extern __device__ float table[4];", "*x = table[1]", "__device__ int table[4];"))
      .is("symbol-mismatch")
      .says("'float[4]'");
}

TEST_CASE("declarations that agree link, whatever their types' names") {
  CHECK(
      link_pair(
          "struct A { long n; }; extern \"C\" __device__ bool f(A, char, const void*); struct Open;"
          "__device__ void g(Open*); extern __device__ float table[]; struct C { __device__ int "
          "m() const; };",
          "*x = f({1}, 2, x) + table[1] + C().m(); g(nullptr)",
          "struct B { long long m; }; extern \"C\" __device__ bool f(B b, char, const float*) { "
          "return b.m; }"
          "struct Open { int n; }; __device__ void g(Open*) {} __device__ float table[4];"
          "struct C { __device__ int m() const; }; __device__ int C::m() const { return 1; }")
          .warnings()
          .empty());
}

TEST_CASE("PTX's own types count too") {
  const auto other =
      test::ptx(".visible .func (.param .f32 r) f() { st.param.f32 [r], 0f3F800000; ret; }");
  const auto with = [&other](const std::string& type) {
    return test::compile({"main.cu", "extern \"C\" __device__ " + type +
                                         " f();\n__global__ void k(float* x) { *x = f(); }"},
                         {.link = {other}});
  };
  CHECK(with("float").kernels().size() == 1);
  REFUSAL(with("int")).is("symbol-mismatch").says("'.f32'");
}
