#include <array>
#include <tuple>

#include "support/kernels.hpp"

namespace {
namespace typed {

// clang-format off
#define SHARED_TYPES \
  enum class Mode : unsigned char { add, scale }; \
  struct Base { double bias; }; \
  struct Particle { float mass; int id; }; \
  struct alignas(16) Everything : Base { \
    Mode mode; bool is_on; unsigned low : 3, : 2, high : 7, : 0; union { int whole; float real; }; \
    const Particle* particles; Everything* next; short grid[2][3]; float taps[1000]; long last; \
  }; \
  class Hidden { public: Hidden() = default; float sum() const { return a_ + b_; } private: float a_ = 1, b_ = 2; };
SHARED_TYPES

struct Settings { int n; float scale; };
struct Renamed { int count; float factor; };
struct Swapped { float scale; int n; };
struct Shorter { int n; };
struct OtherParticle { float mass; float id; };
struct World { OtherParticle* particles; };
class Wider { public: double value() const { return value_; } private: double value_ = 0; };
// clang-format on

const std::string head = TEXT_OF(SHARED_TYPES) R"(
struct Settings { int n; float scale; };
struct Range { float low, high; };
struct World { Particle* particles; };
)";

const cukiln::Module& module() {
  static const auto module = test::device().module({"types.cu", head + R"(
__constant__ float taps[4];
__device__ Settings settings;
__device__ Particle cloud[3][2];
__device__ float* where;
__global__ void scaled(Settings s, float* out) { *out = s.n * s.scale; }
__global__ void two(Settings, Range) {}
__global__ void each(const Settings*) {}
__global__ void tables(const float**) {}
__global__ void step(World) {}
__global__ void hidden(Hidden h, float* out) { *out = h.sum(); }
__global__ void everything(Everything e, float* out) {
  *out = e.bias + e.high + e.particles->mass + e.grid[1][2] + e.taps[999] + e.last;
}
__global__ void pick(Settings, float* out) { *out = 1; }
__global__ void pick(Range, float* out) { *out = 2; }
namespace app { extern "C" __global__ void plain(double*) {} }
#define DEFINE(name) extern "C" __global__ void name(Settings*, float) {}
DEFINE(by_macro)
)"},
                                                   {.nvrtc_options = {"-default-device"}});
  return module;
}

template <class... Arguments>
void launch(const char* kernel, const Arguments&... arguments) {
  module().kernel(kernel)(cukiln::threads(1), arguments...);
}

template <class Argument>
float result_of(const char* kernel, const Argument& argument) {
  const auto out = test::device().zeros<float>(1);
  launch(kernel, argument, out);
  return out.download()[0];
}

}  // namespace typed
}  // namespace

TEST_CASE("a struct passes by its members, and a refusal names the first that differs") {
  using namespace typed;
  // Twice, as a type that has passed once takes a shorter way.
  for (int round = 0; round < 2; ++round) {
    CHECK(result_of("scaled", Settings{3, 0.5F}) == 1.5);
    CHECK(result_of("scaled", Settings{4, 0.5F}) == 2);
    REFUSAL(result_of("scaled", Swapped{0.5F, 3}))
        .is("invalid-argument")
        .says("member 'n', at offset 0, is 'int' in the kernel and 'float' on the host");
    CHECK(result_of("scaled", Renamed{5, 0.5F}) == 2.5);
  }
  REFUSAL(result_of("scaled", Shorter{3})).says("member 'scale'").says("missing on the host");
  REFUSAL(launch("two", std::array{1.0F, 2.0F}, Settings{})).says("argument 0").says("member 'n'");
  const Swapped bytes{std::bit_cast<float>(2), std::bit_cast<int>(4.0F)};
  CHECK(result_of("scaled", cukiln::Argument::from_bytes(std::as_bytes(std::span(&bytes, 1)))) ==
        8);
}

TEST_CASE("a type that both sides share passes, whatever is in it") {
  using namespace typed;
  const auto particles = test::device().upload(std::vector{Particle{100, 0}});
  Everything everything{};
  everything.bias = 1;
  everything.high = 20;
  everything.particles = particles.data();
  everything.grid[1][2] = 3000;
  everything.taps[999] = 40'000;
  everything.last = 500'000;
  CHECK(result_of("everything", everything) == 543'121);
}

TEST_CASE("a class with private members is checked by its size and alignment") {
  using namespace typed;
  CHECK(result_of("hidden", Hidden()) == 3);
  REFUSAL(result_of("hidden", Wider())).says("aligned to 4 in the kernel and to 8 on the host");
}

TEST_CASE("the host's tuple is refused, as its elements lie in another order") {
  const auto engine = test::device();
  const auto kernel = engine.kernel(
      {"k.cu", "#include <tuple>\n__global__ void k(const std::tuple<int, int>*) {}"}, "k");
  const auto memory = engine.zeros<int>(2);
  const auto* tuples = reinterpret_cast<const std::tuple<int, int>*>(memory.data());
  REFUSAL(kernel({.grid = {1}, .block = {1}}, tuples)).says("reverse order");
}

TEST_CASE("so is a tuple inside a struct, an array or a pair") {
  const auto engine = test::device();
  const auto kernel = engine.kernel(
      {"k.cu", "struct Four { int a, b, c, d; };\n__global__ void k(const Four*) {}"}, "k");
  const auto memory = engine.zeros<int>(4);
  using Two = std::tuple<int, int>;
  struct Holder {
    int before;
    Two two;
    int after;
  };
  const auto refuses = [&]<class T>(const T*) {
    REFUSAL(kernel({.grid = {1}, .block = {1}}, reinterpret_cast<const T*>(memory.data())))
        .says("reverse order");
  };
  refuses(static_cast<Holder*>(nullptr));
  refuses(static_cast<std::array<Two, 2>*>(nullptr));
  refuses(static_cast<std::pair<Two, Two>*>(nullptr));
}

TEST_CASE("a pair is checked by its members") {
  const auto engine = test::device();
  const auto kernel = engine.kernel({"k.cu", R"(#include <utility>
    struct Item { std::pair<int, float> value; float weight; };
    __global__ void k(Item item, float* out) { *out = item.value.first + item.value.second; })"},
                                    "k");
  const auto out = engine.zeros<float>(1);
  struct Right {
    std::pair<int, float> value;
    float weight;
  };
  struct Swapped {
    std::pair<float, int> value;
    float weight;
  };
  kernel(cukiln::threads(1), Right{{2, 0.5F}, 1}, out);
  CHECK(out.download()[0] == 2.5F);
  REFUSAL(kernel(cukiln::threads(1), Swapped{{0.5F, 2}, 1}, out)).says("value.first");
}

TEST_CASE("what a pointer points to is checked, at any depth") {
  using namespace typed;
  const auto engine = test::device();
  launch("each", engine.zeros<Renamed>(1));
  const auto swapped = engine.zeros<Swapped>(1);
  REFUSAL(launch("each", swapped)).says("member 'n'");
  REFUSAL(launch("each", swapped.data())).says("member 'n'");
  launch("each", swapped.as<std::byte>());
  launch("each", static_cast<void*>(swapped.data()));

  launch("tables", engine.zeros<const float*>(1));
  launch("tables", engine.zeros<void*>(1));
  launch("tables", engine.zeros<unsigned long long>(1));
  REFUSAL(launch("tables", engine.zeros<const double*>(1))).is("invalid-argument").says("double");
  REFUSAL(launch("step", World{})).says("member 'particles->id'");
}

TEST_CASE("the members of a struct choose between overloads") {
  using namespace typed;
  CHECK(result_of("pick", Renamed{}) == 1);
  CHECK(result_of("pick", std::array{1.0F, 2.0F}) == 2);
}

TEST_CASE("a kernel with C linkage has its types, in a namespace or from a macro") {
  using namespace typed;
  const auto engine = test::device();
  const auto floats = engine.zeros<float>(2);
  launch("plain", engine.zeros<double>(1));
  REFUSAL(launch("plain", floats)).says("'double*'");
  launch("by_macro", engine.zeros<Settings>(1), 1);
  REFUSAL(launch("by_macro", engine.zeros<Swapped>(1), 1)).says("member 'n'");
  const cukiln::Source conditional{
      "k.cu", "#if 1\nnamespace app { extern \"C\" __global__ void k(double*) {} }\n#endif"};
  REFUSAL(engine.kernel(conditional, "k")(cukiln::threads(1), floats)).says("'double*'");
}

TEST_CASE("a variable is asked for by its type, or that of its parts") {
  using namespace typed;
  CHECK(module().variable<float>("taps").view().size() == 4);
  CHECK(module().variable<std::array<float, 2>>("taps").view().size() == 2);
  CHECK(module().variable<std::byte>("taps").view().size() == 16);
  REFUSAL(module().variable<int>("taps")).is("invalid-argument").says("'float[4]'").says("'int'");
  REFUSAL(module().variable<double>("taps")).is("invalid-argument");
  CHECK(module().variable<Renamed>("settings").get().count == 0);
  REFUSAL(module().variable<Swapped>("settings")).says("member 'n'");
  REFUSAL(module().variable<int>("settings")).says("member 'scale'");
  CHECK(module().variable<Particle>("cloud").view().size() == 6);
  REFUSAL(module().variable<OtherParticle>("cloud")).says("member 'id'");
  CHECK(module().variable<float*>("where").get() == nullptr);
  REFUSAL(module().variable<double*>("where")).is("invalid-argument");
}

TEST_CASE("a bundle has the layouts too") {
  using namespace typed;
  const auto engine = test::device();
  const test::Scratch scratch;
  cukiln::Compiler().write_bundle(
      scratch.path("b"),
      {"k.cu", head + "__device__ Range range;\n__global__ void k(World, Settings) {}"},
      {engine.device().architecture}, {.nvrtc_options = {"-default-device"}});
  const auto bundled = engine.module(cukiln::Source::file(scratch.path("b")));
  struct Right {
    Particle* particles;
  };
  bundled.kernel("k")(cukiln::threads(1), Right{}, Settings{});
  REFUSAL(bundled.kernel("k")(cukiln::threads(1), World{}, Settings{})).says("'particles->id'");
  REFUSAL(bundled.variable<Settings>("range")).says("member 'low'");
}

TEST_CASE("only a constant of CUTLASS's that no code uses goes without its type") {
  const auto engine = test::device();
  const auto module_with = [&](const std::string& body) {
    return engine.module(
        {"k.cu",
         "namespace cute { __device__ unsigned n; }\n__global__ void k(int* x) {" + body + "}"});
  };
  REFUSAL(module_with("*x = cute::n;").variable<int>("cute::n")).says("unsigned");
  CHECK(module_with("*x = 1;").variable<int>("cute::n").get() == 0);
}
