#include "emulator/definedness/definedness.hpp"

#include <random>

#include "support/support.hpp"

TEST_CASE("fills and copies agree with a plain list of the defined bytes") {
  using cukiln::detail::emulator::Definedness;
  std::mt19937 random(1);
  for (int round = 0; round < 300; ++round) {
    constexpr std::size_t size = 40;
    std::array<Definedness, 2> memory{Definedness(size, false), Definedness(size, false)};
    std::array<std::array<bool, size>, 2> expected{};
    // Until a checked kernel has been there, a copy leaves the target's defined bytes as they are.
    const bool is_open = round % 2 == 0;
    for (int step = 0; step < 6; ++step) {
      const auto side = random() % 2;
      if (is_open) memory[1 - side].open();
      const auto bytes = 1 + random() % 20;
      const auto to = random() % (size - bytes + 1);
      const auto from = random() % (size - bytes + 1);
      const bool copies = random() % 2 == 0;
      copies ? memory[side].copy(to, memory[1 - side], from, bytes) : memory[side].fill(to, bytes);
      for (std::size_t i = 0; i < bytes; ++i) {
        auto& byte = expected[side][to + i];
        byte = !copies || expected[1 - side][from + i] || (byte && !is_open);
      }
    }
    memory[0].open();
    std::array<bool, size> found{};
    for (std::size_t i = 0; i < size; ++i) found[i] = memory[0].is_defined(i, 1);
    CHECK(found == expected[0]);
  }
}
