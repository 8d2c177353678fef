
#include "image/signatures.hpp"
#include "support/support.hpp"

using cukiln::Type;
using cukiln::TypeKind;

namespace {

std::vector<std::string> declarations_in(const std::string& text,
                                         const cukiln::Options& options = {}) {
  std::vector<std::string> list;
  for (const auto& kernel : test::compile({"k.cu", text}, options).kernels())
    list.push_back(cukiln::detail::to_string(kernel));
  std::sort(list.begin(), list.end());
  return list;
}

}  // namespace

TEST_CASE("a signature has each parameter's C++ type, kind and size") {
  const auto parameters = test::compile({"k.cu", R"(
    struct Particle { double x; char tag; };
    struct Opaque;
    enum class Mode : unsigned short { a };
    extern "C" __global__ void k(size_t, const Particle* __restrict__, Particle, Mode, bool, void*, Opaque*,
                                 const volatile float (*)[3], char**, cudaTextureObject_t t, float* out) {
      *out = tex1D<float>(t, 0);
    })"})
                              .kernels()
                              .at(0)
                              .parameters;
  const Type pointer{TypeKind::pointer, 8};
  REQUIRE(parameters.size() == 11);
  CHECK((parameters[0].type_name == "unsigned long" &&
         parameters[0].type == Type{TypeKind::unsigned_integer, 8}));
  CHECK((parameters[1].type_name == "Particle const*" && parameters[1].read_only));
  CHECK(parameters[1].pointee == Type{TypeKind::structure, 16});
  CHECK(parameters[2].type == Type{TypeKind::structure, 16});
  CHECK(parameters[3].type == Type{TypeKind::unsigned_integer, 2});
  CHECK(parameters[4].type == Type{TypeKind::boolean, 1});
  CHECK((parameters[5].type == pointer && parameters[5].pointee == Type{}));
  CHECK((parameters[6].type == pointer && parameters[6].pointee == Type{}));
  CHECK((parameters[7].pointee == Type{TypeKind::floating, 4} && parameters[7].read_only));
  CHECK(parameters[8].pointee == pointer);
  CHECK((parameters[9].texture && !parameters[0].texture && !parameters[10].read_only));
}

TEST_CASE("kernels have their source names and types wherever they come from") {
  CHECK(declarations_in(
            R"(
    namespace image::ops { extern "C" __global__ void in_namespace(float*) {} }
    static __global__ void file_local(int*) {}
    namespace { __global__ void unnamed(char*) {} }
    #define MAKE(name) extern "C" __global__ void name(unsigned*) {}
    MAKE(from_macro)
    #if 0
    __global__ void dead(int*) {}
    #endif
    // __global__ void comment(int*) {}
    __global__ void twice(float2*) {}
    __global__ void twice(int*) {}
    template <class T, int N> __global__ void scale(T*) {}
    template __global__ void scale<float, 3>(float*);
    #include "more.cuh")",
            {.headers = {{"more.cuh", "extern \"C\" __global__ void from_header(double*) {}"}}}) ==
        std::vector<std::string>{"file_local(int*)", "from_header(double*)",
                                 "from_macro(unsigned int*)", "in_namespace(float*)",
                                 "scale<float, 3>(float*)", "twice(float2*)", "twice(int*)",
                                 "unnamed(char*)"});
}

TEST_CASE("naming a template instantiates it, and dependent types are resolved") {
  const std::string text =
      "template <class T> struct Of { using type = T; };\n"
      "template <class T> __global__ void k(typename Of<T>::type*) {}";
  CHECK(declarations_in(text, {.kernels = {"k<size_t>", "k< short >"}}) ==
        std::vector<std::string>{"k<short>(short*)", "k<unsigned long>(unsigned long*)"});
}

TEST_CASE("probing never breaks a source that compiles without it") {
  CHECK(declarations_in("#define renamed actual\nextern \"C\" __global__ void renamed(int*) {}") ==
        std::vector<std::string>{"actual(int*)"});
  CHECK(
      declarations_in("namespace n { __global__ void k(int*); }\n__global__ void n::k(int*) {}") ==
      std::vector<std::string>{"n::k(int*)"});
  CHECK(declarations_in("template <class T> struct Bad { typename T::no x; };\n__global__ void "
                        "k(Bad<int>*) {}") == std::vector<std::string>{"k(Bad<int>*)"});
}

TEST_CASE("a name that matches no kernel lists those there are, nearest first") {
  const cukiln::Source source{
      "k.cu",
      "__global__ void sharpen() {}\n__global__ void blur(int) {}\n"
      "__device__ void helper() {}\ntemplate <class T>\n__global__ void fill(T t) { t.x = 1; }"};
  const auto asking_for = [&source](const std::string& name) {
    return REFUSAL(test::compile(source, {.kernels = {name}}));
  };
  asking_for("blurr").is("unknown-kernel").says("it has: blur(int), ");
  asking_for("blur(float)").is("unknown-kernel");
  asking_for("helper").is("unknown-kernel");
  asking_for("fill").is("unknown-kernel").says("with its arguments");
  asking_for("fill<Nope>").is("unknown-kernel").says("\"Nope\" is undefined");
  asking_for("blur; int x //").is("unknown-kernel");
  asking_for("fill<(int").is("unknown-kernel");
  asking_for("blur\n#error").is("invalid-option");
  asking_for("fill<int>").is("compile-error").at("k.cu", 5).says("T=int");
}

TEST_CASE("PTX gives sizes, and types where its names are mangled") {
  const auto kernels =
      test::compile(
          test::ptx(".visible .entry plain(.param .u64 a, .param .f32 b, .param .align 4 .b8 "
                    "c[12]) { ret; }\n"
                    ".visible .entry _Z5typedPKdj(.param .u64 a, .param .u32 b) { ret; }"))
          .kernels();
  CHECK(cukiln::detail::to_string(kernels.at(0)) == "plain(.u64, .f32, .b8[12])");
  CHECK(cukiln::detail::to_string(kernels.at(1)) == "typed(double const*, unsigned int)");
  CHECK(kernels[1].parameters[0].pointee == Type{TypeKind::floating, 8});
}
