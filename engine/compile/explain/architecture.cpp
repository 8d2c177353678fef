#include "compile/explain/architecture.hpp"

#include <algorithm>

#include "compile/tools/linker.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail {
namespace {

using Variant = Architecture::Variant;

std::vector<Architecture> every_other(Architecture target, const ToolkitInfo& toolkit) {
  std::vector<Architecture> all;
  for (const int number : toolkit.architectures) {
    all.push_back({number});
    if (number >= 100 && toolkit.abilities.family_targets) all.push_back({number, Variant::family});
    if (number >= 90) all.push_back({number, Variant::specific});
  }
  std::erase(all, target);
  const auto newer = std::find_if(all.begin(), all.end(), [target](Architecture other) {
    return other.number >= target.number;
  });
  std::reverse(all.begin(), newer);
  std::rotate(all.begin(), newer, all.end());
  return all;
}

/// The word after a directive at the start of a line.
std::string_view header_value(std::string_view ptx, std::string_view directive) {
  while (!ptx.empty()) {
    const auto line = trim(take_line(ptx));
    if (!line.starts_with(directive)) continue;
    const auto value = trim(line.substr(directive.size()));
    return value.substr(0, value.find_first_of(", \t/"));
  }
  return {};
}

void set_header_value(std::string& ptx, std::string_view directive, const std::string& value) {
  if (const auto old = header_value(ptx, directive); !old.empty())
    ptx.replace(static_cast<std::size_t>(old.data() - ptx.data()), old.size(), value);
}

}  // namespace

std::optional<Architecture> find_architecture(Architecture target, const ToolkitInfo& toolkit,
                                              bool every_one,
                                              const std::function<bool(Architecture)>& works) {
  auto others = every_other(target, toolkit);
  if (every_one) {
    const auto found = std::find_if(others.begin(), others.end(), works);
    return found == others.end() ? std::nullopt : std::optional(*found);
  }
  std::erase_if(others, [target](Architecture other) {
    return other.number <= target.number || other.variant != Variant::portable;
  });
  if (others.empty() || !works(others.back())) return std::nullopt;
  return *std::partition_point(others.begin(), others.end() - 1, std::not_fn(works));
}

std::optional<Architecture> architecture_for_ptx(const std::string& ptx, const LogMessage& error,
                                                 const std::vector<LogMessage>& errors,
                                                 const Toolkit& toolkit) {
  const auto target = parse_architecture(header_value(ptx, ".target"));
  // The trials have none of the user's options, so a wrong one would seem cured by any target.
  if (!target || (error.line == 0 && error.is(MessageKind::bad_option))) return std::nullopt;
  auto text = ptx;
  set_header_value(text, ".version", to_string(newest_ptx(toolkit.info().version)));
  // A new error might hide the old one.
  const auto stands_in_the_way = [&](const LogMessage& other) {
    return other.line == error.line ||
           std::none_of(errors.begin(), errors.end(),
                        [&other](const LogMessage& old) { return old.line == other.line; });
  };
  try {
    return find_architecture(*target, toolkit.info(), true, [&](Architecture other) {
      set_header_value(text, ".target", to_string(other));
      const auto now = assembler_errors(text, other, toolkit);
      return std::none_of(now.begin(), now.end(), stands_in_the_way);
    });
  } catch (const Error&) {  // There is no nvJitLink. The error in hand matters more.
    return std::nullopt;
  }
}

std::optional<Version> first_ptx_for(Architecture target, const Toolkit& toolkit) {
  const auto newest = newest_ptx(toolkit.info().version);
  try {
    for (int number = 40; Version{number / 10, number % 10} <= newest; ++number) {
      const Version version{number / 10, number % 10};
      const auto header =
          fmt::format(".version {}\n.target {}\n.address_size 64\n.entry k() {{ ret; }}",
                      to_string(version), to_string(target));
      const auto oldest = std::max(target.number, toolkit.info().architectures.front());
      if (assembler_errors(header, {oldest, target.variant}, toolkit).empty()) return version;
    }
  } catch (const Error&) {  // There is no nvJitLink.
  }
  return std::nullopt;
}

void blame_architecture(Architecture needed, Architecture target, bool has_source,
                        Diagnostic& diagnostic) {
  const bool is_onwards =
      needed.variant == Variant::portable && (needed.number > target.number || !has_source);
  const auto name =
      to_string(needed) + (is_onwards                          ? " or later"
                           : needed.variant == Variant::family ? " or a later one of its family"
                                                               : "");
  diagnostic.code = code::architecture_mismatch;
  if (!has_source && ptx_builds_for(needed, target)) {
    diagnostic.fix = "set .target to " + name;
    return;
  }
  diagnostic.message = fmt::format("this code needs {}, but the target is {}: {}", name,
                                   to_string(target), diagnostic.message);
  diagnostic.fix = fmt::format("{} {}, which takes a GPU of that kind",
                               has_source ? "compile for" : "set .target to", name);
  if (!has_source) return;
  // The target may have the same number, and lack only the letter.
  diagnostic.fix +=
      ", or guard this code with #if " +
      fmt::format(
          fmt::runtime(is_onwards                          ? "__CUDA_ARCH__ >= {}0"
                       : needed.variant == Variant::family ? "__CUDA_ARCH_FAMILY_SPECIFIC__ == {}0"
                       : needed.variant == Variant::specific ? "defined(__CUDA_ARCH_FEAT_SM{}_ALL)"
                                                             : "__CUDA_ARCH__ == {}0"),
          needed.number);
}

}  // namespace cukiln::detail
