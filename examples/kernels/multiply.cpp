// Squares 2^128 - 1. A longer buffer would hold more numbers, one after the other.
#include <cstdint>
#include <cstdio>
#include <cukiln/kernels.hpp>
#include <vector>

int main() try {
  const cukiln::Engine engine;
  const cukiln::Multiplier multiply(engine, 128);

  const auto number = engine.upload(std::vector<std::uint32_t>(4, 0xFFFFFFFF));
  const auto square = engine.allocate<std::uint32_t>(8);
  multiply(number, number, square);
  const auto limbs = square.download();
  for (auto limb = limbs.rbegin(); limb != limbs.rend(); ++limb) std::printf("%08x", *limb);
  std::puts("");
} catch (const cukiln::Error& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
