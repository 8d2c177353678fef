#include "module/edit_effects.hpp"

#include "image/image.hpp"
#include "support/support.hpp"

TEST_CASE("a quick build stands in only if it is launched as the code that runs") {
  const auto image_of = [](const std::string& body) {
    return test::compile({"k.cu", "__global__ void k(int* x) {" + body + "}"}, {}, "compute_90a");
  };
  const auto old = image_of("x[threadIdx.x] = 1;");
  const auto stands_in = [&](const std::string& body) {
    return cukiln::detail::can_stand_in(cukiln::detail::data_of(image_of(body)),
                                        cukiln::detail::data_of(old));
  };
  CHECK(stands_in("x[threadIdx.x] = 2;"));
  CHECK(!stands_in(
      "__shared__ int s[64]; s[threadIdx.x] = *x; __syncthreads(); x[threadIdx.x] = s[*x];"));
  CHECK(!stands_in("asm volatile(\"setmaxnreg.dec.sync.aligned.u32 24;\"); x[threadIdx.x] = 1;"));
}
