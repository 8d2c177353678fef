#pragma once

#include <cstdint>
#include <cukiln/cukiln.hpp>
#include <functional>
#include <string>
#include <vector>

/// Asks a device what each instruction form and each kind of texture gives, over fixed operands.
namespace test::differential {

using Values = std::vector<std::uint64_t>;

struct Answer {
  std::string name{};
  Values values{};
  /// The operands that gave a value, for a message.
  std::function<std::string(std::size_t index)> question{};
  /// Set for an approximate instruction: whether a value is close enough to the GPU's.
  std::function<bool(std::size_t index, std::uint64_t ours, std::uint64_t gpus)> is_close{};
};

using Listener = std::function<void(const Answer&)>;

/// It asks in the same order on every device.
using Ask = std::function<void(const cukiln::Engine& engine, const Listener& listener)>;

std::vector<Ask> all_questions();

void ask_instructions(const cukiln::Engine& engine, const Listener& listener);
/// Those of the same that the emulator runs on a whole warp at once.
void ask_vectorized_instructions(const cukiln::Engine& engine, const Listener& listener);
void ask_textures(const cukiln::Engine& engine, const Listener& listener);
std::vector<Ask> texture_kind_questions();
std::vector<Ask> matrix_questions();
std::vector<Ask> transfer_questions();

/// What the record keeps of an answer: a digest, or a sample of an approximate one's values.
std::string summary_of(const Answer& answer);

/// Both are empty if the answer is right, and else say how it is wrong.
std::string difference(const Answer& answer, const Values& gpus);
std::string difference(const Answer& answer, const std::string& summary);

}  // namespace test::differential
