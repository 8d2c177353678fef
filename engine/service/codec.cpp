#include "service/codec.hpp"

#include "image/archive.hpp"
#include "service/cache/header_files.hpp"
#include "service/workers/protocol.hpp"

// Naming every field in a binding fails the build when a struct gains one that is not stored.
#define CUKILN_FIELDS(Type, ...)       \
  static auto fields_of(Type& value) { \
    auto& [__VA_ARGS__] = value;       \
    return std::tie(__VA_ARGS__);      \
  }

namespace cukiln::inline CUKILN_RELEASE {

CUKILN_FIELDS(Diagnostic, severity, code, message, file, line, column, notes, fix, source_line)
CUKILN_FIELDS(Type, kind, size)
CUKILN_FIELDS(Parameter, type_name, type, pointee, read_only, texture, layout)
CUKILN_FIELDS(Signature, name, symbol, parameters)
CUKILN_FIELDS(StageTime, stage, milliseconds)
CUKILN_FIELDS(Define, name, replacement)
CUKILN_FIELDS(Options, kernels, defines, headers, include_dirs, find_header, link, lto, fast_math,
              checked, dump_dir, nvrtc_options, linker_options)

}  // namespace cukiln::inline CUKILN_RELEASE

namespace cukiln::detail {

namespace ptx {
CUKILN_FIELDS(PointerWord, parameter, offset)
CUKILN_FIELDS(Twin, words, reads_table, needs_barriers)
CUKILN_FIELDS(BoundedVariable, symbol, space, is_dynamic)
CUKILN_FIELDS(Omission, what, site)
CUKILN_FIELDS(CheckedCode, units, twins, variables, omissions)
}  // namespace ptx

CUKILN_FIELDS(SourceDefaults, defines, nvrtc_options)
CUKILN_FIELDS(Version, major, minor)
CUKILN_FIELDS(Architecture, number, variant)
CUKILN_FIELDS(KernelUsage, registers, shared_bytes, local_bytes, max_threads)
CUKILN_FIELDS(ImageKernel, signature, spill_bytes, required_block, usage, block_use, parameter_use)
CUKILN_FIELDS(Initializer, digest, has_addresses)
CUKILN_FIELDS(ImageVariable, name, symbol, size, layout, initializer, writers)
CUKILN_FIELDS(KernelNames, symbols, refusals, templates)
CUKILN_FIELDS(ImageData, name, architecture, toolkit, cubin, ptx, ptx_names, ptx_sources, checked,
              device_runtime, kernels, variables, names, warnings, log, times, checks,
              assembler_options, lto_ir)
CUKILN_FIELDS(Target, architecture, ptx_only, warning)
CUKILN_FIELDS(Destination, architecture, named, emulated, facts)
CUKILN_FIELDS(SearchPlaces, roots, use_loader, named)
CUKILN_FIELDS(FoundToolkit, nvrtc, release, passed_over)
CUKILN_FIELDS(ToolSettings, places, driver, ranked)
CUKILN_FIELDS(BuildRequest, source, options, destination)
CUKILN_FIELDS(RequestSummary, source, parts, settings, nanoseconds)
CUKILN_FIELDS(BuildResult, image, diagnostics, log, dependencies, remarks, depends_on_settings,
              summary)
CUKILN_FIELDS(CachePlaces, own, limit, read_only)
CUKILN_FIELDS(StoredRecord, record, size, digest)
CUKILN_FIELDS(NamedText, name, text)
CUKILN_FIELDS(NvrtcInput, texts, arguments, name_expressions, include_directories)
CUKILN_FIELDS(HeaderTrial, input, log)
CUKILN_FIELDS(WorkOrder, tools, directory, headers, milliseconds, memory_bytes)
CUKILN_FIELDS(WorkReport, result, had_heavy_headers, precompiled)

#undef CUKILN_FIELDS

template <>
struct StandIn<Source> {
  using Parts =
      std::tuple<std::string, std::string, std::string, std::shared_ptr<const SourceDefaults>>;

  static Parts take(const Source& source) {
    return {source.name(), source.path(), source.content(), source.defaults_};
  }
  static Source make(Parts&& parts) {
    auto& [name, path, content, defaults] = parts;
    Source source(std::move(name), std::move(content));
    source.path_ = std::move(path);
    source.defaults_ = std::move(defaults);
    return source;
  }
};

template <>
struct StandIn<Constant> {
  static std::string take(const Constant& constant) { return constant.text(); }
  static Constant make(std::string text) { return {std::move(text)}; }
};

template <>
struct StandIn<FindHeader> {
  static bool take(const FindHeader& callback) { return static_cast<bool>(callback); }
  static FindHeader make(bool is_there) {
    return is_there ? FindHeader([](std::string_view) { return std::nullopt; }) : nullptr;
  }
};

template <class T>
std::string encode(const T& value) {
  ArchiveWriter writer;
  writer.put(value);
  ArchiveWriter table;
  table.put(writer.layouts.records());
  writer.bytes.insert(0, table.bytes);
  return std::move(writer.bytes);
}

template <class T>
std::optional<T> decode(std::string_view bytes) {
  try {
    ArchiveReader reader(bytes);
    auto layouts = layouts_of(reader.get<std::vector<LayoutRecord>>());
    if (!layouts) return std::nullopt;
    reader.layouts = std::move(*layouts);
    auto value = reader.get<T>();
    if (reader.is_done()) return value;
    return std::nullopt;
  } catch (const MalformedArchive&) {
    return std::nullopt;
  }
}

#define CUKILN_CODEC(...)                          \
  template std::string encode(const __VA_ARGS__&); \
  template std::optional<__VA_ARGS__> decode(std::string_view);

CUKILN_CODEC(BuildRequest)
CUKILN_CODEC(BuildResult)
CUKILN_CODEC(HeaderTrial)
CUKILN_CODEC(StoredRecord)
CUKILN_CODEC(ToolSettings)
CUKILN_CODEC(WorkOrder)
CUKILN_CODEC(WorkReport)

#undef CUKILN_CODEC

}  // namespace cukiln::detail
