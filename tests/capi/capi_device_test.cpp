#include <array>
#include <cstdint>
#include <cstring>

#include "support/in_c.hpp"

using test::InC, test::made, test::must, test::Owned, test::refused;

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

TEST_CASE_FIXTURE(InC, "every kind of argument arrives, after the engine has been freed") {
  const auto kernel = kernel_of(R"(struct P { char c; double d; };
    __global__ void k(double* out, short a, unsigned long long b, float c, P p, int* q, int* none) {
      out[0] = a; out[1] = b; out[2] = c; out[3] = p.c + p.d; out[4] = q[1]; out[5] = !none;
    })");
  const auto out = buffer_of(CUKILN_FLOAT64, 6);
  const auto integers = buffer_of(CUKILN_INT32, 2);
  engine_.reset();
  const int seven = 7;
  must(cukiln_buffer_upload(integers.get(), 1, 1, &seven));
  void* address = nullptr;
  must(cukiln_buffer_data(integers.get(), &address));
  const struct {
    char c;
    double d;
  } pair{2, 0.25};
  must(launch(kernel, {cukiln_argument_buffer(out.get()), cukiln_argument_int(-3),
                       cukiln_argument_uint(1ULL << 63), cukiln_argument_double(1.5),
                       cukiln_argument_bytes(&pair, sizeof pair),
                       cukiln_argument_pointer(address, CUKILN_INT32),
                       cukiln_argument_pointer(nullptr, CUKILN_BYTE)}));
  CHECK(content<double>(out) == std::vector<double>{-3, 0x1p63, 1.5, 2.25, 7, 1});
}

TEST_CASE_FIXTURE(InC, "each element stands for its own type and no other") {
  const std::array types{"bool",          "signed char",   "short",          "int",
                         "long long",     "unsigned char", "unsigned short", "unsigned",
                         "unsigned long", "float",         "double"};
  std::string text;
  for (std::size_t i = 0; i < types.size(); ++i)
    text += "__global__ void k" + std::to_string(i + 1) + "(" + types[i] + "*) {}\n";
  const auto module = module_of(text.c_str());
  for (cukiln_element taken = CUKILN_BOOL; taken <= CUKILN_FLOAT64; ++taken) {
    const auto kernel = made(cukiln_kernel_free, cukiln_module_kernel, module.get(),
                             ("k" + std::to_string(taken)).c_str());
    for (cukiln_element given = CUKILN_BYTE; given <= CUKILN_FLOAT64; ++given) {
      const auto buffer = buffer_of(given, 8);
      auto* error = launch(kernel, {cukiln_argument_buffer(buffer.get())});
      CHECK_MESSAGE((error == nullptr) == (given == taken || given == CUKILN_BYTE), given, taken);
      cukiln_error_free(error);
    }
  }
}

TEST_CASE_FIXTURE(InC, "a launch's zeros are left out or count as 1") {
  const auto kernel = kernel_of(R"(__global__ void k(int* x) { extern __shared__ int s[];
    s[threadIdx.x] = 0; atomicAdd(x, 1); })");
  const auto count = buffer_of(CUKILN_INT32, 1);
  const auto threads_in = [&](cukiln_launch shape) {
    const int zero = 0;
    shape.shared_bytes = 4096;
    must(cukiln_buffer_upload(count.get(), 0, 1, &zero));
    must(launch(kernel, {cukiln_argument_buffer(count.get())}, shape));
    return content<int>(count)[0];
  };
  CHECK(threads_in({.grid = {2, 3}, .block = {5}}) == 30);
  CHECK(threads_in({.grid = {2, 0, 2}, .block = {1}}) == 4);
  CHECK(threads_in({.threads = {33}, .block = {32}}) == 64);
  CHECK(threads_in({.threads = {0, 1, 1}}) == 0);
  CHECK(threads_in({}) == 0);
  refused(launch(kernel, {cukiln_argument_buffer(count.get())}, {.grid = {-1}}))
      .is("invalid-launch");
}

TEST_CASE_FIXTURE(InC, "options, files and variables reach the module") {
  const test::Scratch scratch;
  scratch.write("include/disk.h", "#define DISK 1000\n");
  const auto unit =
      scratch.write("unit.cu", "\xEF\xBB\xBF__device__ int linked() { return 20000; }\r\n");
  const auto directory = scratch.path("include");
  const cukiln_source header{"memory.h", "#define MEMORY 300 and the rest is cut off", 18};
  const cukiln_source link{unit.c_str(), nullptr, 0};
  const std::array<const char*, 2> kernels{"k<int>"};
  const std::array<const char*, 3> defines{"ONE", "TEN=(1==1)*10"};
  const std::array<const char*, 2> directories{directory.c_str()};
  const std::array<const char*, 2> nvrtc{"-std=c++20"};
  const cukiln_options options{.struct_size = sizeof options,
                               .kernels = kernels.data(),
                               .defines = defines.data(),
                               .headers = &header,
                               .header_count = 1,
                               .include_dirs = directories.data(),
                               .link = &link,
                               .link_count = 1,
                               .nvrtc_options = nvrtc.data()};
  const auto module = module_of(R"(#include "memory.h"
    #include <disk.h>
    static_assert(__cplusplus > 201703L);
    __device__ int linked(); __device__ int total[2];
    template <class T> __global__ void k() { total[1] = total[0] + ONE + TEN + MEMORY + DISK + linked(); })",
                                &options);
  const auto total =
      made(cukiln_buffer_free, cukiln_module_variable, module.get(), "total", CUKILN_INT32);
  const int start = 500'000;
  must(cukiln_buffer_upload(total.get(), 0, 1, &start));
  must(launch(made(cukiln_kernel_free, cukiln_module_kernel, module.get(), "k<int>"), {}));
  CHECK(content<int>(total) == std::vector{500'000, 521'311});
}

TEST_CASE_FIXTURE(InC, "a checked launch's fault comes back with its line") {
  const cukiln_options options{.struct_size = sizeof options, .checked = 1};
  const auto kernel = kernel_of("__global__ void k(int* x) {\n  x[4] = 1;\n}", &options);
  const auto buffer = buffer_of(CUKILN_INT32, 4);
  must(launch(kernel, {cukiln_argument_buffer(buffer.get())}));
  refused(cukiln_engine_synchronize(engine()))
      .is("out-of-bounds")
      .at("k.cu", 2)
      .says("thread (0, 0, 0)");
  must(cukiln_engine_synchronize(engine()));
}

TEST_CASE("a compile for a target gives a cubin, warnings and errors") {
  const cukiln_source warned{"w.cu", "__global__ void k() {\n  int unused; }", 0};
  const auto image = made(cukiln_image_free, cukiln_compile_for, "sm_80", &warned, nullptr);
  std::size_t size = 0;
  const char* cubin = cukiln_image_cubin(image.get(), &size);
  CHECK(std::string(cubin, size) == test::compile({"w.cu", warned.content}, {}, "sm_80").cubin());
  const auto* warning = cukiln_image_warning(image.get(), 0);
  REQUIRE(warning != nullptr);
  CHECK((warning->is_error == 0 && warning->line == 2 && warning->column == 7));
  CHECK(cukiln_image_warning(image.get(), 1) == nullptr);

  const cukiln_source wrong{"e.cu", "__global__ void k() {\n  first();\n  second(); }", 0};
  auto* none = image.get();
  auto* error = cukiln_compile_for("sm_80", &wrong, nullptr, &none);
  CHECK(none == nullptr);
  CHECK(test::has(cukiln_error_log(error), "2 errors detected"));
  CHECK(cukiln_error_diagnostic(error, 1)->line == 3);
  CHECK(cukiln_error_diagnostic(error, 2) == nullptr);
  refused(error).is("compile-error").at("e.cu", 2).says("first");
}

TEST_CASE_FIXTURE(InC, "a mistake of the caller's is an error that names it") {
  const auto kernel = kernel_of("__global__ void k(int*) {}");
  const auto buffer = buffer_of(CUKILN_INT32, 4);
  cukiln_image* image = nullptr;
  cukiln_module* module = nullptr;
  cukiln_buffer* other = nullptr;
  const cukiln_source nameless{nullptr, "", 0};
  const cukiln_source absent{"no such file.cu", nullptr, 0};
  int host = 0;
  refused(cukiln_engine_create(nullptr, nullptr)).says("result is NULL");
  refused(cukiln_engine_synchronize(nullptr)).says("engine is NULL");
  refused(cukiln_compile(engine(), nullptr, nullptr, &image)).says("source is NULL");
  refused(cukiln_compile(engine(), &nameless, nullptr, &image)).says("name is NULL");
  refused(cukiln_compile(engine(), &absent, nullptr, &image)).is("file-error");
  refused(cukiln_load(engine(), nullptr, &module)).says("image is NULL");
  refused(cukiln_buffer_create(engine(), 99, 1, &other)).says("99 is no type");
  refused(cukiln_buffer_create(engine(), CUKILN_INT64, SIZE_MAX, &other)).is("invalid-argument");
  refused(cukiln_buffer_upload(buffer.get(), 4, 1, &host)).says("buffer of 4");
  refused(cukiln_buffer_download(buffer.get(), 1, SIZE_MAX, &host)).says("buffer of 4");
  refused(cukiln_buffer_download(buffer.get(), 0, 1, nullptr)).says("host is NULL");
  refused(launch(kernel, {})).says("takes 1 argument");
  refused(launch(kernel, {cukiln_argument{}})).says("argument 0 was never made");
  refused(launch(kernel, {cukiln_argument_buffer(nullptr)})).says("NULL buffer");
  refused(launch(kernel, {cukiln_argument_bytes(nullptr, 8)})).says("NULL for its bytes");
  refused(cukiln_kernel_launch(kernel.get(), nullptr, nullptr, 0)).says("launch is NULL");
}

TEST_CASE_FIXTURE(InC, "no exception passes, whatever its type") {
  const auto kernel = kernel_of("__global__ void k(int) {}");
  const int value = 0;
  refused(launch(kernel, {cukiln_argument_bytes(&value, SIZE_MAX)})).is("internal-error");
}

TEST_CASE("options from a later header pass unless they use a later field") {
  struct {
    cukiln_engine_options known{.device = "emulator"};
    std::uint64_t later = 0;
  } options;
  cukiln_engine* engine = nullptr;
  refused(cukiln_engine_create(&options.known, &engine)).says("sizeof(cukiln_engine_options)");
  options.known.struct_size = sizeof options;
  made(cukiln_engine_free, cukiln_engine_create, &options.known);
  options.later = 1;
  refused(cukiln_engine_create(&options.known, &engine)).says(cukiln_version()).says("lacks");
}

// Programs in other languages have these numbers written into them.
TEST_CASE("the structs keep their layout") {
  CHECK(sizeof(cukiln_argument) == 24);
  CHECK(sizeof(cukiln_source) == 24);
  CHECK(offsetof(cukiln_diagnostic, text) == 56);
  CHECK(offsetof(cukiln_engine_options, launch_timeout_seconds) == 32);
  CHECK(offsetof(cukiln_options, linker_options) == 96);
  CHECK(offsetof(cukiln_launch, stream) == 88);
  CHECK(offsetof(cukiln_launch, cluster) == 104);
}

TEST_CASE_FIXTURE(InC, "narrow floats and complex numbers pass for their own types alone") {
  const std::vector<std::pair<cukiln_element, std::string>> types{
      {CUKILN_FLOAT32, "float"},
      {CUKILN_FLOAT16, "__half"},
      {CUKILN_BFLOAT16, "__nv_bfloat16"},
      {CUKILN_FLOAT8_E4M3, "__nv_fp8_e4m3"},
      {CUKILN_FLOAT8_E5M2, "__nv_fp8_e5m2"},
      {CUKILN_COMPLEX32, "__half2"},
      {CUKILN_COMPLEX64, "float2"},
      {CUKILN_COMPLEX128, "double2"}};
  std::string text = "#include <cuda_bf16.h>\n#include <cuda_fp8.h>\n";
  for (const auto& [element, name] : types)
    text += "__global__ void takes_" + name + "(const " + name + "*) {}\n";
  const auto module = module_of(text.c_str());
  for (const auto& [wanted, name] : types) {
    const auto kernel =
        made(cukiln_kernel_free, cukiln_module_kernel, module.get(), ("takes_" + name).c_str());
    for (const auto& [given, other] : types) {
      const auto buffer = buffer_of(given, 1);
      const auto code =
          refused(launch(kernel, {cukiln_argument_buffer(buffer.get())})).diagnostic.code;
      const auto pair = std::string(other).append(" for ").append(name);
      CHECK_MESSAGE(code == (given == wanted ? "" : "invalid-argument"), pair);
    }
  }
}

#pragma GCC diagnostic pop
