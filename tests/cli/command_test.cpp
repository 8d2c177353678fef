#include "support/command.hpp"

namespace {

constexpr auto axpy_text =
    "template <class T> __global__ void axpy(T a, const T* x, T* y, int n) { y[N] = a * x[n]; }";

/// The fake driver runs nothing, so buffers come back as they went in.
test::JsonOutcome run_on_fake(const std::string& name, std::string_view text,
                              const test::Words& arguments, const test::Words& settings = {}) {
  const test::Scratch scratch;
  test::Words words{"run", scratch.write(name, text), "k", "--threads", "1"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return test::cukiln_json(words, test::with_fake_driver(settings));
}

}  // namespace

TEST_CASE("compile lists kernels and writes what it made") {
  const test::Scratch scratch;
  const test::Words command{"compile",   "-D",    "N=1",      scratch.write("a b.cu", axpy_text),
                            "--arch",    "sm_90", "--kernel", "axpy<float>",
                            "--no-cache"};
  auto outcome = test::cukiln_json(command);
  CHECK(outcome.status == 0);
  CHECK(
      outcome.values["/kernels/0"] ==
      R"({"name":"axpy<float>","parameters":["float","float const*","float*","int"],"symbol":"_Z4axpyIfEvT_PKS0_PS0_i"})");
  CHECK(outcome.values["/cache"] == "\"off\"");

  const auto with = [&command](const test::Words& more) {
    auto words = command;
    words.insert(words.end(), more.begin(), more.end());
    return test::cukiln_command(words);
  };
  CHECK(with({"-o", scratch.path("a.cubin"), "--nvrtc-option", "--use_fast_math"}).status == 0);
  CHECK(test::has(test::cukiln_command({"compile", scratch.path("a.cubin"), "--arch", "sm_90"}).out,
                  "axpy<float>(float, "));
  CHECK(with({"-o", scratch.path("a.ptx")}).status == 0);
  CHECK(with({"--emit", "ptx"}).out == test::read(scratch.path("a.ptx")));
  CHECK(with({"-o", scratch.path("a b.cu")}).status == 2);
  CHECK(test::read(scratch.path("a b.cu")) == axpy_text);
  CHECK(with({"-o", scratch.path("no/such/dir")}).status == 1);
}

TEST_CASE("the exit status tells whose fault it is, and failures are JSON too") {
  const test::Scratch scratch;
  const auto broken = scratch.write("caf\xE9.cu", "\nnonsense");
  test::cukiln_json({"compile", broken, "--arch", "sm_90"})
      .refusal(1)
      .is("compile-error")
      .at(".cu", 2);
  test::cukiln_json({"compile", scratch.path("absent.cu"), "--arch", "sm_90"})
      .refusal(1)
      .is("file-error");
  for (const auto& words : std::vector<test::Words>{
           {},
           {"frobnicate"},
           {"compile"},
           {"compile", broken, "--arch", "ninety"},
           {"compile", broken, "--bogus"},
           {"run", broken, "k"},
           {"run", broken, "k", "--grid", "1,x"},
           {"run", broken, "k", "--grid", "1", "--threads", "1"},
           {"run", broken, "k", "--grid", "1", "--", "zeros:-1"},
           {"run", broken, "k", "--grid", "1", "--save", "0=a.npy", "--", "1"}}) {
    test::cukiln_json(words).refusal(2).is("invalid-option");
  }
  test::cukiln_json({"compile", broken, "--device", "99"}).refusal(3).says("--arch");
  CHECK(test::cukiln_command({"run", "--help"}).status == 0);
}

TEST_CASE("diagnostics have color on a terminal or on request") {
  const test::Words wrong{"compile", "absent.cu", "--arch", "sm_90"};
  CHECK(!test::has(test::cukiln_command(wrong).err, "\x1b["));
  CHECK(
      test::has(test::cukiln_command({"compile", "absent.cu", "--color", "always"}).err, "\x1b["));
  CHECK(test::has(test::cukiln_on_terminal(wrong, {"TERM=xterm", "NO_COLOR="}), "\x1b["));
  for (const auto* setting : {"NO_COLOR=1", "TERM=dumb"})
    CHECK(test::cukiln_on_terminal(wrong, {setting}).starts_with("absent.cu: error[file-error]"));
}

TEST_CASE("doctor reports a healthy machine, and each way that a driver can be wrong") {
  auto healthy = test::cukiln_json({"doctor"}, test::with_fake_driver());
  CHECK(healthy.status == 0);
  CHECK((healthy.values["/machine/target 0"] == "\"sm_90a\"" &&
         healthy.values["/machine/target 1"] == "\"sm_80\""));
  const auto with = [](const std::string& setting) {
    return test::cukiln_json({"doctor"}, test::with_fake_driver({setting}));
  };
  with("FAKE_INIT_STATUS=34")
      .refusal(3)
      .is("no-driver")
      .says("stub")
      .says("fake_driver/libcuda.so")
      .says("libcuda1");
  with("FAKE_INIT_STATUS=100").refusal(3).is("no-device");
  with("FAKE_INIT_STATUS=803").refusal(3).says("kernel module");
  with("FAKE_INIT_STATUS=3").refusal(3).says("forked");
  with("FAKE_DRIVER_VERSION=11080").refusal(3).is("driver-too-old").says("11.8");
  with("FAKE_GPUS=35").refusal(3).says("CUDA 11.8");
  with("FAKE_GPUS=200").refusal(0).is("toolkit-mismatch").says("PTX");
  CHECK(test::has(with("FAKE_INIT_STATUS=34").values["/machine/compiles"], "for sm_"));
}

TEST_CASE("a driver that does not load names the file, the places and the package") {
  const test::Scratch scratch;
  scratch.write("libcuda.so.1", "");
  test::cukiln_json({"doctor"}, {"LD_LIBRARY_PATH=" + scratch.path()})
      .refusal(3)
      .is("no-driver")
      .says("libcuda.so.1")
      .says("searched: " + scratch.path())
      .says("libcuda1");
}

TEST_CASE("when the driver refuses code, its log is explained") {
  const auto text = test::ptx(".visible .entry k() {\n ret;\n}").content();
  run_on_fake(
      "k.ptx", text, {"--arch", "compute_80"},
      {"FAKE_LOAD_STATUS=218", "FAKE_LOAD_LOG=ptxas application ptx input, line 5; error   : Odd"})
      .refusal(1)
      .is("invalid-ptx")
      .at("k.ptx", 5)
      .says("Odd");
  run_on_fake("k.ptx", text, {}, {"FAKE_LOAD_STATUS=209"})
      .refusal(1)
      .is("architecture-mismatch")
      .says("the device is sm_90");
  run_on_fake("k.ptx", text, {}, {"FAKE_LOAD_STATUS=999"})
      .refusal(3)
      .is("driver-error")
      .says("doctor");
}

TEST_CASE("arguments take their types from the signature") {
  const std::string text =
      "#include <cuda_fp16.h>\nstruct S { int a, b; };\n"
      "__global__ void k(float*, int, const short*, __half*, float2*, S*, unsigned long long*, S) "
      "{}";
  auto outcome = run_on_fake("k.cu", text,
                             {"--", "values:0.5,nan,-inf", "-3", "iota:3", "values:1.5", "iota:2",
                              "zeros:1", "values:18446744073709551615", "i32:values:1,2"});
  CHECK(outcome.values["/buffers"] ==
        R"({"0":[0.5,"NaN","-Infinity"],"2":[0,1,2],"3":[1.5],"4":[0.0,1.0,2.0,3.0],)"
        R"("5":[0,0],"6":[18446744073709551615]})");
}

TEST_CASE("an argument that does not suit the kernel is named") {
  const auto with = [](test::Words arguments) {
    arguments.insert(arguments.begin(), "--");
    return run_on_fake("k.cu", "__global__ void k(unsigned char*, int) {}", arguments).refusal(1);
  };
  with({"zeros:1"}).says("'k(unsigned char*, int)' takes 2 arguments");
  with({"1", "1"}).says("argument 0").says("pass a buffer");
  with({"zeros:1", "zeros:1"}).says("argument 1");
  with({"zeros:1", "2.5"}).says("argument 1").says("'int'");
  with({"zeros:1", "4294967296"}).says("does not fit");
  with({"values:1,256", "1"}).says("does not fit in u8");
  with({"values:1.5", "1"}).says("does not fit in u8");
  with({"f32:zeros:1", "1"}).says("f32").says("'unsigned char*'");
}

TEST_CASE("PTX takes its buffers' types from a prefix") {
  const auto text = test::ptx(".visible .entry k(.param .u64 p, .param .f32 x) { ret; }").content();
  CHECK(run_on_fake("k.ptx", text, {"--", "i16:iota:2", "2"}).values["/buffers"] ==
        R"({"0":[0,1]})");
  run_on_fake("k.ptx", text, {"--", "iota:2", "2"}).refusal(1).says("f32:iota:2");
}

TEST_CASE("run picks the overload that its arguments suit") {
  const std::string text =
      "__global__ void k(float*) {}\n__global__ void k(int*) {}\n__global__ void k(char*, int) {}";
  CHECK(run_on_fake("k.cu", text, {"--", "iota:2", "1"}).values["/buffers/0"] == "[0,1]");
  CHECK(run_on_fake("k.cu", text, {"--", "f32:iota:2"}).values["/buffers/0"] == "[0.0,1.0]");
  run_on_fake("k.cu", text, {"--", "iota:2"}).refusal(1).is("ambiguous-kernel").says("k(float*)");
}

TEST_CASE("a saved buffer can be passed again") {
  const test::Scratch scratch;
  const auto file = scratch.path("a=b.npy");
  CHECK(run_on_fake("k.cu", "__global__ void k(double*) {}",
                    {"--save", "0=" + file, "--", "values:1.5,-2"})
            .status == 0);
  CHECK(run_on_fake("k.cu", "__global__ void k(double*) {}", {"--", file}).values["/buffers/0"] ==
        "[1.5,-2.0]");
  run_on_fake("k.cu", "__global__ void k(float*) {}", {"--", file})
      .refusal(1)
      .says("f64")
      .says("'float*'");
}
