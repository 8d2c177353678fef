#include "types/host_layout.hpp"

#include <fmt/core.h>

#include <array>
#include <complex>
#include <cstddef>
#include <optional>

#include "support/command.hpp"
#include "types/difference.hpp"
#include "types/leaves.hpp"

namespace {
namespace hosted {

using cukiln::Layout;

template <class T>
const Layout& layout() {
  return *layout_of(cukiln::detail::host_type<T>);
}

/// "f32@0 i4x3@4": each run's kind, size or format, count and offset.
template <class T>
std::string runs() {
  std::string text;
  cukiln::detail::for_each_run(layout<T>(), [&text](const cukiln::detail::LeafRun& run) {
    const auto& leaf = *run.layout;
    const char letter = "?bciufpasUo"[static_cast<int>(leaf.kind)];
    text += fmt::format("{}{}{}@{}{}", text.empty() ? "" : " ",
                        leaf.format.empty() ? fmt::format("{}{}", letter, leaf.size) : leaf.format,
                        run.count > 1 ? fmt::format("x{}", run.count) : "", run.offset,
                        run.bits > 0 ? fmt::format(".{}:{}", run.first_bit, run.bits) : "");
  });
  return text;
}

template <class Given, class Wanted>
bool passes() {
  return !cukiln::detail::first_difference(layout<Given>(), layout<Wanted>());
}

// clang-format off
enum class Mode : unsigned short { a };
struct Empty {};
struct Base { double d; char c = 0; };
struct Mixed { char c; alignas(8) float f; Mode mode; bool flag; const int* p; short pair[2]; };
struct Derived : Base, Empty { Empty nothing; int n; };
struct __attribute__((packed)) Packed { char c; int n; double d; };
struct Bits { unsigned a : 3, b : 9; bool c : 1; int whole; };
struct WithUnion { int tag; union { int i; float f; }; float last; };
class Private { public: explicit Private(float value) : a_(value), b_(value) {} float sum() const { return a_ + b_; } private: float a_, b_; };
struct WithPrivate { int n; Private hidden; float last; };
struct WithOptional { float first; std::optional<int> maybe; };
struct Long { int n; float taps[5000]; double scale; char name[301]; int last; };
struct Node { Node* next; struct Incomplete* other; float value; };
struct WithReference { int& n; };
int constructions = 0;
struct Counting { Counting() { ++constructions; } int n = 0; };
struct WithCounting { Counting counting; int n = ++constructions; };

struct Pair { float a, b; };
struct Regrouped { Pair first; float rest[2]; };
struct Flat { float x, y, z, w; };
struct OtherNode { OtherNode* next; void* other; float value; };
struct IntNode { IntNode* next; void* other; int value; };
struct Many { Pair items[100'000]; int n; };
struct ManyFloats { float items[200'000]; int n; };
struct ManyFloatsLast { float items[200'000]; float n; };
// clang-format on

}  // namespace hosted
}  // namespace

TEST_CASE("a host's struct gives its members, where offsetof has them") {
  using namespace hosted;
  CHECK(runs<Mixed>() == fmt::format("c1@0 f32@{} u2@{} b1@{} p8@{} i2@{} i2@{}",
                                     offsetof(Mixed, f), offsetof(Mixed, mode),
                                     offsetof(Mixed, flag), offsetof(Mixed, p),
                                     offsetof(Mixed, pair), offsetof(Mixed, pair) + 2));
  const Derived derived{};
  const auto offset =
      reinterpret_cast<const char*>(&derived.n) - reinterpret_cast<const char*>(&derived);
  CHECK(runs<Derived>() == fmt::format("f64@0 c1@8 i4@{}", offset));
  CHECK(runs<Packed>() == "c1@0 i4@1 f64@5");
  CHECK(runs<Bits>() == "u4@0.0:3 u4@0.3:9 b1@1.4:1 i4@4");
  CHECK(runs<std::array<short, 2>>() == "i2@0 i2@2");
  CHECK(runs<std::complex<double>>() == "f64@0 f64@8");
  CHECK(runs<Node>() == "p8@0 p8@8 f32@16");
  CHECK(layout<Node>().members[0].layout->element->members.size() == 3);
}

TEST_CASE("what cannot be seen into is opaque, and the members around it are still found") {
  using namespace hosted;
  CHECK(runs<Private>() == "o8@0");
  CHECK(runs<WithPrivate>() == "i4@0 o8@4 f32@12");
  CHECK(runs<WithUnion>().ends_with("4@4 f32@8"));  // Compilers differ on an anonymous union.
  CHECK(runs<WithOptional>() == "f32@0 o8@4");
  CHECK(runs<WithReference>() == "o8@0");
}

TEST_CASE("members are found beyond long arrays") {
  using namespace hosted;
  const auto text = runs<Long>();
  CHECK(text.starts_with("i4@0 f32x5000@4 "));
  CHECK(test::has(text, fmt::format(" f64@{} c1x", offsetof(Long, scale))));
  CHECK(text.ends_with(fmt::format(" i4@{}", offsetof(Long, last))));
}

TEST_CASE("finding the members runs none of the host's constructors") {
  CHECK(hosted::runs<hosted::WithCounting>() == "o4@0 i4@4");
  CHECK(hosted::constructions == 0);
}

TEST_CASE("equal layouts pass, however their members are grouped") {
  using namespace hosted;
  CHECK(passes<Regrouped, Flat>());
  CHECK(passes<std::array<float, 4>, Flat>());
  CHECK(passes<float[4], Flat>());
  CHECK(passes<std::complex<float>, Pair>());
  CHECK(passes<Node, OtherNode>());
  CHECK(passes<Private, Pair>());
  CHECK(passes<Many, ManyFloats>());
  CHECK(!passes<Many, ManyFloatsLast>());
  CHECK(!passes<Node, IntNode>());
  CHECK(!passes<float, Flat>());
  CHECK(!passes<Private, Base>());
  CHECK(!passes<Private, double>());
}

TEST_CASE("nvcc compiles a host's launch with structs, without a warning") {
  const auto object =
      test::nvcc(R"(#include <cuda_fp16.h>
    #include <cukiln/cukiln.hpp>
    struct Small { int n; __half2 pair; Small* next; void* any; };
    struct Large { float taps[1000]; Small small; };
    void launch(const cukiln::Kernel& kernel, Large* large) { kernel(cukiln::threads(1), Small{}, large); })",
                 {"-c", "-std=c++20", "-Werror=all-warnings", "-I" + test::source_path("include")});
  CHECK(object.starts_with("\177ELF"));
}
