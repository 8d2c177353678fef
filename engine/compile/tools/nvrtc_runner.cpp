#include "compile/tools/nvrtc_runner.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "compile/messages/tool_log.hpp"
#include "compile/scan/tokens.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

/// A source with structs needs two, one of them for the compile for its types.
constexpr std::size_t most_planned = 2;
constexpr std::size_t most_kept = 2 * most_planned;  // CUB's takes 180 MB.
constexpr std::size_t heap_bytes = std::size_t{1} << 30;
/// Making one costs under two compiles, so it pays once the same headers have been read twice.
constexpr int sightings_that_pay = 2;
constexpr auto stop_here = "\n#pragma nv_hdrstop\n";

std::string key_for(std::string_view directives, const NvrtcInput& input) {
  std::vector<std::string> parts{std::string(directives), current_directory(),
                                 directory_of(input.texts.front().name)};
  parts.insert(parts.end(), input.arguments.begin(), input.arguments.end());
  for (auto text = input.texts.begin() + 1; text != input.texts.end(); ++text)
    parts.push_back(text->name);
  return digest_of(join(parts, std::string_view("\0", 1)));
}

void name_file(NvrtcInput& input, const char* option, const Descriptor& file) {
  input.arguments.insert(input.arguments.end(), {option + file.path(), "--pch-messages=false"});
}

NvrtcInput using_precompiled(NvrtcInput input, std::string_view directives,
                             const Descriptor& file) {
  // What follows the directives begins with the end of their last line.
  const auto line = 1 + std::count(directives.begin(), directives.end(), '\n');
  input.texts.front().text.insert(directives.size(), fmt::format("{}#line {}\n", stop_here, line));
  name_file(input, "--use-pch=", file);
  return input;
}

}  // namespace

std::optional<std::string_view> leading_directives(std::string_view source, int last_line) {
  auto wanted = source;
  for (int line = 0; line < last_line && !wanted.empty(); ++line) take_line(wanted);
  const auto enough = source.size() - wanted.size();
  std::size_t end = 0;
  int depth = 0;
  for (const auto& token : tokenize(source)) {
    const auto offset = offset_in(source, token.text);
    if (token.kind != SourceToken::Kind::directive || (depth == 0 && offset >= enough)) break;
    const auto words = tokens_of_directive(token.text);
    const auto name = words.empty() ? "" : words[0].text;
    if (name == "line" || (!name.empty() && is_digit(name[0])) || contains(token.text, "hdrstop") ||
        contains(token.text, "no_pch"))
      return std::nullopt;
    depth += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
    if (depth == 0) end = offset + token.text.size();
  }
  return source.substr(0, end);
}

std::optional<std::string_view> NvrtcRunner::directives_of(const Toolkit& toolkit,
                                                           const NvrtcInput& input,
                                                           std::optional<int> last_line) const {
  return enabled_ && last_line && toolkit.info().abilities.precompiled_headers
             ? leading_directives(input.texts.front().text, *last_line)
             : std::nullopt;
}

void NvrtcRunner::run_early(const Toolkit& toolkit, NvrtcInput input,
                            std::optional<int> last_line) {
  if (!enabled_) return;
  const auto directives = directives_of(toolkit, input, last_line);
  const auto* precompiled = directives ? find(key_for(*directives, input), input) : nullptr;
  if (precompiled != nullptr && precompiled->file)
    return log_.run_early(toolkit, using_precompiled(input, directives.value(), precompiled->file));
  log_.run_early(toolkit, std::move(input));
}

NvrtcOutput NvrtcRunner::run(const Toolkit& toolkit, const NvrtcInput& input,
                             std::optional<int> last_line, Dependencies& dependencies) {
  const auto directives = directives_of(toolkit, input, last_line);
  if (!directives) return log_.run(toolkit, input, dependencies);

  const auto key = key_for(*directives, input);
  const auto plan = [&] {
    Plan result{key, &toolkit, input, current_directory()};
    result.input.texts.front().text = *directives;
    result.input.name_expressions.clear();
    return result;
  };
  auto* precompiled = find(key, input);
  if (const auto seen = sightings_.find(key);
      precompiled == nullptr && seen != sightings_.end() && seen->second >= sightings_that_pay) {
    make(plan());
    precompiled = find(key, input);
  }
  if (precompiled != nullptr && precompiled->file) {
    auto output =
        log_.run(toolkit, using_precompiled(input, *directives, precompiled->file), dependencies);
    if (!is_kind(output.log, MessageKind::unusable_precompiled_header)) {
      dependencies.merge(precompiled->dependencies);
      ++heavy_runs_;
      ++hits_;
      return output;
    }
    precompiled->file = Descriptor();
  }

  auto output = log_.run(toolkit, input, dependencies);
  if (precompiled == nullptr && log_.last().heavy) {
    ++heavy_runs_;
    if (sightings_.size() > 1000) sightings_.clear();
    ++sightings_[key];
    forget_plan(key);
    plans_.push_front(plan());
    if (plans_.size() > most_planned) plans_.pop_back();
  }
  return output;
}

NvrtcRunner::PrecompiledHeader* NvrtcRunner::find(const std::string& key, const NvrtcInput& input) {
  const auto found =
      std::find_if(kept_.begin(), kept_.end(),
                   [&key](const PrecompiledHeader& entry) { return entry.key == key; });
  if (found == kept_.end()) return nullptr;
  const auto is_edited = [&found](const NamedText& text) {
    const auto digest = found->digests.find(text.name);
    return digest != found->digests.end() && digest->second != digest_of(text.text);
  };
  if (std::any_of(input.texts.begin() + 1, input.texts.end(), is_edited) ||
      !found->dependencies.hold({})) {
    kept_.erase(found);
    return nullptr;
  }
  kept_.splice(kept_.begin(), kept_, found);
  return &kept_.front();
}

void NvrtcRunner::make(Plan plan) {
  forget_plan(plan.key);
  // More kinds of sources than can be kept must not make one at every third compile.
  sightings_[plan.key] = -4 * sightings_that_pay;
  if (kept_.size() == most_kept) kept_.pop_back();
  if (!std::exchange(has_heap_, true)) plan.toolkit->nvrtc().nvrtcSetPCHHeapSize(heap_bytes);

  auto& made = kept_.emplace_front(PrecompiledHeader{plan.key, Descriptor::memory_file()});
  auto& input = plan.input;
  input.texts.front().text.append(stop_here) += "#error\n";  // The back end has nothing to do.
  name_file(input, "--create-pch=", made.file);
  const auto start = std::chrono::system_clock::now();
  const auto output = log_.run(*plan.toolkit, input, made.dependencies);
  made.dependencies.require_unchanged_since(start);
  for (const auto& text : input.texts) {
    if (log_.last().in_memory.contains(text.name)) made.digests[text.name] = digest_of(text.text);
  }
  // What the headers have to say would not be said again.
  const auto messages = parse_log(output.log);
  if (messages.size() != 1 || !messages[0].is(MessageKind::error_directive) ||
      messages[0].file != input.texts.front().name || made.file.size() == 0)
    made.file = Descriptor();
}

void NvrtcRunner::follow_plan() {
  while (!plans_.empty()) {
    auto plan = plans_.back();
    change_directory(plan.directory);
    make(std::move(plan));
  }
}

void NvrtcRunner::forget_plan(const std::string& key) {
  std::erase_if(plans_, [&key](const Plan& plan) { return plan.key == key; });
}

bool NvrtcRunner::has_any() const {
  return std::any_of(kept_.begin(), kept_.end(),
                     [](const PrecompiledHeader& entry) { return static_cast<bool>(entry.file); });
}

}  // namespace cukiln::detail
