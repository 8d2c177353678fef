// cukiln._core: the part of the Python package that is a layer over the C++ API.
#include "objects.hpp"

NB_MODULE(_core, module) {
  using namespace cukiln::python;
  nb::set_leak_warnings(false);  // What is alive at the exit is left alone on purpose.
  watch_interpreter();
  module.attr("__version__") = CUKILN_VERSION;
  EngineClass engine(module, "Engine",
                     "A device, and a compiler for it. Safe to use from many threads.",
                     shows_to_collector<EngineObject, &EngineObject::on_reload>());
  bind_errors(module);
  bind_types(module);
  bind_sources(module);
  bind_images(module);
  bind_compiler(module);
  bind_lifetimes(module);
  bind_engine(module, engine);
  bind_kernel(module);
  bind_modules(module);
  bind_streams(module, engine);
  bind_buffers(module, engine);
  bind_textures(module, engine);
  bind_graphs(module, engine);
  bind_tuning(module);
  bind_shipped_kernels(module);
}
