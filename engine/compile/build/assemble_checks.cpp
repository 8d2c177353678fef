#include "compile/build/assemble_checks.hpp"

#include <algorithm>

#include "compile/build/link.hpp"
#include "compile/messages/message_kind.hpp"
#include "diagnostics/text.hpp"
#include "image/checks.hpp"

namespace cukiln::detail {
namespace {

int registers_asked_for(const Options& options) {
  int most = registers_of_thread;
  for (const auto* words : {&options.nvrtc_options, &options.linker_options}) {
    for (const std::string_view word : *words) {
      const int count = parse_count(word.substr(word.rfind('=') + 1));
      if (contains(word, "maxrregcount") && count > 0) most = std::min(most, count);
    }
  }
  return most;
}

/// A kernel and its twin then assemble side by side.
bool is_worth_two_threads(const std::vector<std::string>& units, const Toolkit& toolkit) {
  return toolkit.info().version.major >= 13 &&
         std::any_of(units.begin(), units.end(),
                     [](const std::string& text) { return text.size() > 512 << 10; });
}

}  // namespace

void assemble_checks(ImageData& image, Options options, const CodeSettings& settings,
                     const Toolkit& toolkit) {
  const auto limits = register_limits(image, registers_asked_for(options));
  auto code = with_checks(image, {}, limits);
  if (!code) return;
  std::vector<Unit> units;
  units.reserve(code->units.size());
  for (std::size_t i = 0; i < code->units.size(); ++i)
    units.push_back({.origin = {image.ptx_names[i], code->units[i]}});
  if (is_worth_two_threads(code->units, toolkit))
    options.linker_options.insert(options.linker_options.begin(), "-Xptxas=--split-compile=2");
  int fewest = registers_of_thread;
  for (const auto& [symbol, limit] : limits) fewest = std::min(fewest, limit);

  // A function in another unit does not know its callers' limits, and may have outgrown them.
  std::string refusal;
  for (const int limit : {0, fewest, 32}) {
    if (limit > 0) {
      std::erase_if(options.linker_options,
                    [](auto& word) { return contains(word, "maxrregcount"); });
      options.linker_options.push_back(fmt::format("-maxrregcount={}", limit));
    }
    try {
      auto linked = link_units(units, image.device_runtime, options, settings, toolkit);
      return adopt_checks(image, std::move(*code), std::move(linked.code));
    } catch (const Error& error) {
      refusal = error.diagnostics().front().message;
      image.log += error.log();
      if (!is_kind(error.log(), MessageKind::too_many_registers)) break;
    }
  }
  leave_unchecked(image, "it does not assemble with checks: " + refusal, use_the_emulator);
}

}  // namespace cukiln::detail
