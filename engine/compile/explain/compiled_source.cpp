#include "compile/explain/compiled_source.hpp"

#include <algorithm>

#include "compile/adapt/device_macros.hpp"
#include "compile/explain/kernel_calls.hpp"
#include "compile/explain/library_limits.hpp"
#include "compile/messages/readable.hpp"

namespace cukiln::detail {
namespace {

std::vector<Diagnostic> explain_host_code(const Adapter& adapter) {
  if (!adapter.host_code()) return {};
  const auto& program = adapter.program();
  if (const auto function = adapter.host_code()->unmarked_kernel()) {
    return {at(program.place(function->spot),
               {.code = code::host_code,
                .message = fmt::format(
                    "'{}' is a host function, as it lacks __global__, and the source has no kernel",
                    function->name),
                .fix = "declare it __global__"})};
  }
  const auto entries = adapter.host_code()->entry_points();
  if (entries.empty()) return {};
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) {
    if (auto name = "'" + entry.name + "'";
        std::find(names.begin(), names.end(), name) == names.end())
      names.push_back(std::move(name));
  }
  if (names.size() > most_notes)
    names.assign({names[0], names[1], fmt::format("and {} more", names.size() - 2)});
  return {at(program.place(entries.front().spot),
             {.severity = Severity::warning,
              .code = code::host_code,
              .message = "host code is left out, and will not run: " + join(names),
              .fix = "launch the kernels from the host program; #ifndef __CUDACC_RTC__ around this "
                     "code ends the warning"})};
}

}  // namespace

std::vector<Diagnostic> explain_compiled_source(const Adapter& adapter, const Options& options,
                                                const CodeSettings& settings,
                                                const DeviceFacts& facts) {
  const auto& program = adapter.program();
  auto found = explain_host_code(adapter);
  const auto add = [&found](const std::vector<Diagnostic>& more) {
    found.insert(found.end(), more.begin(), more.end());
  };
  if (settings.relocatable) {  // It may be a library.
    for (auto& diagnostic : found) diagnostic.severity = Severity::warning;
  }
  if (const auto* code = adapter.code()) {
    add(explain_kernel_calls(program, *code));
    add(explain_host_macros(adapter, options));
    add(explain_shared_classes(adapter));
    if (!settings.is_linked) add(explain_shared_pointers(program, *code));
  }
  if (facts.empty()) add(explain_missing_facts(program));
  return found;
}

std::vector<Diagnostic> explain_missing_instances(
    const Adapter& adapter, const std::map<std::string, std::string>& refusals) {
  const auto& templates = adapter.outline().templates;
  if (templates.empty()) return {};
  const std::string_view first = *templates.begin();
  std::vector<std::string> notes;
  for (const auto& [name, reason] : refusals) {
    if (notes.size() < most_notes)
      notes.push_back(fmt::format("'{}' was tried: {}", name, readable(reason)));
  }
  const auto spot = adapter.program().declaration_of(first.substr(first.rfind(':') + 1));
  return {at(
      spot ? adapter.program().place(*spot) : Place{adapter.program().files()[0].source.name()},
      {.severity = Severity::warning,
       .code = code::compile_warning,
       .message = "the source has kernel templates, and gives no instance of them: " +
                  nearest_first("", {templates.begin(), templates.end()}),
       .notes = std::move(notes),
       .fix = fmt::format("name the instances (Options::kernels, or --kernel '{}<...>')", first)})};
}

}  // namespace cukiln::detail
