#include "support/live.hpp"

namespace {

std::string two_kernels(int value) {
  return test::kernel_storing(
      std::to_string(value),
      fmt::format("template <class T> __global__ void twin(T* out) {{ *out = {}; }}", -value));
}

}  // namespace

TEST_CASE_FIXTURE(test::Live, "handles take the new code, and a broken edit keeps the old") {
  const auto module = open(two_kernels(1), {.kernels = {"twin<int>"}});
  const auto kernel = module.kernel("k");
  const auto twin = module.kernel("twin<int>");
  save("k.cu", two_kernels(2));
  CHECK(run_next(kernel) == 2);
  CHECK(run(twin) == -2);
  save("k.cu", two_kernels(3) + "oops");
  refuse().is("compile-error").at("k.cu", 3);
  CHECK((run(kernel) == 2 && run(twin) == -2));
  save("k.cu", two_kernels(4) + "__global__ void added(int* out) { *out = 44; }");
  accept();
  CHECK(run(module.kernel("added")) == 44);
  CHECK((run(kernel) == 4 && module.image().kernels().size() == 3));
}

TEST_CASE_FIXTURE(test::Live, "an edit that would break the program's launches is refused") {
  const auto kernel = open(test::kernel_storing("1", "__global__ void unused() {}")).kernel("k");
  save("k.cu", "\n\n__global__ void k(int* out, int more) { *out = more; }");
  refuse().is("incompatible-edit").says("k(int*)").says("k(int*, int)").at("k.cu", 3);
  save("k.cu", "__global__ void k(float* out) { *out = 2; }");
  refuse().is("incompatible-edit").says("parameters");
  save("k.cu", "__global__ void renamed(int* out) { *out = 2; }");
  refuse().is("incompatible-edit").says("removes the kernel k(int*)");
  CHECK(run(kernel) == 1);
  save("k.cu", "__global__ void k(int* __restrict__ other_name) { *other_name = 2; }");
  CHECK(run_next(kernel) == 2);
}

TEST_CASE_FIXTURE(test::Live, "a struct that changes its size changes the parameters") {
  const auto with = [](const char* members) {
    return fmt::format("struct P {{ {} }};\n__global__ void k(P p) {{}}", members);
  };
  const auto kernel = open(with("int a;")).kernel("k");
  save("k.cu", with("int a, b;"));
  refuse().is("incompatible-edit").says("size");
}

TEST_CASE("in manual mode the program picks the moment, and gets the last good edit") {
  test::Live live({.reload = {.manual = true}});
  const auto kernel = live.open(test::kernel_storing("1")).kernel("k");
  CHECK(live.engine.apply_reloads() == 0);
  for (const char* value : {"2", "3"}) {
    live.save("k.cu", test::kernel_storing(value));
    CHECK(live.run_next(kernel) == 1);
  }
  live.save("k.cu", "oops");
  live.refuse();
  CHECK(live.engine.apply_reloads() == 1);
  CHECK(live.run(kernel) == 3);
  CHECK(live.engine.apply_reloads() == 0);
}

TEST_CASE("a kernel that is looked up after its removal was staged stops the swap") {
  test::Live live({.reload = {.manual = true}});
  const auto module = live.open(test::kernel_storing("1"));
  live.save("k.cu", "__global__ void other() {}");
  live.accept();
  const auto kernel = module.kernel("k");
  CHECK(live.engine.apply_reloads() == 0);
  live.refuse().is("incompatible-edit");
  CHECK(live.run(kernel) == 1);
}

TEST_CASE_FIXTURE(test::Live, "the program hands in text, which stands until the next save") {
  const auto of_string =
      engine.kernel({"s.cu", test::kernel_storing("N")}, "k", {.defines = {{"N", "5"}}});
  CHECK(of_string.module().reload(test::kernel_storing("2 * N")).get().image);
  CHECK(run_next(of_string) == 10);
  const auto broken = of_string.module().reload(test::kernel_storing("oops")).get();
  test::Refusal{broken.diagnostics.at(0)}.at("s.cu", 2);
  refuse();
  CHECK(run(of_string) == 10);

  save("v.cuh", "#define V 1");
  const auto of_file = open(test::kernel_storing("V", "#include \"v.cuh\"")).kernel("k");
  of_file.module().reload(test::kernel_storing("V + 10", "#include \"v.cuh\""));
  CHECK(run_next(of_file) == 11);
  save("v.cuh", "#define V 2");
  CHECK(run_next(of_file) == 12);
  save("k.cu", test::kernel_storing("7"));
  CHECK(run_next(of_file) == 7);
}

TEST_CASE_FIXTURE(test::Live, "work that is queued ends on the old code, and its writes are kept") {
  const auto adding = [](int amount) {
    return fmt::format("__device__ int sum;\n__global__ void add() {{ atomicAdd(&sum, {}); }}",
                       amount);
  };
  const auto module = open(adding(1));
  const auto add = module.kernel("add");
  const auto stream = engine.stream();
  for (int i = 0; i < 200; ++i) add({.grid = 4, .block = 32, .stream = stream});
  module.reload(adding(1'000'000)).get();
  add({.grid = 1, .block = 1, .stream = stream});
  CHECK(module.variable<int>("sum").get() == 1'000'000 + 200 * 4 * 32);
}

TEST_CASE_FIXTURE(test::Live,
                  "variables keep their values, unless the size or initializer changes") {
  const auto with = [](int edited, int length, const char* more) {
    return fmt::format(R"({}
      __constant__ int by_host = 1;
      namespace n {{ static __device__ int by_kernel; }}
      __device__ int edited[2] = {{0, {}}};
      __device__ int resized[{}];
      __global__ void k(int* out) {{
        static int calls;
        *out = by_host + 10 * ++n::by_kernel + 100 * ++calls + 1000 * edited[1]++ + 10000 * resized[0]++;
      }})",
                       more, edited, length);
  };
  const auto module = open(with(1, 1, ""));
  const auto kernel = module.kernel("k");
  const auto by_host = module.variable<int>("by_host");
  by_host.set(5);
  CHECK(run(kernel) == 1115);
  save("k.cu", with(1, 1, "__device__ int first = 3; __constant__ int ahead[40] = {1};"));
  CHECK(run_next(kernel) == 12225);
  save("k.cu", with(7, 2, ""));
  accept();
  by_host.set(6);
  CHECK(run(kernel) == 7336);
  CHECK(module.variable<int>("n::by_kernel").get() == 3);
}

TEST_CASE_FIXTURE(test::Live, "an edit that would break the program's variables is refused") {
  const auto module = open("__device__ int table[4];\n__device__ float scale;");
  auto table = module.variable<int>("table");
  module.variable<float>("scale").set(2);
  save("k.cu", "__device__ int table[4];");
  refuse().is("incompatible-edit").says("removes the variable 'scale'");
  save("k.cu", "__device__ int table[4];\n__device__ int scale;");
  refuse().says("type of the variable 'scale'").at("k.cu", 2);
  save("k.cu", "__device__ int table[8];\n__device__ float scale;");
  refuse().says("size of the variable 'table'");
  table = {};
  save("k.cu", "__device__ int table[9];\n__device__ float scale;");
  accept();
  CHECK(module.variable<int>("table").view().size() == 9);
  CHECK(module.variable<float>("scale").get() == 2);
}

TEST_CASE_FIXTURE(test::Live, "views of a variable follow it, and a raw pointer stays valid") {
  const std::string head = "__device__ int table[4] = {1, 2, 3, 4};";
  const auto module = open(test::kernel_storing("10", head));
  const auto kernel = module.kernel("k");
  const auto table = module.variable<int>("table").view();
  const auto third = table.subview(2, 1);
  const std::vector<cukiln::Argument> list{table.subview(1, 1)};
  const auto old_copy = engine.view(table.data(), 4);
  for (const char* value : {"20", "30"}) {
    module.reload(test::kernel_storing(value, head)).get();
    kernel(cukiln::threads(1), third);
  }
  kernel.launch(cukiln::threads(1), list);
  table.subview(3, 1).copy_from(table.subview(0, 1));
  CHECK(table.download() == std::vector{1, 30, 30, 1});
  CHECK(old_copy.download() == std::vector{1, 2, 3, 4});
}

TEST_CASE_FIXTURE(test::Live,
                  "pointers in variables lead to the new variables, functions and strings") {
  const auto with = [](int value) {
    return fmt::format(R"(
      __device__ int cells[3] = {{1, 2, 3}};
      __device__ int* cursor = cells;
      __device__ int* chosen;
      __device__ int f() {{ return {0}00; }}
      __device__ int (*function)() = f;
      __device__ const char* text = "{0}";
      __global__ void k(int* out) {{
        if (chosen == nullptr) chosen = &cells[2];
        *out = *cursor++ + 10 * (*chosen)++ + function() + 1000 * (text[0] - '0');
      }})",
                       value);
  };
  const auto module = open(with(1));
  const auto kernel = module.kernel("k");
  CHECK(run(kernel) == 1131);
  save("k.cu", with(2));
  CHECK(run_next(kernel) == 2242);
  CHECK(module.variable<int>("cells").view().download() == std::vector{1, 2, 5});
}
