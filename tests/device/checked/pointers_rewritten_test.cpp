#include "support/checked.hpp"

namespace {

constexpr auto store_at = "__global__ void k(int* p, long i) { p[i] = 7; }";
constexpr auto store_through_struct =
    "struct S { int n; int* p; };\n__global__ void k(S s, long i) { s.p[i] = 7; }";
constexpr auto store_through_memory = "__global__ void k(int** p, long i) { (*p)[i] = 7; }";

struct PointerHolder {
  int n;
  int* p;
};

}  // namespace

TEST_CASE("checked: a foreign pointer has the bounds of its allocation") {
  const auto kernel = test::checked_kernel(store_at);
  const auto memory = test::foreign_ints(25);
  test::outcome_of(kernel, memory.get() + 5, 19).is("");
  test::outcome_of(kernel, memory.get() + 25, -25).is("");
  test::outcome_of(kernel, memory.get() + 5, 20)
      .is("out-of-bounds")
      .at("k.cu", 1)
      .says("offset 100 of the block of memory of argument 0 (100 bytes)");
  test::outcome_of(kernel, memory.get(), -1).at("k.cu", 1).says("before its start");
}

TEST_CASE("checked: what cukiln does not know gets only the null and alignment checks") {
  const auto engine = test::device();
  const auto memory = test::foreign_ints(25);
  const auto in_struct = test::checked_kernel(store_through_struct);
  const auto in_memory = test::checked_kernel(store_through_memory);
  const auto both_give = [&](int* pointer, long index, const char* code, const char* words) {
    for (const auto& outcome :
         {test::outcome_of(in_struct, PointerHolder{0, pointer}, index),
          test::outcome_of(in_memory, engine.upload(std::vector{pointer}), index)}) {
      outcome.is(code).says(words);
      if (*code != '\0') CHECK(outcome.diagnostic.file == "k.cu");
    }
  };
  both_give(memory.get() + 25, -1, "", "");
  CHECK(engine.view(memory.get(), 25).download()[24] == 7);
  both_give(nullptr, 100'000'000, "out-of-bounds", "null pointer");
  both_give(nullptr, -1, "out-of-bounds", "null pointer");
  both_give(reinterpret_cast<int*>(reinterpret_cast<char*>(memory.get()) + 2), 0,
            "misaligned-address", "not aligned to 4");

  const auto own = engine.zeros<int>(25);
  both_give(own.data() + 25, -25, "", "");
  both_give(own.data(), 25, "out-of-bounds", "offset 100 of");
  both_give(own.data(), -1, "out-of-bounds", "before its start");
  {
    const auto part = engine.register_memory(memory.get() + 5, 10);
    both_give(part.data(), 9, "", "");
    both_give(part.data(), 10, "out-of-bounds", "registered range");
    both_give(part.data() + 1, -2, "out-of-bounds", "before its start");
  }
  both_give(memory.get() + 5, 10, "", "");
}

TEST_CASE("checked: the end of one range is not taken for the start of the next") {
  const auto engine = test::device();
  const auto memory = test::foreign_ints(20);
  const auto first = engine.register_memory(memory.get(), 10);
  const auto second = engine.register_memory(memory.get() + 10, 10);
  const auto kernel = test::checked_kernel(store_at);
  test::outcome_of(kernel, first.data() + 10, -1).is("");
  test::outcome_of(test::checked_kernel(store_through_memory),
                   engine.upload(std::vector{first.data() + 10}), -1)
      .is("");
  test::outcome_of(kernel, second, -1).says("registered range of argument 0 (40 bytes)");
  test::outcome_of(kernel, first, 10).is("out-of-bounds");
  const auto overlapping = engine.register_memory(memory.get() + 5, 10);
  test::outcome_of(kernel, first, 19).is("");
}

TEST_CASE("checked: a pointer that is made from several is no false alarm") {
  const auto engine = test::device();
  const auto x = engine.zeros<int>(8);
  const auto y = engine.zeros<int>(8);
  const auto with = [](const std::string& pointer) {
    return test::checked_kernel(
        "__global__ void k(int* x, int* y, long i) { size_t a = __cvta_generic_to_global(x), b = "
        "__cvta_generic_to_global(y), p;\n" +
        pointer + "\n((int*)p)[i] += 1; }");
  };
  for (const std::string pair :
       {"sub.s64 %0, %2, %1; add.s64", "xor.b64 %0, %2, %1; xor.b64",
        "neg.s64 %0, %1; add.s64 %0, %0, %2; add.s64", "mad.lo.s64 %0, %1, -1, %2; add.s64"}) {
    const auto kernel =
        with("asm(\"" + pair + " %0, %1, %0;\" : \"=&l\"(p) : \"l\"(a), \"l\"(b));");
    test::outcome_of(kernel, x, y, 7).is("");
    test::outcome_of(kernel, x, y, 8).at("k.cu", 3).says("buffer of argument 1");
  }
  CHECK(y.download()[7] == 4);
  const auto by_bytes = test::checked_kernel(
      "__device__ __noinline__ void f(size_t i, char* p) { p[i] = 1; }\n"
      "__global__ void k(int* x, size_t i) { f(i, (char*)x); }");
  test::outcome_of(by_bytes, x, 0).is("");
  test::outcome_of(by_bytes, x, 32).at("k.cu", 1).says("offset 32");
}

TEST_CASE("checked: freed buffers are named, and host memory is refused or reached") {
  const auto engine = test::device();
  const auto kernel = test::checked_kernel(store_at);
  const auto locked = engine.allocate_host<int>(3);
  test::outcome_of(kernel, locked.data(), 3).says("host buffer of argument 0 (12 bytes)");
  const cukiln::View<int> dangling = engine.zeros<int>(3);
  test::outcome_of(kernel, dangling, 0).is("use-after-free").at("k.cu", 1);

  int reaches_it = 0;
  if (!engine.device().emulated) test::call_driver("cuDeviceGetAttribute", &reaches_it, 88, 0);
  std::vector on_host{0};
  const auto refusal = REFUSAL(kernel(cukiln::threads(1), on_host.data(), 0));
  engine.synchronize();
  refusal.is(reaches_it != 0 ? "" : "invalid-argument");
  if (reaches_it == 0) refusal.says("argument 0 of 'k' is a host pointer");
  CHECK(on_host[0] == (reaches_it != 0 ? 7 : 0));
}

TEST_CASE("checked: many tables later, a pointer in memory still has its bounds") {
  const auto engine = test::device();
  const auto kernel = test::checked_kernel(store_through_memory);
  std::vector<cukiln::Buffer<int>> buffers;
  for (int size = 1; size <= 70; ++size) {
    buffers.push_back(engine.zeros<int>(size));
    const auto& chosen = buffers[size * 7 / 10];
    const auto holder = engine.upload(std::vector{chosen.data()});
    test::outcome_of(kernel, holder, chosen.size() - 1).is("");
    test::outcome_of(kernel, holder, chosen.size()).says("a buffer that is no argument");
  }
}
