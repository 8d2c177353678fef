#include "compile/build/stages.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "compile/build/assemble_checks.hpp"
#include "compile/build/contents.hpp"
#include "compile/build/curand_unit.hpp"
#include "compile/build/inputs.hpp"
#include "compile/build/libraries.hpp"
#include "compile/build/link.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/request/source_defaults.hpp"
#include "compile/request/unused_options.hpp"
#include "diagnostics/text.hpp"
#include "image/checks.hpp"
#include "image/fatbin.hpp"
#include "image/input_kind.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// The state of one build. Its public functions are the stages that `build_image` runs.
class Build {
 public:
  Build(const BuildRequest& request, bool line_info, LazyToolkit& tools, NvrtcRunner& nvrtc,
        Dependencies& dependencies)
      : request_(request),
        source_(request.source),
        destination_(request.destination),
        given_(request.options),
        options_(options_for(source_)),
        line_info_(line_info),
        tools_(tools),
        nvrtc_(nvrtc),
        dependencies_(dependencies),
        dump_(source_, options_, to_string(destination_.architecture)) {
    image_.name = source_.name();
    image_.checked = options_.checked;
    image_.assembler_options = assembler_options_of(options_);
  }

  void read_units() {
    const auto inputs = unpack_inputs(request_);
    has_lto_input_ = std::any_of(inputs.begin(), inputs.end(),
                                 [](const Input& input) { return input.is_lto_ir; });
    std::vector<Unit> members;
    for (const auto& input : inputs) {
      auto unit = read_unit(input);
      if (!input.listing.empty() && (!input.is_lto_ir || settings(true).lto))
        adopt_listing(input.listing, unit);
      (input.is_optional ? members : units_).push_back(std::move(unit));
    }
    if (has_lto_input_ || !members.empty()) {
      resolve_libraries(units_, std::move(members), options_, settings(true), context());
      finish_stage("validate");
    }
    own_units_ = units_.size();
    require_use_of_options();
  }

  bool needs_linking() const { return units_.size() > 1 || units_[0].needs_linking; }

  void add_libraries() {
    const auto& toolkit = tools_.toolkit();
    const auto undefined = find_undefined(units_);
    if (std::any_of(undefined.begin(), undefined.end(), [](const Undefined& missing) {
          return is_device_runtime_symbol(missing.declaration->name);
        })) {
      image_.device_runtime = dependencies_.read_file(toolkit.device_runtime());
    }
    finish_stage("validate");
    if (auto curand = build_curand_unit(undefined, options_, settings(true), context())) {
      units_.push_back(std::move(*curand));
      finish_stage("compile");
    }
  }

  void validate_symbols() {
    check_symbols(units_);
    finish_stage("validate");
  }

  void link() {
    auto link_settings = settings(true);
    if (has_lto_input_ && !link_settings.lto) {
      const auto libraries = units_.size() - own_units_;
      lower_lto_units(units_, options_, link_settings, context());
      own_units_ = units_.size() - libraries;
    }
    link_settings.lto = has_lto_ir();
    auto linked =
        link_units(units_, image_.device_runtime, options_, link_settings, tools_.toolkit());
    image_.architecture = link_settings.architecture;
    image_.cubin = std::move(linked.code);
    image_.log = std::move(linked.log);
    image_.warnings = std::move(linked.warnings);
    finish_stage("link");
  }

  void take_cubin_as_it_is() {
    image_.architecture = units_[0].architecture;
    image_.cubin = units_[0].cubin;
  }

  void describe() {
    collect_from_units();
    describe_contents(units_, own_units_, image_);
  }

  /// The emulator makes its checks as it runs.
  bool needs_checks() const { return options_.checked && !destination_.emulated; }

  void insert_checks() {
    if (image_.ptx.empty()) return add_checks(image_);  // It needs no toolkit to say so.
    auto link_settings = settings(true);
    link_settings.line_info = static_cast<bool>(dump_);  // Reports take their lines from the PTX.
    assemble_checks(image_, options_, link_settings, tools_.toolkit());
    const auto& units = image_.checks.value().units;
    for (std::size_t i = 0; dump_ && i < units.size(); ++i)
      dump_.write(file_name_of(image_.ptx_names[i]) + ".checked.ptx", units[i]);
    finish_stage("check");
  }

  ImageData finish() && {
    // The cubin was made all the same: only the assembler and the linker find some errors.
    if (target_ && target_->ptx_only && !image_.ptx.empty()) image_.cubin.clear();
    if (dump_ && !image_.cubin.empty())
      dump_.write(file_name_of(image_.name) + ".cubin", image_.cubin);
    return std::move(image_);
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Books the time since the last call.
  void finish_stage(const char* stage) {
    const auto start = std::exchange(stage_start_, Clock::now());
    auto& times = image_.times;
    auto entry = std::find_if(times.begin(), times.end(),
                              [stage](const StageTime& time) { return time.stage == stage; });
    if (entry == times.end()) entry = times.insert(entry, {stage});
    entry->milliseconds += std::chrono::duration<double, std::milli>(stage_start_ - start).count();
  }

  Options options_for(const Source& source) const {
    return kind_of(source) == InputKind::cuda ? with_defaults_of(source, given_, destination_.facts)
                                              : given_;
  }

  void require_use_of_options() const {
    const auto has = [this](const auto& predicate) {
      return std::any_of(units_.begin(), units_.end(), predicate);
    };
    if (has([](const Unit& unit) { return unit.origin.sources.has_value(); })) return;
    const bool has_ptx = has([](const Unit& unit) { return !unit.origin.ptx.empty(); });
    if (has_lto_input_)
      return refuse_unused_options(source_, options_, ToolsLeft::optimizer, "LTO-IR");
    const auto tools = has_ptx                   ? ToolsLeft::assembler
                       : units_[0].needs_linking ? ToolsLeft::linker
                                                 : ToolsLeft::none;
    refuse_unused_options(source_, options_, tools, has_ptx ? "PTX" : "machine code");
  }

  /// Chosen only when needed, as it takes the toolkit.
  const Target& target() {
    if (!target_) target_ = tools_.target_for(destination_);
    return *target_;
  }

  BuildContext context() {
    return {tools_.toolkit(), dump_, nvrtc_, dependencies_, destination_.facts};
  }

  CodeSettings settings(bool relocatable) {
    const bool needs_ptx = target().ptx_only || options_.checked || destination_.emulated;
    const bool lto = (asks_for_lto(options_) || has_lto_input_) && !needs_ptx;
    return {.architecture = target().architecture,
            .relocatable = relocatable || lto,
            .lto = lto,
            .line_info = line_info_,
            .is_linked = !options_.link.empty()};
  }

  Unit read_unit(const Input& input) {
    const auto& source = input.source;
    const auto kind = input.is_lto_ir ? InputKind::lto_ir : kind_of(source);
    if (kind == InputKind::bundle) {
      fail({.code = code::invalid_option,
            .message = "a bundle is linked already, and cannot be linked with other units",
            .file = source.name(),
            .fix = "link them when the bundle is made"});
    }
    auto unit = kind == InputKind::cuda     ? compile_unit(source)
                : kind == InputKind::lto_ir ? read_lto_unit(source)
                : kind == InputKind::ptx
                    ? read_ptx_unit(source, target().architecture, tools_.toolkit().info().version)
                    : read_cubin_unit(source, destination_.architecture);
    finish_stage(kind == InputKind::cuda ? "compile" : "validate");
    return unit;
  }

  Unit compile_unit(const Source& source) {
    auto options = options_for(source);
    if (!units_.empty()) options.kernels.clear();
    auto code = settings(!options_.link.empty() || !options_.linker_options.empty() ||
                         asks_for_relocatable(options_));
    if (!units_.empty() || !asks_for_lto(options_))
      return compile_cuda(source, options, code, context());

    // The image offers the IR even where its own code must come from PTX.
    const bool links_ir = std::exchange(code.lto, true);
    code.relocatable = true;
    auto unit = compile_cuda(source, options, code, context());
    const auto modes = float_modes_of(options);
    image_.lto_ir = modes == float_modes_of({})
                        ? unit.lto_ir
                        : fatbin_of_lto_ir(unit.lto_ir, code.architecture, modes);
    if (!links_ir) unit.lto_ir.clear();
    return unit;
  }

  bool has_lto_ir() const {
    return std::any_of(units_.begin(), units_.end(),
                       [](const Unit& unit) { return !unit.lto_ir.empty(); });
  }

  void collect_from_units() {
    const bool has_ptx =
        !has_lto_ir() && std::none_of(units_.begin(), units_.end(),
                                      [](const Unit& unit) { return unit.origin.ptx.empty(); });
    std::string log;
    std::vector<Diagnostic> warnings;
    if (target_) {
      image_.toolkit = tools_.toolkit().info().version;
      if (target_->warning) warnings.push_back(*target_->warning);
    }
    for (const auto& unit : units_) {
      log += unit.log;
      warnings.insert(warnings.end(), unit.warnings.begin(), unit.warnings.end());
      const auto ptx_name = unit.origin.sources ? unit.origin.name + ".ptx" : unit.origin.name;
      if (dump_ && !unit.origin.ptx.empty())
        dump_.write(file_name_of(ptx_name), with_tables(unit.origin.ptx, unit.ptx_tables));
      if (!has_ptx) continue;
      image_.ptx.add(unit.origin.ptx, unit.ptx_tables);
      image_.ptx_names.push_back(ptx_name);
      // Only line information leads to the sources, which are large and may be private.
      const bool drops_text = unit.origin.sources && !contains(unit.origin.ptx, "\t.loc\t");
      image_.ptx_sources.push_back(drops_text ? SourceMap() : unit.origin.sources);
    }
    image_.log.insert(0, log);
    image_.warnings.insert(image_.warnings.begin(), warnings.begin(), warnings.end());
  }

  const BuildRequest& request_;
  const Source& source_;
  const Destination& destination_;
  const Options& given_;
  const Options options_;  // With the source's defaults.
  bool line_info_;
  LazyToolkit& tools_;
  NvrtcRunner& nvrtc_;
  Dependencies& dependencies_;
  Dump dump_;
  std::optional<Target> target_;
  std::vector<Unit> units_;
  bool has_lto_input_ = false;
  std::size_t own_units_ = 0;  // The rest are libraries.
  ImageData image_;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace

ImageData build_image(const BuildRequest& request, bool line_info, LazyToolkit& tools,
                      NvrtcRunner& nvrtc, Dependencies& dependencies) {
  Build build(request, line_info, tools, nvrtc, dependencies);
  build.read_units();  // CUDA source is compiled; PTX and machine code are validated.
  if (build.needs_linking()) {
    build.add_libraries();  // cuRAND and the device's runtime, if they are called.
    build.validate_symbols();
    build.link();
  } else {
    build.take_cubin_as_it_is();
  }
  build.describe();  // Kernels, variables and their types.
  if (build.needs_checks()) build.insert_checks();
  return std::move(build).finish();
}

bool needs_toolkit(const BuildRequest& request) {
  const auto kind = kind_of(request.source);
  if (kind == InputKind::cuda || kind == InputKind::ptx || !request.options.link.empty())
    return true;
  try {
    const auto inputs = unpack_inputs(request);
    const auto& code = inputs.front().source;
    return inputs.size() > 1 || kind_of(code) != InputKind::cubin ||
           read_cubin_unit(code, request.destination.architecture).needs_linking;
  } catch (const Error&) {  // The build meets the same error before it needs one.
    return false;
  }
}

}  // namespace cukiln::detail
