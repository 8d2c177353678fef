#include <cmath>
#include <limits>
#include <utility>

#include "support/fake_driver.hpp"
#include "support/support.hpp"

namespace {

struct Pair {
  int a, b;
};
struct Triple {
  int a, b, c;
};
enum class Colour : short { red = -2 };

const cukiln::Launch one = cukiln::threads(1);

/// A kernel `k` with these parameters, whose launches the fake driver records.
cukiln::Kernel taking(const std::string& parameters) {
  auto kernel = cukiln::Engine().kernel(
      {"k.cu", "struct Pair { int a, b; };\nextern \"C\" __global__ void k(" + parameters + ") {}"},
      "k");
  fake_driver().arguments_to_record = static_cast<int>(kernel.signature().parameters.size());
  return kernel;
}

template <class T, class Given>
T received(const cukiln::Kernel& kernel, const Given& value) {
  kernel(one, value);
  return fake_driver().argument<T>(0);
}

/// std::in_range is the oracle for which integers fit.
template <class T>
void check_integer_range(const std::string& name) {
  const auto kernel = taking(name);
  const auto check = [&kernel](auto value) {
    if (std::in_range<T>(value)) {
      CHECK(received<T>(kernel, value) == static_cast<T>(value));
    } else {
      REFUSAL(kernel(one, value)).is("invalid-argument").says("does not fit");
    }
  };
  for (const int bit : {0, 7, 8, 15, 16, 31, 32, 63}) {
    for (const std::uint64_t magnitude : {(1ULL << bit) - 1, 1ULL << bit, (1ULL << bit) + 1}) {
      check(magnitude);
      check(static_cast<std::int64_t>(-magnitude));
    }
  }
}

}  // namespace

TEST_CASE("the wrong number of arguments is refused before the launch, with the signature") {
  const auto kernel = taking("float, int*");
  const int before = fake_driver().launches;
  REFUSAL(kernel(one, 1.0F))
      .is("invalid-argument")
      .says("'k(float, int*)' takes 2 arguments, but got 1");
  CHECK(fake_driver().launches == before);
}

TEST_CASE("an integer passes exactly if it fits") {
  check_integer_range<signed char>("signed char");
  check_integer_range<unsigned short>("unsigned short");
  check_integer_range<int>("int");
  check_integer_range<unsigned>("unsigned");
  check_integer_range<long>("long long");
  check_integer_range<std::size_t>("size_t");
}

TEST_CASE("numbers convert as in a C++ call") {
  const auto single = taking("float");
  CHECK(received<float>(single, 0.1) == 0.1F);
  CHECK(received<float>(single, -3) == -3.0F);
  CHECK(received<float>(single, UINT64_MAX) == static_cast<float>(UINT64_MAX));
  CHECK(std::isinf(received<float>(single, HUGE_VAL)));
  REFUSAL(single(one, 1e300)).says("argument 0 of 'k'").says("1e+300").says("'float'");
  CHECK(received<double>(taking("double"), 0.1F) == double{0.1F});
  const auto integer = taking("int");
  CHECK(received<int>(integer, Colour::red) == -2);
  CHECK(received<int>(integer, true) == 1);
  REFUSAL(integer(one, 2.0)).says("the double 2").says("'int'");
  REFUSAL(taking("bool")(one, 2)).says("does not fit");
}

TEST_CASE("a buffer or pointer passes for a pointer to its own type") {
  const cukiln::Engine engine;
  const auto floats = engine.zeros<float>(8);
  const auto doubles = engine.zeros<double>(8);
  const auto kernel = taking("float*");
  CHECK(received<float*>(kernel, floats) == floats.data());
  CHECK(received<float*>(kernel, floats.subview(2, 3)) == floats.data() + 2);
  CHECK(received<float*>(kernel, floats.data()) == floats.data());
  CHECK(received<void*>(kernel, doubles.as<std::byte>()) == doubles.data());
  CHECK(received<float*>(kernel, nullptr) == nullptr);
  CHECK(received<std::uint64_t>(kernel, 0x7000ULL) == 0x7000);  // A CUdeviceptr.
  REFUSAL(kernel(one, doubles)).says("buffer of 'double'").says("'float*'");
  REFUSAL(kernel(one, doubles.data())).says("pointer to 'double'");
  REFUSAL(kernel(one, engine.zeros<int>(1))).says("'int'");
  REFUSAL(kernel(one, floats.size())).is("invalid-argument");
  REFUSAL(kernel(one, cukiln::View<const float>(floats))).says("const");
  REFUSAL(kernel(one, cukiln::Buffer<float>())).is("invalid-handle").says("null buffer");
  REFUSAL(taking("size_t")(one, floats)).says("order of the arguments");
  const auto longs = engine.zeros<long>(1);
  CHECK(received<long*>(taking("const long long*"), longs) == longs.data());
}

TEST_CASE("a struct passes if it has the kernel's size") {
  const auto by_value = taking("Pair");
  CHECK(received<Pair>(by_value, Pair{3, 4}).b == 4);
  REFUSAL(by_value(one, Triple{})).says("Triple' (12 bytes)").says("'Pair' (8 bytes)");
  REFUSAL(by_value(one, 1.0)).is("invalid-argument");
  REFUSAL(taking("Pair*")(one, cukiln::Engine().zeros<Triple>(1)))
      .says("12 bytes each")
      .says("8 bytes each");
}

TEST_CASE("a list built at run time owns its values") {
  const auto kernel = taking("Pair, float, int*");
  std::vector<cukiln::Argument> arguments{Pair{5, 6}, 2};
  arguments.emplace_back(cukiln::Engine().upload(std::vector{42}));
  kernel.launch(one, arguments);
  CHECK(fake_driver().argument<Pair>(0).a == 5);
  CHECK(fake_driver().argument<float>(1) == 2.0F);
  CHECK(*fake_driver().argument<int*>(2) == 42);
  arguments[0] = cukiln::Argument::from_bytes(std::vector<std::byte>(7));
  REFUSAL(kernel.launch(one, arguments)).says("7 bytes");
}

TEST_CASE("PTX parameters are checked as far as PTX tells") {
  const cukiln::Engine engine;
  const auto kernel = engine.kernel(
      test::ptx(".visible .entry k(.param .u64 p, .param .f32 x, .param .u32 n) { ret; }"), "k");
  const auto buffer = engine.zeros<double>(1);
  fake_driver().arguments_to_record = 3;
  kernel(one, buffer, 1.5, -1);
  CHECK((fake_driver().argument<float>(1) == 1.5F && fake_driver().argument<int>(2) == -1));
  REFUSAL(kernel(one, buffer, 1.5, 1.5)).says("argument 2").says(".u32");
  REFUSAL(kernel(one, buffer, buffer, 1)).says("argument 1");
}

TEST_CASE("overloads are picked by the arguments, or by name") {
  const cukiln::Engine engine;
  const auto module = engine.module(
      {"k.cu",
       "namespace n { __global__ void k(const float*, int) {} __global__ void k(int*, int) {} }"});
  const auto kernel = module.kernel("k");
  fake_driver().arguments_to_record = 0;
  kernel(one, engine.zeros<int>(1), 1);
  CHECK(std::string(fake_driver().symbol.data()) == "_ZN1n1kEPii");
  kernel(one, engine.zeros<float>(1), 1);
  CHECK(std::string(fake_driver().symbol.data()) == "_ZN1n1kEPKfi");
  REFUSAL(kernel(one, nullptr, 1)).is("ambiguous-kernel").says("n::k(int*, int)");
  REFUSAL(kernel(one, engine.zeros<double>(1), 1)).is("invalid-argument").says("no overload takes");
  REFUSAL(kernel.signature()).is("ambiguous-kernel");
  CHECK(module.kernel("n::k(const float *, int)").signature().symbol == "_ZN1n1kEPKfi");
}

TEST_CASE("a null or destroyed texture is named") {
  const cukiln::Engine engine;
  const auto kernel = engine.kernel(
      {"k.cu", "__global__ void k(cudaTextureObject_t t, float* x) { *x = tex1D<float>(t, 0); }"},
      "k");
  auto texture = engine.texture(std::vector<float>(4));
  CHECK_NOTHROW(kernel(one, texture.handle(), nullptr));
  REFUSAL(kernel(one, 0, nullptr)).is("invalid-handle").says("argument 0").says("texture");
  texture = {};
  REFUSAL(kernel(one, texture, nullptr)).is("invalid-handle").says("null texture");
}

TEST_CASE("one thread is asked for a kernel that launches kernels, and one is launched") {
  const cukiln::Source source{
      "k.cu", "__global__ void leaf() {}\n__global__ void k(int n) { leaf<<<1, n>>>(); }"};
  cukiln::Engine().kernel(source, "k")(one, 6);
  CHECK(fake_driver().block == std::array<std::uint32_t, 3>{1, 1, 1});
}

TEST_CASE("a launch has the same shape whatever was launched before it") {
  const cukiln::Engine engine;
  const cukiln::Source source{"k.cu",
                              "__device__ int n; __global__ void k() { if (blockIdx.x * blockDim.x "
                              "+ threadIdx.x < n) n = 0; }"};
  const std::vector<cukiln::Launch> launches{{.threads = 40},
                                             {.threads = 1'000'000},
                                             {.threads = {40, 3}},
                                             {.grid = 40},
                                             {.threads = 40, .block = 8},
                                             {.threads = 41, .block = 8},
                                             {.grid = 40, .block = 8},
                                             {.grid = 40, .block = {8, 2}},
                                             {.grid = 0, .block = 8},
                                             {.grid = -1, .block = 8},
                                             {.grid = 1, .block = 0},
                                             {.grid = 1LL << 31, .block = 8},
                                             {.threads = (1LL << 32) + 40},
                                             {.threads = 40, .grid = 40, .block = 8},
                                             {.grid = 1, .block = (1LL << 32) + 8}};
  const auto outcome_of = [](const cukiln::Kernel& kernel, const cukiln::Launch& launch) {
    fake_driver().grid = fake_driver().block = {};
    const auto message = REFUSAL(kernel(launch)).diagnostic.message;
    return std::tuple(message, fake_driver().grid, fake_driver().block);
  };
  const auto used = engine.kernel(source, "k");
  for (const auto& launch : launches) {
    const auto fresh = outcome_of(engine.kernel(source, "k"), launch);
    for (const auto& before : launches) {
      outcome_of(used, before);
      CHECK(outcome_of(used, launch) == fresh);
    }
  }
}
