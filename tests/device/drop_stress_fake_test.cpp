#include "support/drop_stress.hpp"
#include "support/fake_driver.hpp"

TEST_CASE("many threads that drop objects on a GPU leave nothing behind") {
  {
    const cukiln::Engine engine;
    test::drop_under_work(engine, 8, 200);
  }
  CHECK(fake_driver().launches > 8 * 200);
  CHECK(fake_driver().allocations == 0);
  CHECK(fake_driver().modules == 0);
}
