// What needs no device: Compiler, the cache and `doctor`.
#include <nanobind/stl/pair.h>

#include "options.hpp"

namespace cukiln::python {
namespace {

struct CompilerObject {
  Held<Compiler> compiler;
};

void bind_cache(nb::module_& module) {
  nb::class_<CacheCounts>(module, "CacheCounts", "What became of a number of compiles.")
      .def_ro("memory_hits", &CacheCounts::memory_hits)
      .def_ro("disk_hits", &CacheCounts::disk_hits)
      .def_ro("misses", &CacheCounts::misses);
  nb::class_<CacheInfo>(module, "CacheInfo", "What the cache has on disk.")
      .def_prop_ro("directory",
                   [](const CacheInfo& self) { return std::filesystem::path(self.directory); })
      .def_ro("entries", &CacheInfo::entries)
      .def_ro("bytes", &CacheInfo::bytes)
      .def_ro("headers", &CacheInfo::headers);
  nb::class_<CacheMiss>(module, "CacheMiss", "A request that had to be compiled, and why.")
      .def_ro("source", &CacheMiss::source)
      .def_ro("target", &CacheMiss::target)
      .def_ro("reason", &CacheMiss::reason);

  module.def(
      "cache_info",
      [](const nb::kwargs& given) {
        return unlocked([options = cache_options_from(given)] { return cache_info(options); });
      },
      nb::sig("def cache_info(**options: Unpack[CacheOptions]) -> CacheInfo"),
      "What the cache holds on disk.");
  module.def(
      "clear_cache",
      [](const nb::kwargs& given) {
        return unlocked([options = cache_options_from(given)] { return clear_cache(options); });
      },
      nb::sig("def clear_cache(**options: Unpack[CacheOptions]) -> CacheInfo"),
      "Removes the entries on disk, and tells what it removed.");
  module.def(
      "cache_misses",
      [](const std::string& source, const nb::kwargs& given) {
        const auto options = cache_options_from(given);
        return unlocked([&] { return cache_misses(options, source); });
      },
      "source"_a = "", "options"_a,
      nb::sig(
          "def cache_misses(source: str = '', **options: Unpack[CacheOptions]) -> list[CacheMiss]"),
      "The last 20 requests that were compiled into the cache, the latest first.");
  module.def(
      "warm_cache",
      [](const std::filesystem::path& list, const std::vector<std::string>& gpus,
         const nb::kwargs& given) {
        const auto options = compiler_options_from(given);
        return unlocked([&] { return warm_cache(list, gpus, options); });
      },
      "requests"_a, "gpus"_a = nb::tuple(), "options"_a,
      nb::sig("def warm_cache(requests: Path, gpus: Sequence[str] = (), "
              "**options: Unpack[CompilerOptions]) -> CacheCounts"),
      "Compiles a recorded list of requests into the cache, for GPUs such as 'sm_90'.");
}

void bind_doctor(nb::module_& module) {
  nb::class_<MachineReport>(module, "MachineReport", "What a machine has and lacks.")
      .def_prop_ro("facts",
                   [](const MachineReport& self) {
                     std::vector<std::pair<std::string, nb::str>> facts;
                     for (const auto& [topic, text] : self.facts)
                       facts.emplace_back(topic, to_str(text));
                     return facts;
                   })
      .def_prop_ro("diagnostics",
                   [](const MachineReport& self) { return diagnostics_of(self.diagnostics); });
  module.def(
      "doctor",
      [](const nb::kwargs& given) {
        return unlocked([options = compiler_options_from(given)] { return doctor(options); });
      },
      nb::sig("def doctor(**options: Unpack[CompilerOptions]) -> MachineReport"),
      "Examines the driver, the GPUs and the toolkit. Problems are reported, not raised.");
}

}  // namespace

void bind_compiler(nb::module_& module) {
  bind_cache(module);
  bind_doctor(module);
  using Self = CompilerObject;
  nb::class_<Self>(module, "Compiler", "Turns sources into images. Needs no GPU and no driver.")
      .def(
          "__init__",
          [](Self* self, const nb::kwargs& given) {
            new (self)
                Self{hold([options = compiler_options_from(given)] { return Compiler(options); })};
          },
          nb::sig("def __init__(self, **options: Unpack[CompilerOptions]) -> None"))
      .def(
          "compile",
          [](const Self& self, const SourceObject& source, const std::string& target,
             const nb::kwargs& given) {
            const auto options = options_from(given);
            const auto compile = [&] {
              return self.compiler->compile(source.source, target, options);
            };
            return deliver(compiling(source.origin, compile), source.origin);
          },
          "source"_a, "target"_a, "options"_a,
          nb::sig("def compile(self, source: Source, target: str, **options: Unpack[Options]) -> "
                  "Image"),
          "`target` is 'sm_90' or 'sm_90a' for a cubin, or 'compute_90' for PTX alone.")
      .def(
          "compile_async",
          [](const Self& self, const SourceObject& source, const std::string& target,
             const nb::kwargs& given) {
            const auto options = options_from(given);
            return FutureObject<Image>{nb::find(self), unlocked([&] {
                                         return self.compiler->compile_async(source.source, target,
                                                                             options);
                                       }),
                                       source.origin};
          },
          "source"_a, "target"_a, "options"_a,
          nb::sig("def compile_async(self, source: Source, target: str, "
                  "**options: Unpack[Options]) -> FutureImage"),
          "Returns at once.")
      .def(
          "compile_all",
          [](const Self& self, const std::vector<JobObject>& jobs, const std::string& target) {
            const auto all = jobs_from(jobs);
            return deliver(unlocked([&] { return self.compiler->compile_all(all, target); }), jobs);
          },
          "jobs"_a, "target"_a, "In parallel. If some fail, one Error has all their diagnostics.")
      .def(
          "write_bundle",
          [](const Self& self, const std::filesystem::path& path, const SourceObject& source,
             const std::vector<std::string>& targets, const nb::kwargs& given) {
            const auto options = options_from(given);
            const auto write = [&] {
              return self.compiler->write_bundle(path, source.source, targets, options);
            };
            std::vector<ImageObject> images;
            for (const auto& image : compiling(source.origin, write))
              images.push_back(deliver(image, source.origin));
            return images;
          },
          "path"_a, "source"_a, "targets"_a, "options"_a,
          nb::sig("def write_bundle(self, path: Path, source: Source, targets: Sequence[str], "
                  "**options: Unpack[Options]) -> list[Image]"),
          "Writes one file with an image for each target. As a Source, it needs no toolkit.")
      .def("cache_counts", [](const Self& self) {
        return unlocked([&] { return self.compiler->cache_counts(); });
      });
}

}  // namespace cukiln::python
