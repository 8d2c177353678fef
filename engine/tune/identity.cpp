#include "tune/identity.hpp"

#include <set>

#include "compile/carried_headers.hpp"
#include "compile/recipe.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "platform/digest.hpp"
#include "platform/files.hpp"
#include "platform/process.hpp"
#include "tune/buffers.hpp"

namespace cukiln::detail {
namespace {

std::string digest_of_text(std::string text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  return digest_of(text);
}

std::string default_problem(const TuneOptions& options) {
  std::vector<std::string> sizes;
  for (const auto size : TunedBuffers::sizes_in(options)) sizes.push_back(std::to_string(size));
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
