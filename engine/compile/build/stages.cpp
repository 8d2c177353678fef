#include "compile/build/stages.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "compile/build/assemble_checks.hpp"
#include "compile/build/curand_unit.hpp"
#include "compile/build/link.hpp"
#include "compile/build/symbol_checks.hpp"
#include "compile/request/source_defaults.hpp"
#include "compile/request/unused_options.hpp"
#include "diagnostics/text.hpp"
#include "image/fatbin.hpp"
#include "image/input_kind.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

class Build {
 public:
  Build(const BuildRequest& request, bool line_info, Tools& tools, Precompiler& nvrtc,
        Dependencies& dependencies)
      : source_(request.source),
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

  ImageData run() && {
    add_unit(source_, options_);
    for (const auto& other : options_.link) {
      auto options = options_for(other);
      options.kernels.clear();
      add_unit(other, options);
    }
    require_use_of_options();
    const auto own_units = units_.size();

    if (units_.size() == 1 && !units_[0].needs_linking) {
      image_.architecture = units_[0].architecture;
      image_.cubin = units_[0].cubin;
    } else {
      link();
    }
    collect_from_units();
    describe_contents(units_, own_units, image_);
    if (options_.checked && !destination_.emulated) check();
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

  Workbench bench() { return {tools_.toolkit(), dump_, nvrtc_, dependencies_, destination_.facts}; }

  CodeSettings settings(bool relocatable) {
    const bool needs_ptx = target().ptx_only || options_.checked || destination_.emulated;
    const bool lto = asks_for_lto(options_) && !needs_ptx;
    return {.architecture = target().architecture,
            .relocatable = relocatable || lto,
            .lto = lto,
            .line_info = line_info_,
            .is_linked = !options_.link.empty()};
  }

  void add_unit(Source source, const Options& options) {
    if (kind_of(source) == InputKind::fatbin) {
      auto wanted = destination_.architecture;
      if (!destination_.named && wanted.number >= 90)
        wanted.variant = Architecture::Variant::specific;
      source = {source.name(), extract_from_fatbin(source.name(), source.content(), wanted,
                                                   destination_.emulated)};
    }
    const auto kind = kind_of(source);
    if (kind == InputKind::bundle) {
      fail({.code = code::invalid_option,
            .message = "a bundle is linked already, and cannot be linked with other units",
            .file = source.name(),
            .fix = "link them when the bundle is made"});
    } else if (kind == InputKind::cuda) {
      const bool relocatable = !options_.link.empty() || !options_.linker_options.empty() ||
                               asks_for_relocatable(options_);
      units_.push_back(compile_cuda(source, options, settings(relocatable), bench()));
    } else if (kind == InputKind::ptx) {
      units_.push_back(
          read_ptx_unit(source, target().architecture, tools_.toolkit().info().version));
    } else {
      units_.push_back(read_cubin_unit(source, destination_.architecture));
    }
    finish_stage(kind == InputKind::cuda ? "compile" : "validate");
  }

  void link() {
    const auto& toolkit = tools_.toolkit();
    const auto undefined = find_undefined(units_);
    if (std::any_of(undefined.begin(), undefined.end(), [](const Undefined& missing) {
          return is_device_runtime_symbol(missing.declaration->name);
        })) {
      image_.device_runtime = dependencies_.read_file(toolkit.device_runtime());
    }
    finish_stage("validate");
    if (auto curand = build_curand_unit(undefined, options_, settings(true), bench())) {
      units_.push_back(std::move(*curand));
      finish_stage("compile");
    }
    check_symbols(units_);
    finish_stage("validate");

    auto link_settings = settings(true);
    link_settings.lto = has_lto_ir();
    auto linked = link_units(units_, image_.device_runtime, options_, link_settings, toolkit);
    image_.architecture = link_settings.architecture;
    image_.cubin = std::move(linked.cubin);
    image_.log = std::move(linked.log);
    image_.warnings = std::move(linked.warnings);
    finish_stage("link");
  }

  void check() {
    if (image_.ptx.empty()) return add_checks(image_);  // It needs no toolkit to say so.
    auto link_settings = settings(true);
    link_settings.line_info = static_cast<bool>(dump_);  // Reports take their lines from the PTX.
    add_checks(image_, options_, link_settings, tools_.toolkit());
    const auto& units = image_.checks.value().units;
    for (std::size_t i = 0; dump_ && i < units.size(); ++i)
      dump_.write(file_name_of(image_.ptx_names[i]) + ".checked.ptx", units[i]);
    finish_stage("check");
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

  const Source& source_;
  const Destination& destination_;
  const Options& given_;
  const Options options_;  // With the source's defaults.
  bool line_info_;
  Tools& tools_;
  Precompiler& nvrtc_;
  Dependencies& dependencies_;
  Dump dump_;
  std::optional<Target> target_;
  std::vector<Unit> units_;
  ImageData image_;
  Clock::time_point stage_start_ = Clock::now();
};

}  // namespace

ImageData build_image(const BuildRequest& request, bool line_info, Tools& tools, Precompiler& nvrtc,
                      Dependencies& dependencies) {
  return Build(request, line_info, tools, nvrtc, dependencies).run();
}

}  // namespace cukiln::detail
