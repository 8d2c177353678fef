// What the emulator finds wrong with bulk copies, tensor cores and clusters.
#include "support/hopper.hpp"

namespace {

/// `body` starts on line 2, in a block that has `done` ready for one arrival.
test::Refusal fault_in(const std::string& body, cukiln::Launch launch, bool checked = true) {
  const auto engine = test::emulator();
  const auto kernel = engine.kernel({"k.cu",
                                     "__global__ void k(const __grid_constant__ CUtensorMap map, "
                                     "int* x) { const int t = threadIdx.x; "
                                     "__shared__ alignas(128) int tile[512], small[64]; __shared__ "
                                     "Barrier done; float d[4] = {}; "
                                     "if (t == 0) start(done); __syncthreads();\n" +
                                         body + "}"},
                                    "k", test::with_hopper_helpers({.checked = checked}));
  const auto x = engine.zeros<int>(1024);
  if (!launch.grid.given) launch.grid = 1;
  return REFUSAL(kernel(launch, engine.tensor_map(x, {.sizes = {32, 32}, .box = {16, 8}}), x),
                 engine.synchronize());
}

test::Refusal fault_in(const std::string& body, int threads = 1) {
  return fault_in(body, {.block = threads});
}

test::Refusal fault_in_pair(const std::string& body) {
  return fault_in(body, {.grid = 2, .block = 32, .cluster = 2});
}

const std::string operands =
    "for (int i = t; i < 512; i += 128) tile[i] = 0; if (t < 64) small[t] = 0; ";
const std::string ready_operands = operands + "fence_proxy(); __syncthreads(); ";

}  // namespace

TEST_CASE("a box must lie within its shared memory, and be aligned") {
  CHECK(is_silent(
      fault_in("expect(done, 512); load(tile, map, 24, 28, done); await(done); *x = tile[127];")));
  fault_in("expect(done, 512);\nload(small, map, 0, 0, done);")
      .is("out-of-bounds")
      .says("from k.cu:3")
      .says("'small'");
  fault_in("load(tile + 4, map, 0, 0, done);").is("misaligned-address").says("multiple of 128");
  fault_in("load(tile, map, 3, 0, done);").is("misaligned-address").says("element 3");
  fault_in("load(tile, *(CUtensorMap*)x, 0, 0, done);").is("invalid-handle");
  fault_in("load(tile, x + 1020, 32, done);").is("out-of-bounds").says("argument");
  fault_in("load(tile, x, 24, done);").is("misaligned-address").says("24 bytes");
}

TEST_CASE(
    "a store of a box is reported if its last 16 bytes leave the buffer or, with checks, the row") {
  const auto engine = test::emulator();
  const cukiln::Source source{"k.cu",
                              R"(__global__ void k(const __grid_constant__ CUtensorMap map) {
    __shared__ alignas(128) int tile[8];
    for (int& value : tile) value = 7;
    asm volatile("fence.proxy.async; cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {0}], [%1];"
                 "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" :: "l"(&map), "r"(at(tile)) : "memory"); })"};
  const auto store = [&](int row, int room, bool checked) {
    const auto buffer = engine.zeros<int>(room);
    const auto map = engine.tensor_map(buffer, {.sizes = {row}, .box = {8}, .read_only = true});
    // As a TensorMap, it would be refused before the launch.
    engine.kernel(source, "k", test::with_hopper_helpers({.checked = checked}))(
        {.grid = 1, .block = 1}, cukiln::Argument::from_bytes(map.as()));
    return buffer.download();
  };
  CHECK(store(5, 9, false) == std::vector{7, 7, 7, 7, 7, 7, 7, 7, 0});  // As on an H100.
  REFUSAL(store(5, 5, false)).is("out-of-bounds");
  REFUSAL(store(5, 9, true)).is("out-of-bounds").says("element 7 of a row that has 5");
  CHECK(store(4, 6, true) == std::vector{7, 7, 7, 7, 0, 0});
}

TEST_CASE("a wrong count of bytes is reported, with checks or without") {
  for (const bool checked : {true, false}) {
    const auto with_count = [checked](const std::string& bytes) {
      return fault_in(
          "if (t == 0) expect(done, " + bytes + "), load(tile, map, 0, 0, done);\nawait(done);",
          {.block = 64}, checked);
    };
    CHECK(is_silent(with_count("512")));
    with_count("600").is("deadlock").says("from k.cu:3").says("88 bytes less");
    with_count("500").is("deadlock").says("12 bytes more");
  }
  fault_in(
      "expect(done, 64); load(tile, x, 64, done); load(small, x, 64, done); await(done);\nx[99] = "
      "small[0];")
      .is("data-race")
      .at("k.cu", 3);
  CHECK(
      is_silent(fault_in("if (t == 0) expect(done, 64); __syncthreads();"
                         "if (t == 32) { for (int i = 0; i < 9000; ++i) __nanosleep(9); load(tile, "
                         "x, 64, done); } await(done);",
                         64)));
}

TEST_CASE("a bulk copy is in flight until its wait") {
  fault_in("expect(done, 64); load(tile, x, 64, done);\nx[99] = tile[3];")
      .is("data-race")
      .at("k.cu", 3)
      .says("not been waited for");
  fault_in("expect(done, 64); load(tile, x, 64, done);\nx[3] = 1;").is("data-race").at("k.cu", 3);
  const std::string stored = "*(int4*)tile = {}; fence_proxy(); store(x, tile, 16); ";
  fault_in(stored + "\ntile[1] = 7;").is("data-race").at("k.cu", 3).says("asynchronous read");
  CHECK(is_silent(fault_in(stored + "await_stores(); tile[1] = 7;")));
  fault_in(stored + "await_stores();\nx[9] = x[1];").is("data-race").at("k.cu", 3);
}

TEST_CASE("the async proxy reads a thread's write only after a proxy fence") {
  fault_in("*(int4*)tile = {};\nstore(x, tile, 16);")
      .is("data-race")
      .says("from k.cu:3")
      .says("no proxy fence");
  fault_in(operands + "__syncthreads();\nproduct(d, tile, small);", 128)
      .is("data-race")
      .says("from k.cu:3")
      .says("no proxy fence");
}

TEST_CASE("wgmma's results and operands are its own until the wait for its group") {
  const auto after = [](const std::string& rest) {
    return fault_in(ready_operands + "product(d, tile, small);\n" + rest, 128);
  };
  CHECK(is_silent(after(
      "product(d, tile, small); await_products(d); x[t] = d[0]; __syncthreads(); tile[t] = 1;")));
  after("x[t] = d[0]; await_products(d);").is("data-race").at("k.cu", 3).says("result of wgmma");
  after("product(d, tile, small); await_products<1>(d); x[t] = d[1];")
      .is("data-race")
      .says("result of wgmma");
  after("__syncthreads(); tile[t] = 1; await_products(d);")
      .is("data-race")
      .at("k.cu", 3)
      .says("asynchronous read");
}

TEST_CASE("a descriptor must stay within its variable, and a warpgroup must be whole") {
  fault_in(ready_operands + "\nproduct(d, tile + 32, small);", 128)
      .is("out-of-bounds")
      .says("from k.cu:3")
      .says("'tile'");
  fault_in(ready_operands + "product(d, tile, small + 4);", 128)
      .is("out-of-bounds")
      .says("'small'");
  fault_in("product(d, tile, small);", 64).is("divergent-barrier").says("128 threads");
  fault_in(ready_operands + "if (t < 96) product(d, tile, small), await_products(d);", 128)
      .is("deadlock")
      .says("warpgroup");
}

TEST_CASE("an undefined row spoils only its own results") {
  // The last 8 rows of A are not written.
  const auto storing = [](const std::string& threads) {
    const auto engine = test::emulator();
    const auto x = engine.zeros<float>(128);
    const auto kernel = engine.kernel({"k.cu", R"(__global__ void k(float* x) {
      __shared__ alignas(128) int tile[512], small[64]; const int t = threadIdx.x; float d[4] = {};
      for (int i = t; i < 448; i += 128) tile[i] = 0; if (t < 64) small[t] = 0; fence_proxy(); __syncthreads();
      product(d, tile, small); await_products(d); x[t] = t < )" +
                                                   threads + " ? d[2] : d[0]; }"},
                                      "k", test::with_hopper_helpers({.checked = true}));
    return REFUSAL(kernel({.grid = 1, .block = 128}, x), x.download());
  };
  CHECK(is_silent(storing("96")));
  storing("97").is("uninitialized-read").says("'tile'");
}

TEST_CASE("ldmatrix and mma check their rows, follow undefined values, and need the whole warp") {
  const auto product_of = [](const std::string& before, const std::string& rows,
                             const std::string& after) {
    return fault_in(before + R"( { unsigned a, b;
      asm volatile("ldmatrix.sync.aligned.m8n8.x2.b16 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"()" +
                        rows + R"() : "memory");
      asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%4}, {%0, %1, %2, %3};"
                   : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(a), "r"(b)); })" +
                        after,
                    32);
  };
  const std::string first_half = "small[t] = 0; __syncwarp();";
  CHECK(is_silent(product_of(first_half, "small + 4 * t", "if (d[0] == 0) x[t] = 1;")));
  product_of(first_half, "small + 4 * t", "if (d[2] == 0) x[t] = 1;")
      .is("uninitialized-read")
      .at("k.cu", 3);
  product_of(first_half, "small + 4 * t + 4", "")
      .is("out-of-bounds")
      .at("k.cu", 3)
      .says("offset 256");
  product_of(first_half, "small + t", "").is("misaligned-address");
  product_of("if (t < 20)", "small", "").is("divergent-barrier").says("0x000fffff");
}

TEST_CASE("a block must outlive the uses of its shared memory") {
  const std::string ready = "small[t] = 1; sync_cluster(); ";
  const auto reading = [](int reader) {
    return "if (blockIdx.x == " + std::to_string(reader) +
           ")\nx[t] = *(int*)__cluster_map_shared_rank(small + t, 1 - blockIdx.x);";
  };
  for (const int reader : {0, 1}) {
    CHECK(is_silent(fault_in_pair(ready + reading(reader) + "sync_cluster();")));
    CHECK(
        is_silent(fault_in_pair(ready + reading(reader) +
                                "__cluster_barrier_arrive_relaxed(); __cluster_barrier_wait();")));
    fault_in_pair(ready + reading(reader)).is("use-after-free").at("k.cu", 3).says("exit");
  }
}

TEST_CASE("blocks of a cluster race on shared memory, and keep to its bounds") {
  const std::string other = "((int*)__cluster_map_shared_rank(small, 1 - blockIdx.x))";
  fault_in_pair("sync_cluster(); small[t] = 1; x[32 * blockIdx.x + t] = " + other +
                "[t]; sync_cluster();")
      .is("data-race")
      .says("'small'");
  fault_in_pair("sync_cluster();\n" + other + "[t + 33] = 1; sync_cluster();")
      .is("out-of-bounds")
      .at("k.cu", 3)
      .says("of the cluster's block");
  fault_in_pair("*(int*)__cluster_map_shared_rank(small, 2) = 1;").is("out-of-bounds");
  fault_in("if (t < 32 && blockIdx.x == 0) __syncthreads(); else sync_cluster();",
           {.grid = 2, .block = 64, .cluster = 2})
      .is("deadlock");
}

TEST_CASE("a launch keeps to what its kernel declares of clusters") {
  const auto engine = test::emulator();
  const auto module = engine.module({"k.cu", R"(
    __global__ void __cluster_dims__() clustered(int* x) { *x = __clusterSizeInBlocks(); }
    __global__ void __launch_bounds__(32, 1, 2) bounded(int* x) { *x = __clusterSizeInBlocks(); })"});
  const auto x = engine.zeros<int>(1);
  REFUSAL(module.kernel("clustered")({.grid = 4, .block = 1}, x))
      .is("invalid-launch")
      .says("in clusters");
  REFUSAL(module.kernel("bounded")({.grid = 4, .block = 1, .cluster = 4}, x))
      .is("invalid-launch")
      .says("bounds of 2");
  module.kernel("clustered")({.grid = 4, .block = 1, .cluster = 4}, x);
  CHECK(x.download()[0] == 4);
  module.kernel("bounded")({.grid = 4, .block = 1, .cluster = 2}, x);
  CHECK(x.download()[0] == 2);
  module.kernel("bounded")({.grid = 4, .block = 1}, x);
  CHECK(x.download()[0] == 1);
}

TEST_CASE("alloca and surfaces keep to their bounds") {
  fault_in(R"(asm volatile("{ .reg .b64 room; alloca.u64 room, 2000; }");)")
      .is("stack-overflow")
      .says("2000 bytes");
  const auto engine = test::emulator();
  const auto texture = engine.texture(std::vector<float>(8), {.height = 2, .writable = true});
  const auto write = engine.kernel(
      {"k.cu", "__global__ void k(cudaSurfaceObject_t s, int x) { surf2Dwrite(1.0f, s, x, 1); }"},
      "k");
  const auto at = [&](int x) {
    return REFUSAL(write(cukiln::threads(1), texture.surface(), x), engine.synchronize());
  };
  CHECK(is_silent(at(12)));
  at(16).is("out-of-bounds").says("(16, 1, 0)");
  at(3).is("misaligned-address");
}
