#include "compile/workshop.hpp"

#include <algorithm>

#include "compile/build.hpp"
#include "cukiln/compiler.hpp"
#include "platform/process.hpp"

namespace cukiln {
namespace detail {
namespace {

/// Whether the error is in generated PTX, where only line information can tell the user's line.
bool wants_line_information(const Error& error) {
  const auto& first = error.diagnostics().front();
  constexpr std::array codes{code::invalid_ptx,       code::architecture_mismatch,
                             code::unresolved_symbol, code::duplicate_symbol,
                             code::symbol_mismatch,   code::resource_limit};
  const bool has_two_places =
      first.code == code::duplicate_symbol || first.code == code::symbol_mismatch;
  return !first.file.empty() && (first.line == 0 || has_two_places) &&
         std::find(codes.begin(), codes.end(), first.code) != codes.end();
}

bool checks_everything() {
  const auto setting = environment("CUKILN_CHECKED");
  if (setting.empty() || setting == "0" || setting == "1") return setting == "1";
  fail(code::invalid_option, fmt::format("CUKILN_CHECKED is '{}'", setting), "set it to 1 or 0");
}

/// Line information makes cubins up to five times larger, so it is added only where it is needed.
ImageData build_explaining_failure(Workshop& workshop, const Source& source,
                                   const Destination& destination, const Options& options) {
  const bool line_info = !options.dump_dir.empty() || options.checked || destination.emulated;
  try {
    return build_image(workshop, source, destination, options, line_info);
  } catch (const Error& error) {
    if (line_info || !wants_line_information(error) || !has_cuda_source(source, options)) throw;
    try {
      build_image(workshop, source, destination, options, true);
    } catch (const Error& located) {
      if (located.code() == error.code()) throw;
    }
    throw;
  }
}

}  // namespace

const Toolkit& Workshop::toolkit() {
  std::unique_lock lock(mutex_);
  if (toolkit_) return *toolkit_;
  const auto& loaded = toolkit_.emplace(search_places(toolkit_dir_), driver_.major);
  lock.unlock();
  log_.write(LogLevel::info, fmt::format("using NVRTC {} from {}", to_string(loaded.info().version),
                                         loaded.nvrtc_path()));
  return loaded;
}

Target Workshop::target_for(const Destination& destination) {
  if (!destination.named) return choose_target(destination.architecture, toolkit().info(), driver_);
  require_supported(destination.architecture, toolkit().info());
  return *destination.named;
}

Image Workshop::compile(const Source& source, const Destination& destination, Options options) {
  validate_options(options);
  options.checked = options.checked || checks_everything();
  auto data = std::make_shared<const ImageData>(
      build_explaining_failure(*this, source, destination, options));
  for (const auto& name : options.kernels) find_kernels(*data, name);

  Image image(std::move(data));
  double milliseconds = 0;
  for (const auto& stage : image.times()) milliseconds += stage.milliseconds;
  log_.write(LogLevel::info, fmt::format("compiled {} for {} in {:.1f} ms", source.name(),
                                         image.target(), milliseconds));
  for (const auto& warning : image.warnings()) log_.write(LogLevel::warning, to_text(warning));
  if (!image.log().empty()) log_.write(LogLevel::debug, image.log());
  return image;
}

}  // namespace detail

Compiler::Compiler(const CompilerOptions& options)
    : workshop_(std::make_shared<detail::Workshop>(options.toolkit_dir, options.log)) {}

Image Compiler::compile(const Source& source, std::string_view target,
                        const Options& options) const {
  const auto named = detail::parse_target(target);
  return workshop_->compile(source, {named.architecture, named}, options);
}

}  // namespace cukiln
