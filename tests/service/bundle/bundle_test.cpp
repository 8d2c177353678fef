#include "service/bundle/bundle.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "diagnostics/text.hpp"
#include "image/input_kind.hpp"
#include "platform/checksum.hpp"
#include "support/command.hpp"
#include "support/mutate.hpp"
#include "support/numbers.hpp"

namespace {

std::string sample_bundle(int version = 2) {
  return test::read(
      test::source_path(fmt::format("tests/cases/bundles/version{}.bundle", version)));
}

}  // namespace

TEST_CASE("a bundle gives each target its best image") {
  const test::Scratch scratch;
  const auto path = scratch.path("k.bundle");
  cukiln::Compiler().write_bundle(path, test::storing("__CUDA_ARCH__", "// a secret"),
                                  {"sm_86", "sm_75", "sm_80", "sm_90a", "sm_80"});
  const auto bundle = cukiln::Source::file(path);
  CHECK(!test::has(bundle.content(), "a secret"));
  const cukiln::Compiler without_toolkit({.toolkit_dir = scratch.path()});
  for (const auto& [gpu, best] : std::map<std::string, std::string>{{"sm_75", "sm_75"},
                                                                    {"sm_80", "sm_80"},
                                                                    {"sm_89", "sm_86"},
                                                                    {"sm_90", "sm_90a"},
                                                                    {"sm_120", "compute_90"},
                                                                    {"compute_89", "compute_86"}}) {
    const auto image = without_toolkit.compile(bundle, gpu);
    CHECK(image.target() == best);
    CHECK(test::stored_number(image) == 10 * std::stoi(best.substr(best.find('_') + 1)));
  }
  REFUSAL(without_toolkit.compile(bundle, "sm_70"))
      .is("architecture-mismatch")
      .says("no code that runs on sm_70")
      .says("machine code for sm_86, sm_75, sm_80, sm_90a and PTX for");
  REFUSAL(test::compile(test::storing("1"), {.link = {bundle}})).says("linked already");
}

TEST_CASE("code for one architecture alone is bundled without the PTX for later ones") {
  const test::Scratch scratch;
  const auto source =
      test::storing("1", "#ifndef __CUDA_ARCH_FEAT_SM90_ALL\n__device__ int x = y;\n#endif");
  const auto images = cukiln::Compiler().write_bundle(scratch.path("b"), source, {"sm_90a"});
  REQUIRE(images.size() == 1);
  test::Refusal{images[0].warnings().at(0)}.says("no PTX for compute_90");
}

TEST_CASE("the command's bundle loads with a driver and no toolkit") {
  const test::Scratch scratch;
  const auto path = scratch.path("k.bundle");
  const auto source =
      scratch.write("k.cu", "template <class T> __global__ void k(T* x) { *x = N; }");
  auto made = test::cukiln_json(
      {"bundle", source, "--arch", "sm_80,sm_90", "--kernel", "k<int>", "-D", "N=1", "-o", path});
  CHECK((made.status == 0 && made.values["/target"] == "\"sm_80,sm_90\""));
  const auto run_on = [&](const std::string& machine) {
    return test::cukiln_json({"run", path, "k<int>", "--threads", "1", "--", "zeros:1"},
                             test::with_fake_driver({machine, "CUKILN_TOOLKIT=" + scratch.path()}));
  };
  auto ran = run_on("FAKE_GPUS=86");
  CHECK((ran.status == 0 && ran.values["/target"] == "\"sm_80\""));
  run_on("FAKE_GPUS=75").refusal(1).says("machine code for sm_80, sm_90");
  run_on("FAKE_DRIVER_VERSION=11080").refusal(3).is("driver-too-old");

  const auto before = test::read(path);
  test::cukiln_json({"bundle", source, "--arch", "sm_80", "--kernel", "k<int>", "-o", path})
      .refusal(1)
      .is("compile-error");
  CHECK(test::read(path) == before);
  test::cukiln_json({"bundle", source, "--arch", "sm_80", "-o", source}).refusal(2);
}

TEST_CASE("a bundle that is damaged or from a later release is refused with the cause") {
  using namespace cukiln::detail;
  const auto whole = sample_bundle();
  const auto refusal = [](const std::string& bytes) {
    return REFUSAL(test::compile({"k.bundle", bytes})).is("invalid-binary").diagnostic;
  };
  for (const auto& damaged : {whole.substr(0, 900), whole + "\n", std::string()})
    test::Refusal{refusal(damaged)}.says("checksum");
  test::Refusal{refusal(with_checksum(bundle_magic, 3, ""))}
      .says("version 3")
      .says("update cukiln");
}

TEST_CASE("property: a changed bundle is refused, and one with a new checksum cannot crash") {
  using namespace cukiln::detail;
  std::mt19937 random(5);
  for (const int version : {1, 2}) {
    const auto whole = sample_bundle(version);
    const std::string content(checked_content(bundle_magic, whole)->content);
    const auto head = version == 1 ? content.size() : content.find('\n');
    for (int round = 0; round < 1000; ++round) {
      const auto changed = test::mutated(whole, random);
      CHECK(checked_content(bundle_magic, changed).has_value() == (changed == whole));
      const auto mutant =
          test::mutated(content.substr(0, head), random, version == 1 ? "" : "0123456789-") +
          content.substr(head);
      const auto code =
          REFUSAL(read_bundle({"b", with_checksum(bundle_magic, version, mutant)})).diagnostic.code;
      CHECK((code.empty() || code == "invalid-binary"));
    }
  }
}

TEST_CASE("a bundle holds no path of the machine that made it") {
  const test::Scratch scratch;
  scratch.write("private/more/check.cuh",
                "#include <cassert>\ninline __device__ void check(int n) { assert(n); }");
  const auto source =
      cukiln::Source::file(scratch.write("private/k.cu", R"(#include "more/check.cuh"
    #include <cuda_fp16.h>
    namespace { __device__ int calls; }
    __global__ void k(int n, __half* x) { check(n); assert(n > 1); *x = ++calls; })"));
  const auto path = scratch.path("k.bundle");
  for (const auto& options : std::vector<cukiln::Options>{{},
                                                          {.lto = true},
                                                          {.checked = true},
                                                          {.dump_dir = scratch.path("dump")},
                                                          {.nvrtc_options = {"-G"}}}) {
    cukiln::Compiler().write_bundle(path, source, {"sm_90", "compute_90", "sm_100"}, options);
    auto bytes = test::read(path);
    // PTX spells a string as numbers.
    for (const auto& image : cukiln::detail::read_bundle({"b", bytes})) {
      for (const auto& ptx : image.ptx.texts()) {
        for (auto at = ptx.find_first_of("0123456789"); at != std::string::npos;) {
          const auto end = ptx.find_first_not_of("0123456789", at);
          if (ptx.compare(at - 2, 2, ".b") != 0) bytes += static_cast<char>(std::atoi(&ptx[at]));
          at = ptx.find_first_of("0123456789", end);
        }
      }
    }
    for (const auto& secret : {std::string("private"), std::string("/tmp/"),
                               std::string("/include/"), std::filesystem::current_path().string()})
      CHECK_MESSAGE(!test::has(bytes, secret), secret);

    const cukiln::Engine engine({.device = "emulator"});
    const auto kernel = engine.kernel(cukiln::Source::file(path), "k");
    const auto fault = REFUSAL(kernel(cukiln::threads(1), 0, nullptr), engine.synchronize())
                           .is("assertion-failed");
    if (options.checked) fault.at("check.cuh", 2);
  }
}

TEST_CASE("the page on formats states every key of the manifest") {
  const test::Scratch scratch;
  cukiln::Compiler().write_bundle(
      scratch.path("b"),
      {"k.cu", "struct S { const float* p; };\n__device__ S s;\n__global__ void k(S) {}"},
      {"sm_90"}, {.checked = true});
  const auto bundle = test::read(scratch.path("b"));
  auto manifest = nlohmann::json::parse(
      bundle.substr(bundle.find('{'), bundle.find('\n', 20) - bundle.find('{')));
  manifest["images"][0]["symbols"].clear();
  const auto page = test::read(test::source_path("docs/formats.md"));
  const auto values = manifest.flatten();
  for (const auto& item : values.items()) {
    const auto& pointer = item.key();
    for (nlohmann::json::json_pointer rest(pointer); !rest.empty(); rest.pop_back()) {
      if (!cukiln::detail::is_digit(rest.back()[0]))
        CHECK_MESSAGE(test::has(page, "`" + rest.back() + "`"), pointer);
    }
  }
}
