#include "image/image.hpp"
#include "support/command.hpp"

namespace {

constexpr auto empty_kernel = ".visible .entry k() { ret; }\n";

const cukiln::detail::ImageKernel& only_kernel_of(const cukiln::Image& image) {
  return cukiln::detail::data_of(image).kernels.at(0);
}

}  // namespace

TEST_CASE("PTX alone keeps setmaxnreg, and takes the registers that nvcc's build takes") {
  const auto text =
      test::read(test::source_path("tests/cases/foreign/accept/registers_given_away.cu"));
  const cukiln::Source ptx{"k.ptx", test::nvcc(text, {"-ptx", "-arch=sm_90a"})};
  const auto image = test::compile(ptx, {}, "sm_90a");
  CHECK(image.warnings().empty());
  CHECK(only_kernel_of(image).spill_bytes == 0);
  CHECK(only_kernel_of(image).usage.registers ==
        cukiln::detail::kernel_usage("k", test::nvcc(text, {"-cubin", "-arch=sm_90a"}))
            .at("specialized")
            .registers);
  CHECK(!test::has(test::compile(ptx, {.checked = true}, "sm_90a").log(), "'setmaxnreg' ignored"));

  const auto linked = test::compile(ptx, {.link = {test::ptx("")}}, "sm_90a");
  test::Refusal{linked.warnings().at(0)}.says("setmaxnreg").says("one unit");
}

TEST_CASE("what no kernel needs may be undefined, alone or among other units") {
  for (const auto& others : {std::vector<cukiln::Source>{}, {test::ptx("", "other.ptx")}}) {
    for (const std::string unused :
         {".extern .global .u32 a[4];", ".extern .const .u32 b[];", ".extern .func c();",
          ".extern .func d(); .visible .func e() { call d; ret; }"}) {
      INFO(unused);
      const auto image = test::compile(test::ptx(unused + empty_kernel), {.link = others});
      CHECK(image.kernels().size() == 1);
      CHECK(image.warnings().empty());
    }
  }
}

TEST_CASE("a function with several results cannot be linked, and the error says what can") {
  const auto source = cukiln::Source::file(
      test::source_path("tests/cases/foreign/run/function_with_two_results.ptx"));
  REFUSAL(test::compile(source, {.link = {test::ptx("")}})).says("one unit");
}

TEST_CASE("a kernel is found by the name that Numba's source gives it") {
  const auto image = test::compile(
      test::ptx(".visible .entry _ZN8__main__4fillB2v1B8cw51cXTLE5ArrayIfLi1E1C7mutable7alignedE() "
                "{ ret; }"),
      {.kernels = {"fill"}});
  CHECK(image.kernels().at(0).name == "__main__::fill");
}
