#include "image/image.hpp"
#include "support/support.hpp"

namespace {

/// Whether `x` is confined in a kernel with this body.
bool confines(const std::string& body, const cukiln::Options& options = {}) {
  const auto image = test::compile({"k.cu", R"(struct Box { int tag; int* pointer; };
__device__ int* global;
__device__ __noinline__ void call(int* pointer) { global = pointer; }
__global__ void k(int* x, void* out, int n) {)" +
                                                body + "}"},
                                   options);
  return cukiln::detail::ParameterUse::has(
      cukiln::detail::data_of(image).kernels.at(0).parameter_use.confined, 0);
}

}  // namespace

TEST_CASE("a pointer is confined if only what it points to is used") {
  CHECK(confines("for (int i = threadIdx.x; i < n; i += 32) x[i] += ((int*)out)[x[i]];"));
  CHECK(confines("*(int*)out = x != nullptr ? atomicAdd(x, n) : __ldg(x + n);"));
  CHECK(confines("*(void**)x = out;"));
  CHECK(confines("*x = n;", {.checked = true}));
}

TEST_CASE("a pointer is not confined if anything made from it is stored or passed on") {
  for (const char* body :
       {"*(int**)out = x + n;", "global = x;", "call(x);", "*(Box*)out = {n, x};",
        "*(unsigned*)out = size_t(x) >> 32;", "*(double*)out = size_t(x);",
        "atomicExch((unsigned long long*)out, size_t(x));",
        "*(size_t*)out = __shfl_sync(~0u, size_t(x), n);",
        "int* p = (int*)out; for (int i = 0; i < n; ++i) { ((int**)out)[i] = p; p = x; }",
        "__shared__ int* s[32]; s[threadIdx.x] = x; __syncthreads(); global = s[n];",
        "int** own = &x; global = own[n];"})
    CHECK_MESSAGE(!confines(body), std::string(body));
}

TEST_CASE("a tensor map counts as copied only if it is not used in place") {
  const auto is_copied = [](const std::string& qualifiers) {
    const auto image = test::compile(
        {"k.cu", "#include <cuda.h>\n__global__ void k(" + qualifiers + R"( CUtensorMap map) {
  printf("%d", *(const int*)&map);
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
})"});
    return cukiln::detail::data_of(image).kernels.at(0).parameter_use.copied == 1;
  };
  CHECK(is_copied(""));
  CHECK(!is_copied("const __grid_constant__"));
}
