#include "differential/answers.hpp"

#include <fmt/core.h>

#include <sstream>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace test::differential {
namespace {

/// A prime, so that the sample meets every edge operand.
constexpr std::size_t sample_stride = 17;

std::string difference_in_sample(const Answer& answer, const Values& gpus, std::size_t stride) {
  if (gpus.size() != (answer.values.size() + stride - 1) / stride) return "the count differs";
  std::string examples;
  int count = 0;
  for (std::size_t i = 0; i < answer.values.size(); i += stride) {
    const auto ours = answer.values[i];
    const auto theirs = gpus[i / stride];
    if (ours == theirs || (answer.is_close && answer.is_close(i, ours, theirs))) continue;
    if (++count <= 3)
      examples +=
          fmt::format("\n  {}: {:x}, and on the GPU {:x}", answer.question(i), ours, theirs);
  }
  return count == 0 ? "" : fmt::format("{}: {} values differ{}", answer.name, count, examples);
}

}  // namespace

std::vector<Ask> all_questions() {
  std::vector<Ask> all{ask_instructions, ask_textures};
  for (const auto& more : {matrix_questions(), texture_kind_questions(), transfer_questions()})
    all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::string summary_of(const Answer& answer) {
  const auto& values = answer.values;
  if (!answer.is_close)
    return fmt::format("{:08x}", XXH32(values.data(), values.size() * sizeof(values[0]), 0));
  std::string sample;
  for (std::size_t i = 0; i < values.size(); i += sample_stride)
    sample += fmt::format("{}{:x}", i == 0 ? "" : " ", values[i]);
  return sample;
}

std::string difference(const Answer& answer, const Values& gpus) {
  return difference_in_sample(answer, gpus, 1);
}

std::string difference(const Answer& answer, const std::string& summary) {
  if (!answer.is_close) return summary_of(answer) == summary ? "" : answer.name + " differs";
  Values gpus;
  std::istringstream words(summary);
  for (std::uint64_t value = 0; words >> std::hex >> value;) gpus.push_back(value);
  return difference_in_sample(answer, gpus, sample_stride);
}

}  // namespace test::differential
