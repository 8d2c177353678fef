// Checked launches of the instructions that the emulator does not run.
#include "support/checked.hpp"

namespace {

/// `body` starts on line 3, and runs in one warp with `n` at its last good value, then at the next.
test::Refusal first_fault(const std::string& body, int last_good, int step = 1) {
  const auto engine = test::device();
  if (engine.device().architecture.size() == 5 && engine.device().architecture < "sm_90")
    test::skip("it needs sm_90");
  const auto kernel = test::checked_kernel(
      "#include <mma.h>\n__global__ void k(float* x, int n) { __shared__ uint4 s[16]; __shared__ "
      "long long b[2];"
      "const int t = threadIdx.x; auto at = [](void* p) { return "
      "(unsigned)__cvta_generic_to_shared(p); };\n" +
      body + "}");
  for (const auto& warning : kernel.module().image().warnings())
    CHECK(warning.code != "unchecked-code");
  const auto x = engine.zeros<float>(512);
  kernel({.grid = 1, .block = 32}, x, last_good);
  engine.synchronize();
  auto fault = REFUSAL(kernel({.grid = 1, .block = 32}, x, last_good + step), engine.synchronize());
  kernel({.grid = 1, .block = 32}, x, last_good);
  engine.synchronize();
  return fault;
}

}  // namespace

TEST_CASE("ldmatrix and stmatrix are checked in the lanes that give a row") {
  first_fault(
      R"(asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%1];" : "=r"(*(int*)(x + t)) : "r"(at(s + t + n)));)",
      8)
      .is("out-of-bounds")
      .at("k.cu", 3)
      .says("a read of 16 bytes at offset 256")
      .says("thread (7, 0, 0)");
  first_fault(
      R"(asm volatile("stmatrix.sync.aligned.m8n8.x2.shared.b16 [%0], {%1, %1};" :: "r"(at(s + t) + n), "r"(t));)",
      0, 8)
      .says("a write of 16 bytes");
}

TEST_CASE("wmma's loads and stores are checked to their last element") {
  const std::string use = "using namespace nvcuda::wmma;";
  first_fault(use +
                  "fragment<accumulator, 16, 16, 16, float> c; fill_fragment(c, 1); "
                  "store_matrix_sync(x + 16, c, n, mem_row_major);",
              32, 4)
      .is("out-of-bounds")
      .at("k.cu", 3)
      .says("a write of 2224 bytes at offset 64");
  first_fault(use +
                  "fragment<matrix_b, 32, 8, 16, half, col_major> f; load_matrix_sync(f, (half*)x "
                  "+ n, 32); x[t] = f.x[0];",
              784, 16)
      .is("out-of-bounds")
      .says("a read of 480 bytes");
}

TEST_CASE("a bulk copy is checked on both sides") {
  const auto load = [](const std::string& to, const std::string& from) {
    return R"(if (t > 0) return; asm volatile("mbarrier.init.shared.b64 [%2], 1; fence.proxy.async;"
      "mbarrier.arrive.expect_tx.shared.b64 _, [%2], 128;"
      "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 128, [%2];"
      "{ .reg .pred p; W: mbarrier.try_wait.parity.shared.b64 p, [%2], 0; @!p bra W; }" :: "r"(at()" +
           to + R"()), "l"()" + from + R"(), "r"(at(b)) : "memory");)";
  };
  first_fault(load("s + n", "x"), 8).is("out-of-bounds").says("a write of 128 bytes at offset 144");
  first_fault(load("s", "x + n"), 480, 4)
      .is("out-of-bounds")
      .says("a read of 128 bytes at offset 1936");
  first_fault(load("s", "x + n"), 0).is("misaligned-address").says("aligned to 16 bytes");
  first_fault(
      R"(if (t == 0) asm volatile("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;"
      "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" :: "l"(x), "r"(at(s)), "r"(n) : "memory");)",
      256, 16)
      .is("out-of-bounds")
      .says("a read of 272 bytes");
}
