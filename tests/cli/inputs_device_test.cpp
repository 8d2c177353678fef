// Numbers, arrays and files on the command line.
#include <cstring>

#include "support/command.hpp"

namespace {

struct CommandLine {
  CommandLine() { test::device(); }

  test::JsonOutcome run(const std::string& kernel, test::Words words) const {
    words.insert(words.begin(), {"run", source, kernel});
    return test::cukiln_json(words);
  }
  test::JsonOutcome run_one(const std::string& kernel, test::Words arguments) const {
    arguments.insert(arguments.begin(), {"--threads", "1", "--"});
    return run(kernel, arguments);
  }
  template <class T>
  static std::string npy(const std::string& dtype, const std::string& shape,
                         const std::vector<T>& values) {
    auto header = "{'descr': '<" + dtype + "', 'fortran_order': False, 'shape': (" + shape + "), }";
    header.resize(117, ' ');
    return std::string("\x93NUMPY\1\0\x76\0", 10) + header + "\n" +
           std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  }

  const test::Scratch scratch;
  const std::string source = scratch.write("k.cu", R"(
struct Vec3 { float x, y, z; };
struct alignas(16) Padded { float x, y, z; };
struct Mixed { float scale; int n; };
struct Odd { union { int i; float f; }; int n; };
__global__ void count(int* n) { if (blockIdx.x * blockDim.x + threadIdx.x == 0) ++*n; }
__global__ void plane(int* n) { if (blockIdx.y * blockDim.y + threadIdx.y == 99) *n = 1; }
__global__ void vec3(const Vec3* v, float* out) { *out = v[1].y; }
__global__ void padded(Padded* v) { v[1].x += v[0].z; }
__global__ void mixed(Mixed m, Mixed* out) { out->scale += m.scale * m.n; out->n += m.n; }
__global__ void pairs(float2* z) { z[1].y += z[0].x; }
__global__ void fours(float4* v) { v->w += v->x; }
__global__ void real(float v, float* out) { *out = 1 / v; }
__global__ void odd(Odd*) {}
)");
};

}  // namespace

TEST_CASE_FIXTURE(CommandLine, "a number with commas or a zero in front is not misread") {
  for (const auto* size : {"1,000,000", "1,024", "65,536", "100,200,300"})
    run("count", {"--threads", size, "--", "zeros:1"}).refusal(2).says("ambiguous");
  run("count", {"--grid", "1", "--block", "1,024", "--", "zeros:1"}).refusal(2).says("ambiguous");
  CHECK(run("plane", {"--threads", "1,100", "--", "zeros:1"}).values["/buffers/0"] == "[1]");
  CHECK(run("fours", {"--grid", "1, 100", "--block", "1", "--", "zeros:1"}).status != 2);
  run_one("count", {"values:1,000"}).refusal(2).says("ambiguous");
  run_one("count", {"values:010"}).refusal(2);
  run("count", {"-D", "N=1,024", "--threads", "1", "--", "zeros:1"}).refusal(2).says("ambiguous");
  test::cukiln_json(
      {"tune", source, "count", "--vary", "N=512,1,024", "--threads", "1", "--", "zeros:1"})
      .refusal(2)
      .says("'024'");
  run_one("real", {"1e-60", "zeros:1"}).refusal(1).says("does not fit");
  CHECK(run_one("real", {"-0", "zeros:1"}).values["/buffers/1"] == R"(["-Infinity"])");
}

TEST_CASE_FIXTURE(CommandLine, "an empty launch is said to be empty") {
  auto outcome = run("count", {"--threads", "5,0", "--", "zeros:1"});
  CHECK((outcome.status == 0 && outcome.values["/buffers/0"] == "[0]"));
  test::Refusal{outcome.diagnostics.at(0)}.says("the launch is empty");
}

TEST_CASE_FIXTURE(CommandLine, "a struct's numbers have the types of its members") {
  CHECK(run_one("mixed", {"values:1.5,7", "values:0.25,1"}).values["/buffers/1"] == "[10.75,8]");
  run_one("mixed", {"f32:values:1.5,7", "zeros:1"}).refusal(1).says("member 'n' is i32");
  run_one("mixed", {"values:1.5,7.5", "zeros:1"}).refusal(1).says("does not fit in i32");
  run_one("mixed", {"values:1.5", "zeros:1"}).refusal(1).says("has 2");
  CHECK(run_one("padded", {"iota:2"}).values["/buffers/0"] == "[0.0,1.0,2.0,5.0,4.0,5.0]");
  run_one("odd", {"f32:values:1,2"}).refusal(1).says("not made of plain numbers");
  CHECK(run_one("odd", {"zeros:1"}).values["/buffers/0"] == "[0,0,0,0,0,0,0,0]");
}

TEST_CASE_FIXTURE(CommandLine, "a .npy file must have the members' type") {
  const auto floats =
      scratch.write("f.npy", npy<float>("f4", "4, 3", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  CHECK(run_one("vec3", {floats, "zeros:1"}).values["/buffers/1"] == "[4.0]");
  run_one("vec3",
          {scratch.write("d.npy", npy<double>("f8", "2, 3", {0, 1, 2, 3, 4, 5})), "zeros:1"})
      .refusal(1)
      .says("f64")
      .says("member 'x' is f32");
  run_one("fours", {floats}).refusal(1).says("its rows have 3 numbers");
  CHECK(run_one("fours", {scratch.write("v.npy", npy<float>("f4", "4,", {1, 2, 3, 4}))})
            .values["/buffers/0"] == "[1.0,2.0,3.0,5.0]");

  const auto pairs = scratch.write("z.npy", npy<float>("c8", "2,", {1, 2, 3, 4}));
  CHECK(run("pairs", {"--threads", "1", "--save", "0=" + pairs, "--", pairs}).status == 0);
  CHECK(test::read(pairs) == npy<float>("c8", "2,", {1, 2, 3, 5}));
  run_one("real", {"1", pairs}).refusal(1).says("complex");
}

TEST_CASE_FIXTURE(CommandLine, "a write that fails leaves the old file whole") {
  const auto state = npy("i4", "100000,", std::vector<int>(100'000, 7));
  const auto path = scratch.write("state.npy", state);
  const auto limited = [](test::Words words) {
    words.insert(words.begin(),
                 {"/usr/bin/prlimit", "--fsize=2000", test::build_path("bin/cukiln")});
    const auto outcome = test::run(words, {"CUKILN_CACHE=0"});
    CHECK_MESSAGE((outcome.status == 1 && test::has(outcome.err, "cannot write the file")),
                  outcome.err);
  };
  limited({"run", source, "count", "--threads", "1", "--save", "0=" + path, "--", path});
  limited({"compile", source, "--arch", "sm_90", "-o", path});
  CHECK(test::read(path) == state);
  CHECK(test::files_under(scratch.path()).size() == 2);
}
