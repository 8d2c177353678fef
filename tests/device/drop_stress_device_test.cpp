#include "support/drop_stress.hpp"

TEST_CASE("many threads drop buffers, textures, graphs and modules under running work") {
  const auto engine = test::device();
  const int rounds = engine.device().emulated ? 60 : 400;
  CHECK(test::drop_under_work(engine, 8, rounds) == std::vector(8, rounds));
}
