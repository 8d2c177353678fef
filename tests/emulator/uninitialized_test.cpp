#include "support/kernels.hpp"

namespace {

constexpr auto silence = "nothing was thrown";

cukiln::Kernel kernel_with(const std::string& body, bool checked = true,
                           const std::string& head = "") {
  return test::emulator().kernel({"k.cu", head +
                                              "__global__ void k(int* out, int* fresh) { "
                                              "__shared__ int s[64]; const int t = threadIdx.x;\n" +
                                              body + "}"},
                                 "k", {.checked = checked});
}

/// `body` starts on line 2. `out` has zeros, and the host reads it. Nothing has written `fresh`.
test::Refusal outcome_with(const std::string& body, int threads = 1, const std::string& head = "") {
  const auto engine = test::emulator();
  const auto kernel = kernel_with(body, true, head);
  const auto out = engine.zeros<int>(64);
  const auto fresh = engine.allocate<int>(64);
  return REFUSAL(kernel({.grid = 1, .block = threads}, out, fresh), out.download());
}

}  // namespace

TEST_CASE("a read of memory that nothing wrote is blamed, with its use and its allocation") {
  const std::vector<std::pair<std::string, std::string>> reads{
      {"int v = fresh[3];", "offset 12 of the buffer of argument 1 (256 bytes)"},
      {"s[t] = 1; int v = s[out[9] + 3];", "offset 12 of the shared variable 's'"},
      {"int a[8]; a[out[8]] = 1; int v = a[out[9] + 3];",
       "offset 12 of the local variables of 'k'"},
      {"int v = ((volatile int*)malloc(16))[3];", "allocated this one at k.cu:2"}};
  const std::vector<std::pair<std::string, std::string>> uses{
      {"if (v > 0) printf(\"!\");", "decides a branch at k.cu:3"},
      {"out[v & 7] = 1;", "decides an address at k.cu:3"},
      {"atomicAdd(out, v);", "goes into an atomic at k.cu:3"},
      {"printf(\"%d\", v);", "goes to printf"},
      {"out[5] = 3 * v;", "is stored at k.cu:3"}};
  for (const auto& [read, place] : reads) {
    for (const auto& [use, note] : uses)
      outcome_with(read + "\n" + use).is("uninitialized-read").at("k.cu", 2).says(place).says(note);
  }
}

TEST_CASE("an undefined value is followed through memory, calls and shuffles") {
  const std::string head =
      "struct Two { int a, b; }; __noinline__ __device__ Two swap(Two two) { return {two.b, "
      "two.a}; }";
  const auto with = [&head](const std::string& member) {
    return outcome_with(
        "int v = t == 5 ? fresh[0] : t;\ns[t] = v; __syncwarp(); v = __shfl_xor_sync(~0u, s[t ^ "
        "1], 2);"
        "\nout[t] = 2 * swap({v, t})." +
            member + ";",
        32, head);
  };
  with("b").is("uninitialized-read").at("k.cu", 2).says("at offset 24 of its 256 bytes");
  CHECK(with("a").diagnostic.message == silence);
}

TEST_CASE("a variable that a path leaves unset is undefined") {
  outcome_with("int sum;\nfor (int i = 0; i < out[9] + 9; ++i) sum += out[i];\nout[0] = sum;")
      .is("uninitialized-read")
      .says("variable that the thread has not set");
}

TEST_CASE("to copy, mask or discard undefined bits is no fault") {
  const std::string head =
      "struct alignas(16) Padded { char c; int i; short s; }; struct Bits { int a : 3, b : 5; };";
  for (const char* body : {
           "auto* p = (Padded*)fresh; p->c = 1; p->i = 2; p->s = 3; asm(\"\" ::: \"memory\");"
           "*(Padded*)out = *p; out[9] = p[out[8]].c + p[out[8]].s;",
           "auto* b = (volatile Bits*)fresh; b->b = 3; if (b->b == 3) out[0] = b->b + 1;",
           "*(volatile short*)fresh = 4; if ((*(volatile int*)fresh + 1 & 0xFFFF) == 5) "
           "printf(\"\");",
           "int v = *(volatile int*)fresh * 3; out[0] = out[1] ? v : 7;",
           "fresh[0] *= 3;",
           "*(volatile int*)out = fresh[0] * 3; *(volatile int*)out = 1;",
           "atomicExch(fresh, 1); out[0] = atomicAdd(fresh, 1) + 1;",
       }) {
    INFO(body);
    CHECK(outcome_with(body, 1, head).diagnostic.message == silence);
  }
}

TEST_CASE("an atomic on undefined memory is a fault, unless it only shares its word") {
  outcome_with("atomicMax(fresh, 1);").is("uninitialized-read").says("goes into an atomic");
  outcome_with("atomicCAS(fresh, 0, 1);").is("uninitialized-read");
  CHECK(outcome_with(
            "auto* c = (short*)fresh; *c = 1; cuda::atomic_ref<short>(*c) += 2; out[0] = *c + 1;",
            1, "#include <cuda/atomic>\n")
            .diagnostic.message == silence);
}

TEST_CASE("a shuffle from a lane that takes no part is undefined") {
  const auto with = [](const std::string& use) {
    return outcome_with("int v = __shfl_down_sync(0xFF, t, 4);\n" + use, 8);
  };
  with("out[t] = v;").is("uninitialized-read").at("k.cu", 2).says("lane 4 shuffles");
  CHECK(with("if (t < 4) out[t] = v + 1;").diagnostic.message == silence);
}

TEST_CASE("a vote is undefined only in the bits that an undefined voter decides") {
  const auto with = [](const std::string& mask) {
    return outcome_with("out[t] = __ballot_sync(~0u, (t == 3 ? fresh[0] : t) > 9) & " + mask + ";",
                        32);
  };
  with("8").is("uninitialized-read");
  CHECK(with("~8").diagnostic.message == silence);
}

TEST_CASE("the host's copies and fills carry definedness, also past the end of a module") {
  const auto engine = test::emulator();
  const auto doubles = kernel_with("out[t] = 2 * fresh[t];");
  const auto out = engine.zeros<int>(8);
  const auto part = engine.allocate<int>(8);
  const auto copy = engine.allocate<int>(8);
  part.subview(0, 2).upload(std::vector{1, 2});
  part.subview(2, 3).zero();
  copy.copy_from(part);
  doubles({.grid = 1, .block = 6}, out, copy);
  CHECK(out.subview(0, 5).download() == std::vector{2, 4, 0, 0, 0});
  copy.copy_from(out);
  REFUSAL(copy.download()).is("uninitialized-read").at("k.cu", 2).says("offset 20");

  kernel_with("out[t] = fresh[t] + unloaded;", true, "__device__ int unloaded;")(
      {.grid = 1, .block = 8}, out, part);
  REFUSAL(out.download()).is("uninitialized-read").at("k.cu", 2).says("is stored at k.cu:2");
  kernel_with("fresh[t] = t;", false)({.grid = 1, .block = 8}, out, part);
  doubles({.grid = 1, .block = 8}, out, part);
  CHECK(out.download()[7] == 14);
}

TEST_CASE("an undefined result in managed memory is reported with its launch") {
  const auto engine = test::emulator();
  const auto kernel = kernel_with("*out = *fresh + 1;");
  const auto out = engine.allocate_managed<int>(1);
  REFUSAL(kernel(cukiln::threads(1), out, engine.allocate<int>(1)), engine.synchronize())
      .is("uninitialized-read");
}
