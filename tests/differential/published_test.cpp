// Sums that others have recorded on tensor cores. Their credit is in the file.
#include <fmt/core.h>

#include <map>
#include <sstream>

#include "emulator/matrices/tensor_core.hpp"
#include "support/command.hpp"

namespace {

/// A row of A and a column of B, with 8 words each, and then C.
constexpr std::size_t words_of_sample = 17;

struct Samples {
  std::vector<unsigned> operands;
  std::vector<unsigned> results;
};

/// Each block computes the first element of one product.
std::string kernel_for(const std::string& instruction) {
  const bool gives_halves =
      test::has(instruction, ".f16.f16.f16") || test::has(instruction, ".f16.e");
  const std::string sums = gives_halves ? "{%0, %1}" : "{%0, %1, %2, %3}";
  const auto code =
      instruction.starts_with("wgmma")
          ? fmt::format(
                "wgmma.fence.sync.aligned; {} {}, {{%4, %6, %5, %6}}, %9, 1, 1, 1;"
                "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
                instruction, sums)
          : fmt::format("{0} {1}, {{%4, %6, %5, %6}}, {{%7, %8}}, {1};", instruction, sums);
  return fmt::format(R"(__global__ void k(const unsigned* in, unsigned* out) {{
    __shared__ alignas(128) unsigned b[64];
    const int t = threadIdx.x;
    in += 17 * blockIdx.x;
    if (t < 64) b[t] = in[8 + t / 32 * 4 + t % 4];
    __syncthreads();
    unsigned d[4] = {{in[16]}};
    asm volatile("{}" : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3])
                 : "r"(in[t % 4]), "r"(in[4 + t % 4]), "r"(0), "r"(in[8 + t % 4]), "r"(in[12 + t % 4]),
                   "l"(8 << 16 | __cvta_generic_to_shared(b) >> 4) : "memory");
    if (t == 0) out[blockIdx.x] = d[0] & {:#x};
  }})",
                     code, gives_halves ? 0xFFFF : 0xFFFF'FFFF);
}

std::vector<unsigned> sums_on(const std::string& architecture, const std::string& instruction,
                              const Samples& samples) {
  const cukiln::Engine engine({.device = "emulator:" + architecture});
  const auto results = engine.zeros<unsigned>(samples.results.size());
  engine.kernel({"k.cu", kernel_for(instruction)}, "k")({.grid = results.size(), .block = 128},
                                                        engine.upload(samples.operands), results);
  return results.download();
}

/// CUDA 13 does not compile for sm_70, so these skip the kernel.
std::vector<unsigned> sums_on_volta(const std::string& instruction, const Samples& samples) {
  namespace emulator = cukiln::detail::emulator;
  const auto element =
      instruction.ends_with("f16") ? emulator::Element::f16 : emulator::Element::f32;
  std::vector<unsigned> results;
  for (std::size_t at = 0; at < samples.operands.size(); at += words_of_sample) {
    const auto* words = &samples.operands[at];
    results.push_back(emulator::add_four_products(70, std::uint64_t{words[1]} << 32 | words[0],
                                                  std::uint64_t{words[9]} << 32 | words[8], element,
                                                  words[16]));
  }
  return results;
}

}  // namespace

TEST_CASE(
    "tensor cores give the published sums of a V100, an A100, an RTX 1000 Ada, an H200 and a "
    "B200") {
  if (std::stod(test::toolkit_ptx_version()) < 8.7)
    test::skip("some of the instructions need CUDA 12.8");
  std::map<std::pair<std::string, std::string>, Samples> groups;
  std::istringstream lines(test::read(test::source_path("tests/differential/published_sums.txt")));
  Samples* group = nullptr;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    if (line.starts_with("sm_")) {
      std::pair<std::string, std::string> name;
      words >> name.first >> name.second;
      group = &groups[name];
    } else if (group != nullptr) {
      for (std::size_t i = 0; i < words_of_sample; ++i)
        words >> std::hex >> group->operands.emplace_back();
      words >> group->results.emplace_back();
    }
  }
  REQUIRE(groups.size() > 20);
  for (const auto& [name, samples] : groups) {
    const auto ours = name.first == "sm_70" ? sums_on_volta(name.second, samples)
                                            : sums_on(name.first, name.second, samples);
    std::size_t wrong = 0;
    for (std::size_t i = 0; i < ours.size(); ++i) wrong += ours[i] != samples.results[i] ? 1 : 0;
    const auto form = fmt::format("{} on {}", name.second, name.first);
    CHECK_MESSAGE(wrong == 0, form);
  }
}
