// The half of an Engine that opens a device, compiles and loads.
#include <nanobind/stl/pair.h>

#include "kernel.hpp"

namespace cukiln::python {
namespace {

struct WatchObject {
  nb::object callback;
  Held<Watch> watch;
};

ImageObject compile(const EngineObject& self, const SourceObject& source, const Options& options) {
  return deliver(
      compiling(source.origin, [&] { return self.engine->compile(source.source, options); }),
      source.origin);
}

ModuleObject load(const EngineObject& self, const ImageObject& image) {
  return {self.engine, self.on_reload,
          Held(compiling(image.origin, [&] { return self.engine->load(image.image); }))};
}

auto prepare_all(const std::vector<JobObject>& jobs, nb::handle device, const nb::kwargs& given) {
  const auto [options, on_reload, checked] = engine_settings_from(device, given);
  const auto all = jobs_from(jobs, checked);
  const auto prepared = hold([&, &options = options] { return prepare_devices(all, options); });
  std::vector<std::pair<EngineObject, std::vector<ModuleObject>>> result;
  for (const auto& [engine, modules] : *prepared) {
    auto& [object, loaded] = result.emplace_back(EngineObject{Held(engine), on_reload, checked}, 0);
    for (const auto& module : modules) {
      deliver(unlocked([&module] { return module.image(); }), jobs[loaded.size()].origin);
      loaded.push_back({object.engine, on_reload, Held(module)});
    }
  }
  return result;
}

void bind_devices(nb::module_& module) {
  using Info = DeviceInfo;
  nb::class_<Info>(module, "DeviceInfo", "A GPU or the emulator, and its limits.")
      .def_ro("index", &Info::index)
      .def_ro("name", &Info::name)
      .def_ro("architecture", &Info::architecture, "Such as 'sm_90'.")
      .def_ro("memory_bytes", &Info::memory_bytes)
      .def_ro("l2_bytes", &Info::l2_bytes)
      .def_ro("multiprocessors", &Info::multiprocessors)
      .def_ro("max_threads_per_block", &Info::max_threads_per_block)
      .def_ro("max_threads_per_multiprocessor", &Info::max_threads_per_multiprocessor)
      .def_ro("max_registers_per_block", &Info::max_registers_per_block)
      .def_ro("max_shared_bytes_per_block", &Info::max_shared_bytes_per_block)
      .def_ro("shared_bytes_per_multiprocessor", &Info::shared_bytes_per_multiprocessor)
      .def_ro("max_block", &Info::max_block)
      .def_ro("max_grid", &Info::max_grid)
      .def_ro("cooperative_launch", &Info::cooperative_launch)
      .def_ro("cluster_launch", &Info::cluster_launch)
      .def_ro("emulated", &Info::emulated)
      .def("__repr__", [](const Info& self) {
        return "<DeviceInfo " + self.name + " (" + self.architecture + ")>";
      });
  module.def(
      "devices", [] { return unlocked(devices); },
      "The GPUs that this process can see. Raises, with the reason, if there is none.");
  module.def("prepare_devices", &prepare_all, "jobs"_a, "device"_a = nb::none(), "options"_a,
             nb::sig("def prepare_devices(jobs: Sequence[Job], device: str | None = None, "
                     "**options: Unpack[EngineOptions]) -> list[tuple[Engine, list[Module]]]"),
             "Opens every GPU, or those of a list such as '0,2', and loads the jobs on each.");
}

void bind_reloading(nb::module_& module, EngineClass& engine) {
  nb::class_<WatchObject>(module, "Watch", "Keeps an `Engine.watch` going.",
                          shows_to_collector<WatchObject, &WatchObject::callback>())
      .def(
          "close", [](WatchObject& self) { self.watch = {}; },
          "Ends it, and waits for a callback in progress.")
      .def(
          "__enter__", [](WatchObject& self) { return &self; }, nb::rv_policy::none)
      .def(
          "__exit__", [](WatchObject& self, const nb::args&) { self.watch = {}; },
          nb::sig("def __exit__(self, *details: object) -> None"));
  engine
      .def(
          "apply_reloads",
          [](const EngineObject& self) {
            return unlocked([&] { return self.engine->apply_reloads(); });
          },
          "Swaps in the edits that are ready, and returns how many modules have new code.")
      .def(
          "watch",
          [](const EngineObject& self, const SourceObject& source, const nb::callable& callback,
             const nb::kwargs& given) {
            const auto options = options_from(given, self.checked);
            const auto owned = own_callback(callback);
            const auto tell = reload_callback(owned);
            return WatchObject{
                owned, hold([&] { return self.engine->watch(source.source, options, tell); })};
          },
          "source"_a, "callback"_a, "options"_a,
          nb::sig("def watch(self, source: Source, callback: Callable[[Reload], object], "
                  "**options: Unpack[Options]) -> Watch"),
          "Compiles now and after each save, and loads nothing. It calls back on another thread.");
}

}  // namespace

void bind_engine(nb::module_& module, EngineClass& engine) {
  using Self = EngineObject;
  bind_devices(module);
  engine
      .def(
          "__init__",
          [](Self* self, nb::handle device, const nb::kwargs& given) {
            const auto settings = engine_settings_from(device, given);
            new (self) Self{hold([&] { return Engine(settings.options); }), settings.on_reload,
                            settings.checked};
          },
          "device"_a = nb::none(), "options"_a,
          nb::sig("def __init__(self, device: int | str | None = None, "
                  "**options: Unpack[EngineOptions]) -> None"),
          "`device` is a GPU's number, 'emulator', 'emulator:sm_80', or 'auto' for a GPU if there "
          "is one.\n\nDefault: CUKILN_DEVICE, else the current CUDA context, else GPU 0.")
      .def_prop_ro("device", [](const Self& self) { return self.engine->device(); })
      .def_prop_ro(
          "context",
          [](const Self& self) { return reinterpret_cast<std::uintptr_t>(self.engine->context()); },
          "The CUcontext, or 0 on the emulator.")
      .def(
          "kernel",
          [](const Self& self, const SourceObject& source, const std::string& name,
             const nb::kwargs& given) {
            auto options = options_from(given, self.checked);
            options.kernels.push_back(name);
            const auto loaded = load(self, compile(self, source, options));
            return KernelObject(self.engine, self.on_reload,
                                hold([&] { return loaded.module->kernel(name); }), name);
          },
          "source"_a, "name"_a, "options"_a,
          nb::sig(
              "def kernel(self, source: Source, name: str, **options: Unpack[Options]) -> Kernel"),
          "Compiles and loads one kernel. A template is named with its arguments: 'axpy<float>'.")
      .def(
          "module",
          [](const Self& self, const SourceObject& source, const nb::kwargs& given) {
            return load(self, compile(self, source, options_from(given, self.checked)));
          },
          "source"_a, "options"_a,
          nb::sig("def module(self, source: Source, **options: Unpack[Options]) -> Module"),
          "`compile`, then `load`.")
      .def("load", &load, "image"_a, "Loads an image, with its own copy of the variables.")
      .def(
          "compile",
          [](const Self& self, const SourceObject& source, const nb::kwargs& given) {
            return compile(self, source, options_from(given, self.checked));
          },
          "source"_a, "options"_a,
          nb::sig("def compile(self, source: Source, **options: Unpack[Options]) -> Image"),
          "Compiles for this device.")
      .def(
          "compile_async",
          [](const Self& self, const SourceObject& source, const nb::kwargs& given) {
            const auto options = options_from(given, self.checked);
            return FutureObject<Image>{nb::find(self), unlocked([&] {
                                         return self.engine->compile_async(source.source, options);
                                       }),
                                       source.origin};
          },
          "source"_a, "options"_a,
          nb::sig(
              "def compile_async(self, source: Source, **options: Unpack[Options]) -> FutureImage"),
          "Returns at once.")
      .def(
          "compile_all",
          [](const Self& self, const std::vector<JobObject>& jobs) {
            const auto all = jobs_from(jobs, self.checked);
            return deliver(unlocked([&] { return self.engine->compile_all(all); }), jobs);
          },
          "jobs"_a, "In parallel. If some fail, one Error has all their diagnostics.")
      .def("cache_counts",
           [](const Self& self) { return unlocked([&] { return self.engine->cache_counts(); }); });
  bind_reloading(module, engine);
}

}  // namespace cukiln::python
