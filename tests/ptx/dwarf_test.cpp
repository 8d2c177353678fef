#include "ptx/dwarf.hpp"

#include "support/mutate.hpp"
#include "support/support.hpp"
#include "types/change.hpp"
#include "types/difference.hpp"

namespace {

/// The compiler itself says where each member is.
const cukiln::Source described{"k.cu", R"(
struct Base { char c; };
struct Inner { short grid[2][3]; };
struct alignas(32) Outer : Base {
  unsigned low : 3, high : 9;
  Inner inner;
  union { int i; double d; };
  const Outer* next;
  enum class E : char {} e;
  __int128 wide;
};
__device__ const int sizes[] = {1, 2};
__device__ Outer outer;
__global__ void k(Outer*, float (*)[4]) {}
#pragma nv_diag_suppress 1427
static_assert(offsetof(Outer, inner) == 4 && offsetof(Outer, d) == 16 && offsetof(Outer, next) == 24 &&
              offsetof(Outer, e) == 32 && offsetof(Outer, wide) == 48 && sizeof(Outer) == 64);
)"};

}  // namespace

TEST_CASE("a kernel's parameter has the layout that the compiler gave it") {
  using enum cukiln::Layout::Kind;
  const auto parameters = test::compile(described).kernels().at(0).parameters;
  const auto& outer = *parameters.at(0).layout->element;
  CHECK((outer.kind == structure && outer.name == "Outer" && outer.size == 64 &&
         outer.alignment == 32));
  std::string members;
  for (const auto& [name, layout, offset, first_bit, bits] : outer.members) {
    members += name + "@" + std::to_string(8 * offset + first_bit) + ":" +
               std::to_string(bits != 0 ? bits : 8 * layout->size) + " ";
  }
  CHECK(members == "@0:8 low@8:3 high@11:9 inner@32:96 @128:64 next@192:64 e@256:8 wide@384:128 ");
  CHECK(outer.members[3].layout->members.at(0).layout->name == "short[2][3]");
  CHECK(outer.members[4].layout->kind == overlay);
  CHECK(outer.members[5].layout->read_only);
  CHECK(outer.members[5].layout->element->members.size() == outer.members.size());
  CHECK(parameters.at(1).layout->element->name == "float[4]");
}

TEST_CASE("the compile for types sees the source as the other one does") {
  const cukiln::Source source{
      "k.cu",
      "struct S {\n#ifdef __CUDACC_DEBUG__\nint debug;\n#else\nfloat plain;\n#endif\n};\n"
      "__global__ void k(S) {}"};
  const auto member_with = [&source](const cukiln::Options& options) {
    return test::compile(source, options)
        .kernels()
        .at(0)
        .parameters.at(0)
        .layout->members.at(0)
        .name;
  };
  CHECK(member_with({}) == "plain");
  CHECK(member_with({.nvrtc_options = {"-G"}}) == "debug");
  CHECK(member_with({.lto = true, .nvrtc_options = {"-std=c++11", "-lineinfo"}}) == "plain");
}

TEST_CASE(
    "property: damaged debugging information gives nothing, or layouts that can be compared") {
  using namespace cukiln::detail;
  const auto ptx = test::compile(described, {.nvrtc_options = {"-G"}}).ptx().at(0);
  const auto whole = ptx::read_debug_types(ptx).value();
  CHECK(whole.variables.at("sizes").is_const);
  const auto& original = *whole.variables.at("outer").layout;
  const auto sections = ptx.substr(ptx.find(".section"));
  std::mt19937 random(2);
  for (int round = 0; round < 2000; ++round) {
    auto text = round % 4 == 0 ? test::mutated(sections, random, "0123456789,\n") : sections;
    for (int edit = 0; edit < 2; ++edit) {
      if (const auto at = text.find(".b8 ", random() % text.size()); at != std::string::npos)
        text[at + 4] = static_cast<char>('0' + random() % 10);
    }
    for (const auto& [name, variable] :
         ptx::read_debug_types(text).value_or(DebugTypes{}).variables) {
      REQUIRE(!first_change(*variable.layout, *variable.layout));
      first_change(original, *variable.layout);
      first_difference(original, *variable.layout);
    }
  }
}
