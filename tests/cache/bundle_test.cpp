#include "cache/bundle.hpp"

#include "cache/seal.hpp"
#include "compile/input.hpp"
#include "support/command.hpp"
#include "support/mutate.hpp"
#include "support/numbers.hpp"

namespace {

std::string sample_bundle() {
  return test::read(test::source_path("tests/cases/bundles/version1.bundle"));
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
  test::Refusal{refusal(sealed(bundle_magic, 2, ""))}.says("version 2").says("update cukiln");
}

TEST_CASE("property: a changed bundle is refused, and one that is sealed again cannot crash") {
  using namespace cukiln::detail;
  const auto whole = sample_bundle();
  const std::string content(unsealed(bundle_magic, whole)->content);
  std::mt19937 random(5);
  for (int round = 0; round < 1000; ++round) {
    const auto changed = test::mutated(whole, random);
    CHECK(unsealed(bundle_magic, changed).has_value() == (changed == whole));
    const auto code =
        REFUSAL(read_bundle({"b", sealed(bundle_magic, 1, test::mutated(content, random))}))
            .diagnostic.code;
    CHECK((code.empty() || code == "invalid-binary"));
  }
}
