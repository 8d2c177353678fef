#include "image/loadable.hpp"

#include "image/cubin.hpp"
#include "ptx/module.hpp"
#include "toolkit/target.hpp"

namespace cukiln::detail {

CodeForm choose_code(const ImageData& image, Architecture gpu, Version driver) {
  if (!image.cubin.empty() && cubin_runs_on(image.architecture, gpu)) {
    require_driver_for(image.toolkit, driver);
    return CodeForm::cubin;
  }
  if (image.ptx.empty()) fail(cubin_mismatch(image.name, image.architecture, gpu));
  for (std::size_t i = 0; i < image.ptx.size(); ++i) {
    const auto header = ptx::parse_header(image.ptx_names[i], image.ptx[i]).header;
    if (!ptx_runs_on(header.target, gpu)) {
      fail({.code = code::architecture_mismatch,
            .message = fmt::format("the code was built for {}, but the device is {}",
                                   to_string(header.target), to_string(gpu)),
            .file = image.name,
            .fix = fmt::format("compile it for {}, as Engine::compile does", to_string(gpu))});
    }
    if (header.version > newest_ptx(driver)) {
      fail({.code = code::driver_too_old,
            .message = fmt::format(
                "the PTX has version {}, but a driver for CUDA {} reads at most {}",
                to_string(header.version), to_string(driver), to_string(newest_ptx(driver))),
            .file = image.name,
            .fix = fmt::format("compile it for {}, or update to a driver for CUDA {}",
                               to_string(gpu), to_string(first_cuda_for_ptx(header.version)))});
    }
  }
  return CodeForm::ptx;
}

}  // namespace cukiln::detail
