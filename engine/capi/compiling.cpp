// The C API from an engine to a kernel.
#include "capi/objects.hpp"
#include "compile/request/parse_define.hpp"
#include "cukiln/compiler.hpp"

namespace cukiln::capi {
namespace {

std::string text_or_empty(const char* text) {
  return text != nullptr ? text : "";
}

std::optional<bool> switch_from(int value) {
  return value != 0 ? std::optional(value > 0) : std::nullopt;
}

}  // namespace

std::vector<std::string> strings_in(const char* const* list) {
  std::vector<std::string> strings;
  for (; list != nullptr && *list != nullptr; ++list) strings.emplace_back(*list);
  return strings;
}

Source source_from(const cukiln_source* given) {
  const auto& [name, content, size] = *required(given, "source");
  if (name == nullptr)
    refuse_call("a source's name is NULL", "give the name for diagnostics to use");
  if (content == nullptr) return Source::file(name);
  return {name, size > 0 ? std::string(content, size) : content};
}

static std::vector<Source> sources_from(const cukiln_source* list, std::size_t count,
                                        const char* name) {
  std::vector<Source> sources;
  for (std::size_t i = 0; i < count; ++i) sources.push_back(source_from(required(list, name) + i));
  return sources;
}

Options options_from(const cukiln_options* pointer) {
  const auto given = read_sized(pointer, "cukiln_options",
                                offsetof(cukiln_options, linker_options) + sizeof(void*));
  Options options;
  options.kernels = strings_in(given.kernels);
  for (const auto& define : strings_in(given.defines))
    options.defines.push_back(detail::parse_define(define));
  options.headers = sources_from(given.headers, given.header_count, "cukiln_options.headers");
  options.include_dirs = strings_in(given.include_dirs);
  options.link = sources_from(given.link, given.link_count, "cukiln_options.link");
  options.lto = given.lto != 0;
  options.fast_math = given.fast_math != 0;
  options.checked = given.checked != 0;
  options.dump_dir = text_or_empty(given.dump_dir);
  options.nvrtc_options = strings_in(given.nvrtc_options);
  options.linker_options = strings_in(given.linker_options);
  return options;
}

static EngineOptions engine_options_from(const cukiln_engine_options* pointer) {
  const auto given =
      read_sized(pointer, "cukiln_engine_options",
                 offsetof(cukiln_engine_options, launch_timeout_seconds) + sizeof(double));
  EngineOptions options;
  options.device = text_or_empty(given.device);
  options.toolkit_dir = text_or_empty(given.toolkit_dir);
  options.cache.directory = text_or_empty(given.cache_dir);
  options.launch_timeout_seconds = given.launch_timeout_seconds;
  options.limits = {given.stack_bytes, given.heap_bytes, given.printf_bytes};
  options.seed = given.seed;
  options.memory_pool = switch_from(given.memory_pool);
  options.reload.enabled = switch_from(given.reload);
  options.reload.quick = switch_from(given.reload_quick);
  options.reload.manual = given.reload_manual != 0;
  if (given.reload_callback == nullptr) return options;
  options.reload.callback = [tell = given.reload_callback,
                             context = given.reload_context](const Reload& outcome) {
    const cukiln_reload for_c(outcome);
    tell(&for_c, context);
  };
  return options;
}

}  // namespace cukiln::capi

namespace capi = cukiln::capi;

const char* cukiln_version() {
  return CUKILN_VERSION;
}

cukiln_error* cukiln_engine_create(const cukiln_engine_options* options, cukiln_engine** engine) {
  return capi::deliver(engine, [&] {
    return new cukiln_engine{cukiln::Engine(capi::engine_options_from(options))};
  });
}

cukiln_error* cukiln_engine_synchronize(const cukiln_engine* engine) {
  return capi::guarded([&] { capi::required(engine, "engine")->engine.synchronize(); });
}

cukiln_error* cukiln_engine_release_memory(const cukiln_engine* engine) {
  return capi::guarded([&] { capi::required(engine, "engine")->engine.release_memory(); });
}

cukiln_error* cukiln_engine_reserve_l2(const cukiln_engine* engine, size_t bytes) {
  return capi::guarded([&] { capi::required(engine, "engine")->engine.reserve_l2(bytes); });
}

void cukiln_engine_free(cukiln_engine* engine) {
  delete engine;
}

cukiln_error* cukiln_compile(const cukiln_engine* engine, const cukiln_source* source,
                             const cukiln_options* options, cukiln_image** image) {
  return capi::deliver(image, [&] {
    const auto& compiler = capi::required(engine, "engine")->engine;
    return new cukiln_image(
        compiler.compile(capi::source_from(source), capi::options_from(options)));
  });
}

cukiln_error* cukiln_compile_for(const char* target, const cukiln_source* source,
                                 const cukiln_options* options, cukiln_image** image) {
  return capi::deliver(image, [&] {
    return new cukiln_image(cukiln::Compiler().compile(
        capi::source_from(source), capi::required(target, "target"), capi::options_from(options)));
  });
}

const cukiln_diagnostic* cukiln_image_warning(const cukiln_image* image, size_t index) {
  return image != nullptr ? image->warnings.at(index) : nullptr;
}

const char* cukiln_image_cubin(const cukiln_image* image, size_t* size) {
  if (size != nullptr) *size = image != nullptr ? image->image.cubin().size() : 0;
  return image != nullptr ? image->image.cubin().data() : nullptr;
}

void cukiln_image_free(cukiln_image* image) {
  delete image;
}

cukiln_error* cukiln_write_bundle(const char* path, const cukiln_source* source,
                                  const char* const* targets, const cukiln_options* options) {
  return capi::guarded([&] {
    cukiln::Compiler().write_bundle(capi::required(path, "path"), capi::source_from(source),
                                    capi::strings_in(targets), capi::options_from(options));
  });
}

cukiln_error* cukiln_load(const cukiln_engine* engine, const cukiln_image* image,
                          cukiln_module** module) {
  return capi::deliver(module, [&] {
    return new cukiln_module{
        capi::required(engine, "engine")->engine.load(capi::required(image, "image")->image)};
  });
}

cukiln_error* cukiln_module_kernel(const cukiln_module* module, const char* name,
                                   cukiln_kernel** kernel) {
  return capi::deliver(kernel, [&] {
    return new cukiln_kernel{
        capi::required(module, "module")->module.kernel(capi::required(name, "name"))};
  });
}

void cukiln_module_free(cukiln_module* module) {
  delete module;
}

void cukiln_kernel_free(cukiln_kernel* kernel) {
  delete kernel;
}
