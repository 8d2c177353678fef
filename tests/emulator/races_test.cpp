#include <fmt/core.h>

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

TEST_CASE("a flag orders two threads only with a fence on each side that takes in both") {
  const auto with = [](const std::string& release, const std::string& acquire, int blocks) {
    return race_in("if (blockIdx.x + t / 32 == 1 && t % 32 == 0) { x[1] = 5; " + release +
                       " atomicExch(x, 1); } else if (t == 0) { while (!atomicAdd(x, 0)) {} " +
                       acquire + " x[2] = x[1]; }",
                   blocks, 64 / blocks);
  };
  const std::string device = "__threadfence();";
  const std::string block = "__threadfence_block();";
  for (const int blocks : {1, 2}) {
    with("", device, blocks).is("data-race");
    with(device, "", blocks).is("data-race");
    check_quiet(with(device, device, blocks));
  }
  with(block, device, 2).is("data-race").says("__threadfence()");
  with(device, block, 2).is("data-race");
  check_quiet(with(block, block, 1));
}

TEST_CASE("a release orders only what came before it") {
  const auto last_reads = [](const std::string& before, const std::string& after) {
    return race_in(before + "__threadfence(); const int n = atomicAdd(x, 1); __threadfence();" +
                       after + "if (n == 2) x[50] = x[1] + x[2];",
                   3, 1);
  };
  const std::string write = "x[1 + blockIdx.x] = 7;";
  check_quiet(last_reads(write, ""));
  last_reads("", write).is("data-race");
}

TEST_CASE("libcu++'s atomics order by their own scopes and orders") {
  const auto with = [](const std::string& scope, const std::string& store,
                       const std::string& load) {
    return test::fault_of(
        fmt::format(
            "#include <cuda/atomic>\n__global__ void k(int* x) {{"
            "cuda::atomic_ref<int, cuda::thread_scope_{}> flag(*x);"
            "if (blockIdx.x == 1) {{ x[1] = 5; flag.store(1, cuda::memory_order_{}); }}"
            "else {{ while (!flag.load(cuda::memory_order_{})) {{}} x[2] = x[1]; *x = 0; }} }}",
            scope, store, load),
        {.grid = 2, .block = 1}, {.checked = true});
  };
  check_quiet(with("device", "release", "acquire"));
  with("device", "release", "relaxed").is("data-race");
  with("block", "release", "acquire").is("data-race").says("scope of the device");
}

TEST_CASE("volatile, a vote and a shuffle do not stand for __syncwarp") {
  for (const std::string meeting :
       {"", "x[64] = __any_sync(~0u, t);", "x[64 + t] = __shfl_xor_sync(~0u, t, 1);"}) {
    INFO(meeting);
    race_in("s[t] = t;" + meeting + "x[t] = s[t ^ 1];", 1, 32).is("data-race");
    race_in("volatile int* v = s; v[t] = t;" + meeting + "x[t] = v[t ^ 1];", 1, 32)
        .is("data-race")
        .says("volatile orders nothing");
  }
  check_quiet(race_in("volatile int* v = s; v[t] = t; __syncwarp(); x[t] = v[t ^ 1];", 1, 32));
}

TEST_CASE("a volatile flag may be waited for, or looked at") {
  const std::string start = "volatile int* v = s; v[t] = 0; __syncthreads();";
  check_quiet(
      race_in(start + "if (t == 1) v[0] = 3; int n; do n = v[0]; while (!n); x[t] = n;", 1, 64));
  check_quiet(race_in(start + "if (t == 1) v[0] = 3; if (v[0]) atomicAdd(x, 1);", 1, 64));
}

TEST_CASE("a barrier of some warps orders those alone, and only what came before an arrival") {
  const auto with = [](const std::string& producer, const std::string& bystander) {
    return race_in(
        "if (t < 32) {" + producer + "} else if (t < 64) {" + bystander +
            R"(} else { asm volatile("bar.sync 1, 64;" ::: "memory"); x[t % 32] = s[t % 32]; })",
        1, 96);
  };
  const std::string arrive = R"(asm volatile("bar.arrive 1, 64;" ::: "memory");)";
  const std::string write = "s[t % 32] = t;";
  check_quiet(with(write + arrive, ""));
  with(arrive + write, "").is("data-race");
  with(arrive, write).is("data-race");
}

TEST_CASE("an asynchronous copy has both its sides until its own group is waited for") {
  const auto with = [](const std::string& rest) {
    return test::fault_of(
        "#include <cuda_pipeline.h>\n__global__ void k(int* x) { __shared__ int s[64]; const int t "
        "= threadIdx.x;\n"
        "for (int i = 0; i < 64; i += 32) { __pipeline_memcpy_async(s + i + t, x + i + t, 4); "
        "__pipeline_commit(); }\n" +
            rest + "}",
        {.grid = 1, .block = 32}, {.checked = true});
  };
  with("x[64 + t] = s[t];")
      .is("data-race")
      .at("k.cu", 4)
      .says("not been waited for")
      .says("k.cu:3");
  with("x[t] = 0;").is("data-race").says("buffer of argument 0");
  with("s[t] = 0; __syncwarp(); x[64] = s[x[99]];").is("data-race");
  with("__pipeline_wait_prior(1); x[64 + t] = s[32 + t];").is("data-race");
  with("__syncwarp(); __pipeline_wait_prior(0); x[64 + t] = s[t ^ 1];").is("data-race");
  check_quiet(with("x[64 + t] = x[t];"));
  check_quiet(with("__pipeline_wait_prior(1); x[t] = s[t] + 1;"));
  check_quiet(with("__pipeline_wait_prior(0); __syncwarp(); x[t] = s[63 - t] + 1;"));
}

TEST_CASE("an asynchronous copy that is tied to a barrier lands at that barrier's wait") {
  const auto with = [](const std::string& wait) {
    return test::fault_of(R"(#include <cuda/barrier>
      __global__ void k(int* x) {
        __shared__ int s[64];
        __shared__ cuda::barrier<cuda::thread_scope_block> done;
        const int t = threadIdx.x;
        if (t == 0) init(&done, 64);
        __syncthreads();
        cuda::memcpy_async(s + t, x + t, cuda::aligned_size_t<4>(4), done);)" +
                              wait + "x[t] = s[63 - t] + 1; }",
                          {.grid = 1, .block = 64}, {.checked = true});
  };
  with("__syncthreads();").is("data-race").says("not been waited for");
  check_quiet(with("done.arrive_and_wait();"));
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

TEST_CASE("a write races with reads since the last barrier, however many came between") {
  // The flag makes the write come last. With no fence, it orders nothing.
  for (const int reads : {1, 5000}) {
    const auto after_reads = [reads](const char* barrier) {
      return test::fault_of(fmt::format(R"(__global__ void k(int* x) {{
        __shared__ int s[64]; const int t = threadIdx.x; int sum = 0;
        s[t] = x[t]; __syncthreads();
        if (t < 32) sum = s[t + 32];
        for (int i = 0; i < {} + x[99]; ++i) sum += s[(t + i) % 32];
        x[t] = sum; if (t == 0) atomicExch(x + 97, 1); if (t == 40) while (atomicAdd(x + 97, 0) == 0) {{}}
        {} if (t == 40) s[t] = 7; __syncthreads(); if (t == 0) x[98] = s[40]; }})",
                                        reads, barrier),
                            {.grid = 1, .block = 64}, {.checked = true});
    };
    after_reads("").is("data-race").at("k.cu", 7).says("k.cu:4");
    check_quiet(after_reads("__syncthreads();"));
  }
}
