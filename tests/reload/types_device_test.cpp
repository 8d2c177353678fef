// Edits that change the types of parameters and variables.
#include "support/live.hpp"

namespace {

/// The warning of an edit that is taken. Its message is empty if there is none.
test::Refusal loss_in_next(test::Live& live) {
  const auto reload = live.next();
  REQUIRE_MESSAGE(reload.image, cukiln::to_text(reload.diagnostics.at(0)));
  for (const auto& diagnostic : reload.diagnostics) {
    if (diagnostic.code == "lost-value") return {diagnostic};
  }
  return {};
}

}  // namespace

TEST_CASE_FIXTURE(test::Live, "an edit of a type that a parameter leads to is refused, by member") {
  const auto with = [](const char* members) {
    return fmt::format(
        "struct Particle {{ {} }};\nstruct World {{ Particle* p; }};\n"
        "__global__ void step(World) {{}}",
        members);
  };
  const auto step = open(with("float x, v;")).kernel("step");
  for (const auto& [members, phrase] : std::vector<std::pair<const char*, const char*>>{
           {"float x, mass, v;", "member 'p->mass' is added to 'Particle'"},
           {"float x, v, mass;", "member 'p->mass' is added"},
           {"float v;", "member 'p->x' is removed"},
           {"float v, x;", "members 'p->x' and 'p->v' change places"},
           {"float x; int v;", "member 'p->v' changes from 'float' to 'int'"},
           {"float x; alignas(8) float v;", "member 'p->v' moves from offset 4 to 8"}}) {
    save("k.cu", with(members));
    refuse().is("incompatible-edit").at("k.cu", 3).says(phrase);
  }
  save("k.cu", with("float x, speed;"));
  accept();
}

TEST_CASE_FIXTURE(test::Live, "a variable that the host uses keeps its type") {
  const auto with = [](const char* members, const char* pair) {
    return fmt::format("struct S {{ {} }};\n__constant__ S s;\n__device__ {};", members, pair);
  };
  struct S {
    int n;
    float gain, offset;
  };
  const auto module = open(with("int n; float gain, offset;", "float pair[4]"));
  module.variable<S>("s").set({1, 2, 3});
  module.variable<float>("pair").view().zero();
  save("k.cu", with("int n; float offset, gain;", "float pair[4]"));
  refuse().says("type of the variable 's'").says("'gain' and 'offset' change places");
  save("k.cu", with("float n; float gain, offset;", "float pair[4]"));
  refuse().says("member 'n' changes from 'int' to 'float'");
  save("k.cu", with("int n; float gain, offset;", "double pair[2]"));
  refuse().says("type of the variable 'pair'");
  CHECK(module.variable<S>("s").get().offset == 3);
}

TEST_CASE_FIXTURE(test::Live, "a variable whose type changes starts afresh, with a warning") {
  for (const auto& [before, after, place] : std::vector<std::array<const char*, 3>>{
           {"__device__ int v;", "__device__ float v;", "v"},
           {"__device__ float v[4];", "__device__ double v[2];", "v[0]"},
           {"__device__ struct S { int a, b; } v;", "__device__ struct S { int b, a; } v;", "v.a"},
           {"#define LOCAL static int v[2];", "#define LOCAL static float v[2];", "v[*out & 1]"},
           {"struct S { int a, b; };\n#define LOCAL static S v[2];",
            "struct S { int b, a; };\n#define LOCAL static S v[2];", "v[*out & 1].a"}}) {
    const std::string edit = after;
    INFO(edit);
    const auto with = [place = place](const char* head, int factor) {
      return fmt::format(
          "{0}\n#ifndef LOCAL\n#define LOCAL\n#endif\n"
          "__global__ void k(int* out) {{ LOCAL *out = {2} * ({1} += 1000); }}",
          head, place, factor);
    };
    const auto kernel = open(with(before, 1)).kernel("k");
    CHECK(run(kernel) == 1000);
    save("k.cu", with(before, 2));
    CHECK(loss_in_next(*this).diagnostic.message.empty());
    CHECK(run(kernel) == 4000);
    save("k.cu", with(after, 1));
    loss_in_next(*this).says("v' loses its value");
    CHECK(run(kernel) == 1000);
  }
}

TEST_CASE_FIXTURE(test::Live, "the loss of what the host has uploaded is reported") {
  const auto module = open("__constant__ float taps[3];\n__device__ int knob = 1;");
  module.variable<float>("taps").view().upload(std::vector<float>{1, 2, 3});
  module.variable<int>("knob").set(5);
  save("k.cu", "__constant__ float taps[4];\n__device__ int knob = 1;");
  loss_in_next(*this).at("k.cu", 1).says("'taps' loses its value").says("'float[3]' to 'float[4]'");
  CHECK(module.variable<int>("knob").get() == 5);
  save("k.cu", "__constant__ float taps[4];\n__device__ int knob = 2;");
  loss_in_next(*this).says("'knob'").says("new initializer");
  CHECK(module.variable<int>("knob").view().data() != nullptr);
  save("k.cu", "__constant__ float taps[4];\n__device__ int knob = 2; // Again.");
  loss_in_next(*this).says("raw handle or address");
}

TEST_CASE_FIXTURE(test::Live,
                  "a pointer moves with its variable, and a double with its bits stays") {
  const auto with = [](int value) {
    return fmt::format(R"(__device__ int cell;
      __device__ struct {{ double number; int* pointers[3 << 20]; }} big;
      __global__ void k(int* out) {{
        if (!big.pointers[7]) big.number = __longlong_as_double((long long)(big.pointers[7] = &cell));
        *out = {} + (big.pointers[7] == &cell) + 2 * (__double_as_longlong(big.number) == (long long)&cell);
      }})",
                       value);
  };
  const auto kernel = open(with(10)).kernel("k");
  CHECK(run(kernel) == 13);
  save("k.cu", with(20));
  CHECK(run_next(kernel) == 21);
}
