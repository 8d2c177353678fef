#include "support/command.hpp"

namespace {

const cukiln::Source library_user{"k.cu", R"(
__device__ float scaled(float);
extern __device__ float offset;
__global__ void k(float* x) { *x = scaled(*x) + offset; })"};
constexpr auto scaling_library = R"(
__device__ float offset = 100;
__device__ float factor();
__device__ float scaled(float x) { return factor() * x; }
int on_the_host() { return 1; })";
constexpr auto factor_library = "__device__ float factor() { return 3; }";

/// Each way that nvcc packs relocatable code, for every GPU that the tests run on.
const std::vector<test::Words> nvcc_forms{
    {"-dc", "-arch=sm_75"},
    {"-dc", "-arch=sm_90"},
    {"-dc", "-dlto", "-arch=sm_75"},
    {"-dc", "-gencode=arch=compute_75,code=lto_75"},
    {"-fatbin", "-rdc=true", "-gencode=arch=compute_75,code=lto_75"},
    {"-ltoir", "-rdc=true", "-dlto", "-arch=sm_75"},
    {"-lib", "-rdc=true", "-arch=sm_75"}};

/// The linker reads LTO-IR of its own release and older ones.
cukiln::Engine engine_for_nvcc() {
  auto engine = test::device();
  const auto said = test::run({test::nvcc_path(), "--version"}).out;
  const auto release = test::cukiln_json({"doctor"}).values["/machine/NVRTC"].substr(1, 4);
  if (!test::has(said, "release " + release)) test::skip("nvcc is of another release");
  return engine;
}

float result_with(const cukiln::Engine& engine, const std::vector<cukiln::Source>& libraries) {
  const auto x = engine.upload(std::vector{2.0F});
  engine.kernel(library_user, "k", {.link = libraries})(cukiln::threads(1), x);
  return x.download()[0];
}

cukiln::Source archive_of(const std::vector<std::string>& objects) {
  const test::Scratch scratch;
  test::Words command{"/usr/bin/ar", "rcs", scratch.path("lib.a")};
  for (const auto& object : objects)
    command.push_back(scratch.write(
        "a_long_name_for_member_" + std::to_string(command.size() - 3) + ".o", object));
  REQUIRE(test::run(command).status == 0);
  return {"lib.a", test::read(scratch.path("lib.a"))};
}

}  // namespace

TEST_CASE("objects, archives and LTO-IR link, with the checks of symbols") {
  const auto engine = engine_for_nvcc();
  for (const auto& form : nvcc_forms) {
    INFO(form.front(), " ", form.back());
    const cukiln::Source scaling{"scaling", test::nvcc(scaling_library, form)};
    const cukiln::Source factor{"factor", test::nvcc(factor_library, form)};
    CHECK(result_with(engine, {factor, scaling}) == 106);
    CHECK(result_with(engine, {scaling, {"factor.cu", factor_library}}) == 106);
    REFUSAL(result_with(engine, {scaling})).is("unresolved-symbol").says("factor()");
    REFUSAL(result_with(engine, {scaling,
                                 factor,
                                 {"again.cu",
                                  "__device__ float offset;\n"
                                  "__device__ float factor() { return 4; }"}}))
        .is("duplicate-symbol");
    REFUSAL(engine.compile({"k.cu",
                            "__device__ double factor();\n"
                            "__global__ void k(double* x) { *x = factor(); }"},
                           {.link = {factor}}))
        .is("symbol-mismatch");
  }
}

TEST_CASE("an archive gives only the members that are needed, in any order") {
  const auto engine = engine_for_nvcc();
  for (const auto& form : {nvcc_forms[1], nvcc_forms[3]}) {
    const auto unneeded =
        test::nvcc("__device__ void absent(); __global__ void k(float*) { absent(); }", form);
    const auto archive =
        archive_of({test::nvcc(factor_library, form), unneeded, test::nvcc(scaling_library, form)});
    CHECK(result_with(engine, {archive}) == 106);
    REFUSAL(engine.compile(archive))
        .is("unresolved-symbol")
        .says("lib.a(a_long_name_for_member_1.o)");
  }
}

TEST_CASE("a library and its user share variables, also those of inline functions") {
  const auto engine = engine_for_nvcc();
  const std::string header = R"(
extern __device__ int step;
__device__ void count();
inline __device__ int& total() { static int value; return value; }
inline __device__ int& staged() { __shared__ int value; return value; }
template <class T> __constant__ T scale = 100;
template <class T> __device__ T calls;)";
  const auto library = header +
                       "__device__ int step = 1; __device__ void count() { total() += step; "
                       "calls<int> += staged() * scale<int>; }";
  const cukiln::Source user{"k.cu", header + R"(
__global__ void k(int* x) { step = 20; total() = 3; staged() = 2; count(); *x = total() + calls<int> - scale<int>; })"};
  for (const auto& form : {nvcc_forms[1], nvcc_forms[2], nvcc_forms[3]}) {
    INFO(form.back());
    const auto x = engine.zeros<int>(1);
    engine.kernel(user, "k", {.link = {{"lib.o", test::nvcc(library, form)}}})(cukiln::threads(1),
                                                                               x);
    CHECK(x.download()[0] == 123);

    const cukiln::Source writer{
        "w.o", test::nvcc(header + "__device__ void put() { total() = 7; }", form)};
    const cukiln::Source reader{
        "r.o", test::nvcc(header + "__device__ int get() { return total(); }", form)};
    engine.kernel({"k.cu",
                   "__device__ void put(); __device__ int get();\n"
                   "__global__ void k(int* x) { put(); *x = get(); }"},
                  "k", {.link = {writer, reader}})(cukiln::threads(1), x);
    CHECK(x.download()[0] == 7);
  }
}

TEST_CASE("an object's own kernels run") {
  const auto engine = engine_for_nvcc();
  for (const auto& form : {test::Words{"-c", "-arch=sm_90"}, nvcc_forms[1], nvcc_forms[3]}) {
    const auto x = engine.zeros<int>(1);
    engine.kernel({"k.o", test::nvcc("__global__ void k(int* x) { *x = 9; }", form)}, "k")(
        {.grid = 1, .block = 1}, x);
    CHECK(x.download()[0] == 9);
  }
}

TEST_CASE("LTO-IR keeps its floating-point options, or is refused") {
  const auto engine = engine_for_nvcc();
  // With x = 1 + 2^-12, the product rounds to 1 + 2^-11, and only a fused one leaves 2^-24.
  const auto* text = R"(__device__ float offset = 0;
__device__ float scaled(float x) { return x * x - 1.00048828125f; })";
  const auto residue = [&](const cukiln::Source& library, const test::Words& linker_options) {
    const auto x = engine.upload(std::vector{1 + 0x1p-12F});
    engine.kernel(library_user, "k", {.link = {library}, .linker_options = linker_options})(
        cukiln::threads(1), x);
    return x.download()[0];
  };
  const auto saved = [&](const test::Words& options) {
    return cukiln::Source(
        "lib.ltoir",
        engine.compile({"lib.cu", text}, {.lto = true, .nvrtc_options = options}).lto_ir());
  };
  CHECK(residue(saved({}), {}) == 0x1p-24F);
  CHECK(residue({"lib.o", test::nvcc(text, {"-dc", "-dlto", "-arch=sm_90", "--fmad=false"})}, {}) ==
        0);
  for (const auto& library :
       {saved({"--fmad=false"}),
        cukiln::Source("lib.o", test::nvcc(text, {"-dc", nvcc_forms[3].back(), "--fmad=false"}))}) {
    REFUSAL(residue(library, {})).is("invalid-option").says("-fma=0");
    CHECK(residue(library, {"-fma=0"}) == 0);
  }
}

TEST_CASE("the command saves LTO-IR, which is inlined into a later kernel") {
  test::device();
  const test::Scratch scratch;
  const auto library = scratch.write("lib.cu", std::string(scaling_library) + factor_library);
  const auto saved = scratch.path("lib.ltoir");
  REQUIRE(test::cukiln_command({"compile", library, "--arch", "sm_75", "-o", saved}).status == 0);
  const auto user = scratch.write("k.cu", library_user.content());
  CHECK(test::cukiln_json({"run", user, "k", "--link", saved, "--threads", "1", "--", "values:2"})
            .values["/buffers/0"] == "[106.0]");
  const auto cubin = scratch.path("k.cubin");
  test::cukiln_command({"compile", user, "--link", saved, "--arch", "sm_90", "-o", cubin},
                       {"CUKILN_CHECKED=0"});
  CHECK(test::has(test::read(cubin), ".text._Z1kPf"));
  CHECK(!test::has(test::read(cubin), ".text._Z6scaledf"));
}

TEST_CASE("what cannot be linked is refused with its cause") {
  const auto engine = engine_for_nvcc();
  const auto refusal = [&](const cukiln::Source& library) {
    return REFUSAL(result_with(engine, {library}));
  };
  refusal({"host.o", test::nvcc("int f() { return 1; }", {"-c", "-x", "c++"})})
      .is("invalid-binary")
      .says("host alone");
  refusal({"thin.a", "!<thin>\n"}).is("invalid-binary").says("thin");
  refusal({"libdevice.10.bc", "BC\xC0\xDE"}).is("invalid-binary").says("LLVM bitcode");
  refusal({"text.ltoir", "hello"}).is("invalid-binary").says("LTO-IR");
  refusal({"new.o", test::nvcc(factor_library, {"-dc", "-arch=sm_120"})})
      .is("architecture-mismatch")
      .says("sm_120");
  refusal(
      {"new.ltoir", test::nvcc(factor_library, {"-ltoir", "-rdc=true", "-dlto", "-arch=sm_120"})})
      .says("new.ltoir");
  const auto object = test::nvcc(factor_library, nvcc_forms[1]);
  refusal({"cut.o", object.substr(0, object.size() / 2)}).is("invalid-binary").says("truncated");
}
