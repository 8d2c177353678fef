#pragma once

#include "keywords.hpp"
#include "objects.hpp"

/// The engine's structs of options, from keywords.
namespace cukiln::python {

Constant constant_from(nb::handle value);
/// From a mapping of names to values.
std::vector<Define> defines_from(nb::handle mapping);
Options options_from(nb::handle given, bool checked = false);
JobObject job_from(const SourceObject& source, nb::handle given);
std::vector<Job> jobs_from(const std::vector<JobObject>& jobs, bool checked = false);

CacheOptions cache_options_from(nb::handle given);
CompilerOptions compiler_options_from(nb::handle given);

struct EngineSettings {
  EngineOptions options{};
  nb::object on_reload{};  ///< `options` has only a weak reference to it.
  bool checked = false;
};
EngineSettings engine_settings_from(nb::handle device, nb::handle given);
/// Calls the result of `own_callback` while that lives. An exception is printed, as one from a
/// thread is.
std::function<void(const Reload&)> reload_callback(nb::handle owned);

TextureOptions texture_options_from(nb::handle given, nb::handle array);

/// Nothing for None.
std::optional<StreamRef> stream_from(nb::handle stream);

struct LaunchKeywords {
  Launch launch{};
  std::optional<StreamRef> stream{};
};
LaunchKeywords launch_from(const Engine& engine, nb::handle keywords);
/// From a tuple of names, which may be null, and their values.
LaunchKeywords launch_from(const Engine& engine, PyObject* names, PyObject* const* values);

}  // namespace cukiln::python
