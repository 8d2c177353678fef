#include "toolkit/target.hpp"

#include "support/support.hpp"

using namespace cukiln::detail;

namespace {

// From each release's notes.
const ToolkitInfo cuda_12_4{{12, 4}, {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90}};
const ToolkitInfo cuda_12_8{
    {12, 8}, {50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 100, 101, 120}};
const ToolkitInfo cuda_13_0{
    {13, 0}, {75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121}, {.family_targets = true}};

Architecture named(const char* name) {
  return parse_target(name).architecture;
}

}  // namespace

TEST_CASE("the target is the best that the toolkit makes and the driver loads") {
  struct Row {
    int gpu;
    const ToolkitInfo& toolkit;
    Version driver;
    std::string target;
    bool warns;
  };
  for (const auto& row : std::vector<Row>{
           {75, cuda_13_0, {13, 0}, "sm_75", false},
           {89, cuda_13_0, {13, 0}, "sm_89", false},
           {90, cuda_13_0, {13, 0}, "sm_90a", false},
           {103, cuda_13_0, {13, 2}, "sm_103a", false},
           {61, cuda_12_4, {13, 0}, "sm_61", false},
           // A toolkit newer than the driver, within a major version.
           {90, cuda_12_8, {12, 2}, "sm_90a", false},
           // A GPU newer than the toolkit, or one that it skips.
           {120, cuda_12_4, {13, 0}, "compute_90", true},
           {130, cuda_13_0, {14, 0}, "compute_121", true},
           {122, cuda_13_0, {13, 3}, "compute_121f", true},
           {107, cuda_13_0, {13, 3}, "compute_103f", true},
           {121, cuda_12_8, {12, 9}, "compute_120", true},
           // Both at once: the driver cannot read the PTX, but loads the cubin.
           {88, cuda_12_8, {12, 4}, "sm_87", true},
       }) {
    INFO("sm_", row.gpu, " with CUDA ", to_string(row.toolkit.version));
    const auto target = choose_target({row.gpu}, row.toolkit, row.driver);
    CHECK(to_string(target) == row.target);
    CHECK(target.warning.has_value() == row.warns);
  }
}

TEST_CASE("a GPU older than the toolkit names the last toolkit for it") {
  REFUSAL(choose_target({70}, cuda_13_0, {13, 0}))
      .is("architecture-mismatch")
      .says("sm_70")
      .says("CUDA 12.9");
  REFUSAL(choose_target({37}, cuda_12_4, {12, 4})).says("CUDA 11.8");
  REFUSAL(choose_target({30}, cuda_12_4, {12, 4})).says("CUDA 10.2");
}

TEST_CASE("a toolkit a major version ahead of the driver names both, and the driver needed") {
  REFUSAL(choose_target({90}, cuda_13_0, {12, 8}))
      .is("driver-too-old")
      .says("13.0")
      .says("12.8")
      .says("580");
}

TEST_CASE("a named target must be one that the toolkit has") {
  REFUSAL(parse_target("hopper")).is("invalid-option");
  REFUSAL(require_supported(named("sm_130"), cuda_13_0)).is("architecture-mismatch").says("sm_121");
  REFUSAL(require_supported(named("sm_80a"), cuda_13_0)).says("suffix");
  REFUSAL(require_supported(named("sm_100f"), cuda_12_8)).says("12.9");
}

TEST_CASE("what runs where follows the programming guide") {
  struct Row {
    const char *code, *gpu;
    bool cubin, ptx;
  };
  for (const auto& row : std::vector<Row>{
           {"sm_80", "sm_86", true, true},
           {"sm_86", "sm_80", false, false},
           {"sm_80", "sm_90", false, true},
           {"sm_90a", "sm_90", true, true},
           {"sm_90a", "sm_100", false, false},
           {"sm_100a", "sm_103", false, false},
           {"sm_100f", "sm_103", true, true},
           {"sm_103f", "sm_100", false, false},
           {"sm_100f", "sm_120", false, false},
       }) {
    INFO(std::string(row.code), " on ", std::string(row.gpu));
    CHECK(cubin_runs_on(named(row.code), named(row.gpu)) == row.cubin);
    CHECK(ptx_runs_on(named(row.code), named(row.gpu)) == row.ptx);
  }
}

TEST_CASE("PTX versions follow the ISA's release history") {
  CHECK(newest_ptx({12, 6}) == Version{8, 5});
  CHECK(newest_ptx({12, 8}) == Version{8, 7});
  CHECK(newest_ptx({13, 1}) == Version{9, 1});
  CHECK(first_cuda_for_ptx({8, 5}) == Version{12, 5});
  CHECK(first_cuda_for_ptx({8, 8}) == Version{12, 9});
  CHECK(first_cuda_for_ptx({9, 2}) == Version{13, 2});
}
