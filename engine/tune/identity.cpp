#include "tune/identity.hpp"

#include <cstring>
#include <set>

#include "compile/request/embedded_headers.hpp"
#include "compile/request/recipe.hpp"
#include "compile/request/source_editor.hpp"
#include "core/engine_parts.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tune/arguments.hpp"
#include "tune/header_record.hpp"
#include "types/leaves.hpp"

namespace cukiln::detail {
namespace {

std::string default_problem(const TuneOptions& options) {
  std::vector<std::string> sizes;
  for (const auto* list : {&options.arguments, &options.other_buffers}) {
    for (const auto& argument : *list) {
      if (const auto role = ArgumentAccess::data_of(argument).role;
          role == ArgumentData::Role::buffer || role == ArgumentData::Role::tensor_map)
        sizes.push_back(std::to_string(ArgumentAccess::memory_of(argument).size()));
    }
  }
  auto problem = fmt::format("bytes {}", join(sizes, " "));
  try {
    const auto launch = options.launch(options.candidates.front());
    const auto& size = launch.threads.given ? launch.threads : launch.grid;
    problem += fmt::format(", {} {} {} {}", launch.threads.given ? "threads" : "grid", size.x,
                           size.y, size.z);
  } catch (const Error&) {  // That candidate will be rejected.
  }
  return problem;
}

}  // namespace

TuningKey key_of_tuning(const DeviceInfo& device, const Source& source, const std::string& kernel,
                        const TuneOptions& options) {
  const auto problem = options.problem.empty() ? default_problem(options) : options.problem;
  std::string text;
  const auto add = [&text](std::string_view field, std::string_view value) {
    text += fmt::format("{} {} {}\n", field, value.size(), value);
  };
  auto compile = options.compile;
  adopt_carried_headers(source, compile);
  add("kernel", kernel);
  add("problem", problem);
  add("source", digest_of_text(source.content()));
  const auto add_defaults = [&add](const Source& unit) {
    const auto [defines, nvrtc_options] = SourceEditor::defaults_of(unit);
    for (const auto& define : defines) add("default define", define);
    for (const auto& option : nvrtc_options) add("default nvrtc", option);
  };
  add_defaults(source);
  for (const auto& unit : compile.link) add_defaults(unit);
  for (const auto& header : compile.headers) add("header", digest_of_text(header.content()));
  for (const auto& unit : compile.link) add("link", digest_of_text(unit.content()));
  for (const auto& define : compile.defines) add("define", to_text(Candidate{{define}}));
  for (const auto& option : compile.nvrtc_options) add("nvrtc", option);
  for (const auto& option : compile.linker_options) add("linker", option);
  if (compile.lto) add("lto", "");
  if (compile.fast_math) add("fast_math", "");
  if (compile.checked || environment_flag("CUKILN_CHECKED").value_or(false)) add("checked", "");
  if (options.tolerance) add("tolerance", fmt::format("{:.6e}", *options.tolerance));
  for (const auto& candidate : options.candidates) add("candidate", to_text(candidate));
  return {device, kernel, problem, digest_of(text)};
}

std::vector<std::pair<SharedLayout, Bytes>> small_variables_of(const Module& module) {
  constexpr std::size_t largest = std::size_t{64} << 10;
  std::vector<std::pair<SharedLayout, Bytes>> values;
  const auto image = module.image();
  for (const auto& variable : data_of(image).variables) {
    if (variable.writers == ImageVariable::Writers::nobody || variable.size > largest) continue;
    try {
      values.emplace_back(variable.layout,
                          module.variable<std::byte>(variable.symbol).view().download());
    } catch (const Error&) {  // The linker has dropped it.
    }
  }
  return values;
}

std::string digest_of_integers(const Engine& engine, const Kernel& kernel,
                               const TuneOptions& options) {
  const auto device = EngineParts::of(engine).device;
  std::string text;
  const auto add = [&](const Layout& layout, std::span<const std::byte> bytes) {
    for_each_run(layout, [&](const LeafRun& run) {
      const auto& number = *run.layout;
      if (number.kind == Layout::Kind::floating || number.kind == Layout::Kind::pointer) return;
      const auto end = std::min(run.offset + (run.bits > 0 ? (run.first_bit + run.bits + 7) / 8
                                                           : run.count * number.size),
                                bytes.size());
      const auto step = std::min<std::size_t>(is_unseen(number) ? 8 : number.size, 8);
      for (auto at = run.offset; at < end; at += step) {
        std::uint64_t word = 0;
        std::memcpy(&word, &bytes[at], std::min(step, end - at));
        if (run.bits > 0 && run.bits < 64)
          word = word >> run.first_bit & ((std::uint64_t{1} << run.bits) - 1);
        // An address is another at each start.
        if (word >> 32 == 0 || !device->allocation_at(word)) text += fmt::format("{} ", word);
      }
    });
  };
  for (const auto& argument : typed_arguments(options.arguments, kernel)) {
    if (!argument.is_address && argument.data.role != ArgumentData::Role::texture)
      add(*argument.layout, argument.bytes());
  }
  if (!options.set_up) return digest_of(text);
  for (const auto& [layout, bytes] : small_variables_of(kernel.module())) add(*layout, bytes);
  return digest_of(text);
}

std::string digest_of_headers(const Image& image) {
  const auto* recipe = recipe_of(image);
  if (recipe == nullptr || !recipe->result) return digest_of("");
  const auto& request = recipe->request;
  std::set<std::string> digests;
  for (const auto& [question, answer] : recipe->result->dependencies.answers()) {
    const auto& [look, subject] = question;
    if (answer.empty()) continue;
    if (look == Dependencies::Look::content) digests.insert(digest_of_text(read_file(subject)));
    if (look == Dependencies::Look::callback)
      digests.insert(digest_of_text(request.options.find_header(subject).value_or("")));
  }
  digests.erase(digest_of_text(request.source.content()));
  return digest_of(join({digests.begin(), digests.end()}, ""));
}

}  // namespace cukiln::detail
