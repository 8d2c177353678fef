#include "options.hpp"

#include <cstdlib>

namespace cukiln::python {
namespace {

std::vector<Source> read_sources(Keywords& keywords, const char* name) {
  std::vector<SourceObject> objects;
  keywords.read(name, objects);
  std::vector<Source> sources;
  sources.reserve(objects.size());
  for (const auto& object : objects) sources.push_back(object.source);
  return sources;
}

auto header_finder(nb::handle callback) {
  return [shared = share(callback)](std::string_view name) {
    return locked([&]() -> std::optional<std::string> {
      const auto found = nb::handle(shared.get())(to_str(name));
      if (found.is_none()) return std::nullopt;
      if (nb::bytes bytes; nb::try_cast(found, bytes, false))
        return std::string(bytes.c_str(), bytes.size());
      if (std::string text; nb::try_cast(found, text)) return text;
      throw nb::type_error("find_header must return a str, bytes or None");
    });
  };
}

/// True and False stand for a dict that has only `enabled`.
nb::object as_group(nb::handle value) {
  if (value && !nb::isinstance<nb::bool_>(value)) return nb::borrow(value);
  nb::dict group;
  if (value) group["enabled"] = value;
  return group;
}

LogOptions log_to_python() {
  if (const char* asked = std::getenv("CUKILN_LOG"); asked != nullptr && *asked != '\0') return {};
  return {LogLevel::debug, [](LogLevel level, std::string_view message) {
            locked([&] {
              try {
                static constinit Helper log("_diagnostics", "log");
                log(10 * (static_cast<int>(level) + 1), to_str(message));
              } catch (nb::python_error& error) {
                // The engine ignores what a sink throws, but Ctrl-C must not be lost.
                error.matches(PyExc_KeyboardInterrupt)
                    ? PyErr_SetInterrupt()
                    : error.discard_as_unraisable("cukiln's log");
              }
            });
          }};
}

template <class Shared>
void read_compiler_options(Keywords& keywords, Shared& options) {
  options.log = log_to_python();
  keywords.read_path("toolkit_dir", options.toolkit_dir);
  options.cache = cache_options_from(as_group(keywords.take("cache")));
  auto& workers = options.workers;
  Keywords(as_group(keywords.take("workers")), "workers")
      .read("count", workers.count)
      .read("timeout_seconds", workers.timeout_seconds)
      .read("memory_bytes", workers.memory_bytes)
      .read("idle_seconds", workers.idle_seconds)
      .read_path("program", workers.program)
      .finish();
}

}  // namespace

Constant constant_from(nb::handle value) {
  static constinit Helper constant_of("_types", "constant_of");
  const auto pair = constant_of(value);
  const auto type = nb::cast<std::string>(pair[0]);
  const nb::object plain = pair[1];
  if (type == "bool") return nb::cast<bool>(plain);
  if (type == "int") return nb::cast<int>(plain);
  if (type == "unsigned") return nb::cast<unsigned>(plain);
  if (type == "long long") return nb::cast<long long>(plain);
  if (type == "unsigned long long") return nb::cast<unsigned long long>(plain);
  if (type == "float") return nb::cast<float>(plain);
  if (type == "double") return nb::cast<double>(plain);
  return nb::cast<std::string>(plain);
}

std::vector<Define> defines_from(nb::handle mapping) {
  if (!nb::hasattr(mapping, "items"))
    throw nb::type_error("macros are given as a dict of their names and values");
  std::vector<Define> defines;
  for (const auto pair : mapping.attr("items")())
    defines.push_back({nb::cast<std::string>(pair[0]), constant_from(pair[1])});
  return defines;
}

Options options_from(nb::handle given, bool checked) {
  Options options{.checked = checked};
  Keywords keywords(given, "a compile");
  if (const auto defines = keywords.take("defines")) options.defines = defines_from(defines);
  if (const auto finder = keywords.take("find_header")) options.find_header = header_finder(finder);
  options.headers = read_sources(keywords, "headers");
  options.link = read_sources(keywords, "link");
  keywords.read("kernels", options.kernels)
      .read_paths("include_dirs", options.include_dirs)
      .read("lto", options.lto)
      .read("fast_math", options.fast_math)
      .read("checked", options.checked)
      .read_path("dump_dir", options.dump_dir)
      .read("nvrtc_options", options.nvrtc_options)
      .read("linker_options", options.linker_options)
      .finish();
  return options;
}

JobObject job_from(const SourceObject& source, nb::handle given) {
  JobObject object{{source.source, options_from(given)}, source.origin, {}};
  if (std::exchange(object.job.options.find_header, nullptr))
    object.find_header = given["find_header"];
  return object;
}

std::vector<Job> jobs_from(const std::vector<JobObject>& jobs, bool checked) {
  std::vector<Job> result;
  for (const auto& object : jobs) {
    auto& options = result.emplace_back(object.job).options;
    options.checked |= checked;
    if (object.find_header) options.find_header = header_finder(object.find_header);
  }
  return result;
}

CacheOptions cache_options_from(nb::handle given) {
  CacheOptions cache;
  Keywords(given, "the cache")
      .read("enabled", cache.enabled)
      .read_path("directory", cache.directory)
      .read("memory_bytes", cache.memory_bytes)
      .read("disk_bytes", cache.disk_bytes)
      .read("headers", cache.headers)
      .read_paths("read_only", cache.read_only)
      .read_path("record", cache.record)
      .finish();
  return cache;
}

CompilerOptions compiler_options_from(nb::handle given) {
  CompilerOptions options;
  Keywords keywords(given, "a Compiler");
  read_compiler_options(keywords, options);
  keywords.finish();
  return options;
}

EngineSettings engine_settings_from(nb::handle device, nb::handle given) {
  EngineSettings settings;
  auto& [options, on_reload, checked] = settings;
  if (!device.is_none()) options.device = nb::cast<std::string>(nb::str(device));
  Keywords keywords(given, "an Engine");
  read_compiler_options(keywords, options);
  auto& reload = options.reload;
  Keywords group(as_group(keywords.take("reload")), "reloading");
  const auto callback = group.take("callback");
  on_reload = own_callback(callback ? callback : helper("_diagnostics", "warn_of_reload"));
  reload.callback = reload_callback(on_reload);
  group.read("enabled", reload.enabled)
      .read("manual", reload.manual)
      .read("quick", reload.quick)
      .finish();
  Keywords(as_group(keywords.take("limits")), "limits")
      .read("stack_bytes", options.limits.stack_bytes)
      .read("heap_bytes", options.limits.heap_bytes)
      .read("printf_bytes", options.limits.printf_bytes)
      .finish();
  keywords.read("seed", options.seed)
      .read("launch_timeout_seconds", options.launch_timeout_seconds)
      .read("memory_pool", options.memory_pool)
      .read("checked", checked)
      .finish();
  return settings;
}

std::function<void(const Reload&)> reload_callback(nb::handle owned) {
  return [weak = share(nb::weakref(owned))](const Reload& reload) {
    try {
      locked([&] {
        const auto callback = nb::handle(weak.get())();
        try {
          if (!callback.is_none()) callback(Reload(reload));
        } catch (nb::python_error& error) {
          error.discard_as_unraisable(callback);
        }
      });
    } catch (const Error&) {  // Python is exiting.
    }
  };
}

}  // namespace cukiln::python
