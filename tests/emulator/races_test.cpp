#include "support/kernels.hpp"

namespace {

/// `body` starts on line 2. It has `x`, `s`, and the thread's index `t`.
test::Refusal race_in(const std::string& body, int blocks, int threads, bool checked = true) {
  return test::fault_of(
      "__global__ void k(int* x) { __shared__ int s[64]; const int t = threadIdx.x;\n" + body + "}",
      {.grid = blocks, .block = threads}, {.checked = checked});
}

void check_quiet(const test::Refusal& report) {
  CHECK(report.diagnostic.message == "nothing was thrown");
}

}  // namespace

TEST_CASE("a missing barrier is a race, with both lines and both threads") {
  const auto with = [](const std::string& barrier, bool checked = true) {
    return race_in("s[t] = t;\n" + barrier + "\nx[t] = s[t ^ 32];", 1, 64, checked);
  };
  with("")
      .is("data-race")
      .at("k.cu", 2)
      .says("offset 128 of the shared variable 's' (256 bytes)")
      .says("thread (32, 0, 0)")
      .says("that read is at k.cu:4")
      .says("by block (0, 0, 0), thread (0, 0, 0)");
  with("__syncwarp();").is("data-race");
  with("__threadfence_block();").is("data-race");
  check_quiet(with("__syncthreads();"));
  check_quiet(with("", false));
}

TEST_CASE("lanes of one warp race unless they synchronize") {
  race_in("s[t] = t; x[t] = s[t ^ 1];", 1, 32).is("data-race").says("__syncwarp()");
  check_quiet(race_in("s[t] = t; __syncwarp(); x[t] = s[t ^ 1];", 1, 32));
}

TEST_CASE("a write races with earlier readers, also if the writer read last") {
  race_in("s[t] = t; __syncthreads(); x[t] = s[63];\nif (t == 63) s[x[99] + 63] = 5;", 1, 64)
      .is("data-race")
      .at("k.cu", 3);
}

TEST_CASE("blocks race in global memory, and a barrier does not help") {
  race_in("__syncthreads(); x[t] = blockIdx.x + 1;", 2, 8)
      .is("data-race")
      .says("buffer of argument 0")
      .says("block (1, 0, 0)")
      .says("block (0, 0, 0)");
  race_in("if (blockIdx.x == 0) atomicAdd(x, 1); else x[1] = x[0];", 2, 1).is("data-race");
  check_quiet(race_in("s[t] = blockIdx.x; atomicAdd(x, s[t ^ x[1]]);", 50, 64));
}

TEST_CASE("a flag orders two blocks only after a fence") {
  const auto with = [](const std::string& fence) {
    return race_in("if (blockIdx.x == 1) { x[1] = 5; " + fence +
                       " atomicExch(x, 1); } else { while (!atomicAdd(x, 0)) {} x[2] = x[1]; }",
                   2, 1);
  };
  with("").is("data-race").says("__threadfence()");
  check_quiet(with("__threadfence();"));
}

TEST_CASE("races are found by the byte") {
  check_quiet(race_in("((char*)x)[t] = t + 1;", 1, 64));
  race_in("if (t == 0) *(int4*)x = {1, 2, 3, 4}; else ((char*)x)[15] = 9;", 1, 2).is("data-race");
  check_quiet(race_in("if (t == 0) *(int4*)x = {1, 2, 3, 4}; else ((char*)x)[16] = 9;", 1, 2));
}

TEST_CASE("writing the same value, and one launch after another, are no races") {
  check_quiet(race_in("x[0] = 1;", 4, 64));
  const auto engine = test::emulator();
  const auto kernel =
      engine.kernel({"k.cu", "__global__ void k(int* x, int n) { x[(blockIdx.x + n) % 8] += 1; }"},
                    "k", {.checked = true});
  const auto x = engine.zeros<int>(8);
  for (int n = 0; n < 3; ++n) kernel({.grid = 8, .block = 1}, x, n);
  CHECK(x.download() == std::vector(8, 3));
}

TEST_CASE("a whole warp's row races with other rows, words and bytes, and names the lane") {
  race_in("x[t] = blockIdx.x + 1;", 2, 32).is("data-race").says("block (1, 0, 0)");
  race_in("x[t] = 1;\nif (t == 3) s[x[99]] = ((volatile char*)x)[29];", 1, 32)
      .is("data-race")
      .says("by block (0, 0, 0), thread (7, 0, 0)");
  race_in("if (t == 0) ((char*)x)[250] = 1;\nif (t >= 32) x[t] = 9;", 1, 64)
      .is("data-race")
      .says("thread (62, 0, 0)");
  race_in("if (t < 32) ((int2*)x)[t] = {1, 1};\nelse x[t] = 9;", 1, 64)
      .is("data-race")
      .says("by block (0, 0, 0), thread (16, 0, 0)");
  race_in("x[32 + t] = x[t % 32];\nif (t >= 32) x[t - 32] = 9;", 1, 64).is("data-race");
  check_quiet(
      race_in("x[t] += 1; __syncthreads(); int v = x[63 - t]; __syncthreads(); x[t] = v;", 1, 64));
}

TEST_CASE("in a read of one word by many lanes, those that did not synchronize race") {
  const auto with = [](const std::string& mask) {
    return race_in("if (t == 0) s[0] = x[99];\nif (" + mask + " >> t & 1) __syncwarp(" + mask +
                       ");\nx[t] = s[0];",
                   1, 32);
  };
  with("0xFFFFu").is("data-race").says("thread (16, 0, 0)");
  check_quiet(with("~0u"));
}
