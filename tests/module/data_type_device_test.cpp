// Types that are made at run time.
#include "support/support.hpp"

namespace {

using LayoutKind = cukiln::Layout::Kind;

const cukiln::Layout made_float{LayoutKind::floating, "real", 4, 4, "f32"};
const cukiln::Layout made_short{LayoutKind::signed_integer, "small", 2, 2};

cukiln::DataType made_pair(const cukiln::Layout& second) {
  return cukiln::DataType({.kind = LayoutKind::structure,
                           .name = "Made",
                           .size = 8,
                           .members = {{"a", &made_short, 0}, {"b", &second, 4}}});
}

template <class T>
cukiln::Argument value_as(const T& value, cukiln::DataType type) {
  return cukiln::Argument::from_bytes(std::as_bytes(std::span(&value, 1)), type);
}

struct HostPair {
  short n;
  float x;
};

const cukiln::Source pair_source{"k.cu", R"(
struct Pair { short n; float x; };
__device__ Pair last[2];
__global__ void k(Pair pair, long long n, float* out) { *out = pair.n * pair.x + n; last[1] = pair; })"};

}  // namespace

TEST_CASE("a type from run time is checked and converted as a C++ type is") {
  const auto engine = test::device();
  const auto kernel = engine.kernel(pair_source, "k");
  const auto out = engine.zeros<float>(1);
  const cukiln::DataType real(made_float);
  const cukiln::DataType small(made_short);
  const std::vector<cukiln::Argument> right{value_as(HostPair{3, 0.5F}, made_pair(made_float)),
                                            value_as(short{-7}, small),
                                            {out.as<std::byte>(), real}};
  kernel.launch(cukiln::threads(1), right);
  CHECK(out.download() == std::vector{-5.5F});

  const auto with = [&](std::size_t index, const cukiln::Argument& argument) {
    auto list = right;
    list[index] = argument;
    kernel.launch(cukiln::threads(1), list);
  };
  REFUSAL(with(0, value_as(HostPair{}, made_pair(made_short)))).says("'Made'").says("member 'x'");
  REFUSAL(with(1, value_as(1.0F, real))).says("the real 1");
  REFUSAL(with(2, {out.as<std::byte>(), small})).says("a buffer of 'small'");
  REFUSAL(with(2, {out.as<std::byte>(), real, true})).says("'const real'");
  REFUSAL(with(2, {out.data(), small})).says("a pointer to 'small'");
  with(2, {out.data(), real});
  with(2, {out.as<std::byte>(), cukiln::DataType()});

  const auto last = kernel.module().variable("last", made_pair(made_float));
  CHECK(last.as<HostPair>().download().at(1).n == 3);
  REFUSAL(kernel.module().variable("last", real)).is("invalid-argument");
}

TEST_CASE("equal layouts are one type, and an impossible one is refused") {
  CHECK(made_pair(made_float) == made_pair(made_float));
  CHECK(made_pair(made_float) != made_pair(made_short));
  CHECK(cukiln::DataType({LayoutKind::floating, "h", 2, 2, "f16"}) !=
        cukiln::DataType({LayoutKind::floating, "h", 2, 2, "bf16"}));
  REFUSAL(made_pair({LayoutKind::floating, "double", 8, 8, "f64"})).is("invalid-argument");
  REFUSAL(cukiln::DataType(cukiln::Layout{})).is("invalid-argument");
  REFUSAL(value_as(1.0, cukiln::DataType(made_float))).says("4 bytes");
}

TEST_CASE("an argument is stored as a parameter would get it") {
  const auto store = []<class T>(T, const cukiln::Argument& argument, const cukiln::Layout& type) {
    T place{};
    argument.store(cukiln::DataType(type), std::as_writable_bytes(std::span(&place, 1)),
                   "the member");
    return place;
  };
  CHECK(store(float{}, 3, made_float) == 3.0F);
  CHECK(store(short{}, -2LL, made_short) == -2);
  CHECK(store(short{}, 1.0, {LayoutKind::floating, "half", 2, 2, "f16"}) == 0x3C00);
  REFUSAL(store(short{}, 40'000, made_short)).says("the member is").says("does not fit");
  REFUSAL(store(double{}, 1, made_short)).says("its place has 8");

  const auto engine = test::device();
  const auto floats = engine.zeros<float>(1);
  const cukiln::Layout pointer{LayoutKind::pointer, "real*", 8, 8, "", &made_float};
  CHECK(store(static_cast<float*>(nullptr), floats, pointer) == floats.data());
  REFUSAL(store(static_cast<float*>(nullptr), engine.zeros<int>(1), pointer)).says("'int'");
}

TEST_CASE("an engine tells whose memory an address is") {
  const auto engine = test::device();
  const auto buffer = engine.zeros<int>(4);
  CHECK(engine.device_holding(buffer.data() + 3) == engine.device().index);
  CHECK(engine.device_holding(engine.allocate_host<int>(1).data()) == engine.device().index);
  CHECK(!engine.device_holding(nullptr));
}
