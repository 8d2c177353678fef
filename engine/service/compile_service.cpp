#include "service/compile_service.hpp"

#include <algorithm>

#include "compile/build/assemble_checks.hpp"
#include "compile/build/build.hpp"
#include "compile/request/embedded_headers.hpp"
#include "compile/request/recipe.hpp"
#include "compile/request/source_defaults.hpp"
#include "compile/request/unused_options.hpp"
#include "image/input_kind.hpp"
#include "platform/duration.hpp"
#include "platform/files.hpp"
#include "platform/thread_pool.hpp"
#include "service/bundle/bundle.hpp"
#include "service/cached_compiler.hpp"

namespace cukiln::detail {
namespace {

CompilerOptions with_defaults(CompilerOptions options) {
  auto& workers = options.workers;
  require_seconds(workers.timeout_seconds, "WorkerOptions::timeout_seconds");
  require_seconds(workers.idle_seconds, "WorkerOptions::idle_seconds");
  if (const auto count = environment("CUKILN_WORKERS"); !workers.count && !count.empty()) {
    const auto number = parse_unsigned(count);
    if (!number || *number > 4096) {
      fail(code::invalid_option, fmt::format("CUKILN_WORKERS is '{}'", count),
           "set it to a count up to 4096, or to 0 to compile in the host's process");
    }
    workers.count = *number;
  }
  if (!options.cache.enabled)
    options.cache.enabled = environment_flag("CUKILN_CACHE").value_or(true);
  return options;
}

/// Asks the host for each header once, though both the cache and the compiler want it. Without a
/// callback, it only repeats.
struct RememberedHeaders {
  using Answers = std::map<std::string, std::optional<std::string>, std::less<>>;

  FindHeader callback;
  std::shared_ptr<Answers> answers = std::make_shared<Answers>();

  std::optional<std::string> operator()(std::string_view name) const {
    if (const auto known = answers->find(name); known != answers->end()) return known->second;
    return callback ? answers->emplace(name, callback(name)).first->second : std::nullopt;
  }
};

/// Machine code that needs no linking is loaded on a machine with no toolkit, and is not cached.
std::optional<BuildResult> build_without_tools(const BuildRequest& request) {
  const auto kind = kind_of(request.source);
  if (kind != InputKind::cubin && kind != InputKind::fatbin) return std::nullopt;
  try {
    Tools none(std::nullopt);
    Precompiler nvrtc(false);
    return build(request, none, nvrtc);
  } catch (const Tools::Needed&) {
    return std::nullopt;
  }
}

}  // namespace

struct Workshop::Machinery {
  Machinery(const CompilerOptions& options, Version driver) : supply(options, driver) {}

  Supply supply;
  Tasks tasks;  // Last, as it waits for what uses the supply.
};

Workshop::Workshop(const CompilerOptions& options, Version driver)
    : options_(with_defaults(options)), log_(options.log), driver_(driver) {}

Workshop::~Workshop() = default;

Workshop::Machinery& Workshop::machinery() {
  return machinery_.get(options_, driver_);
}

CacheCounts Workshop::counts() {
  return machinery().supply.counts();
}

Image Workshop::obtain(const BuildRequest& request, const std::atomic<bool>* stop,
                       SharedResult& result) {
  if (kind_of(request.source) == InputKind::bundle && request.options.link.empty()) {
    refuse_unused_options(request.source, request.options, ToolsLeft::none, "a bundle");
    if (!request.options.dump_dir.empty()) {
      fail(code::invalid_option, "a bundle has nothing to dump, as it is compiled already",
           "dump when the bundle is made");
    }
    auto data = choose_image(request.source, request.destination, driver_);
    data.checked = data.checked || request.options.checked;
    if (data.checked && !request.destination.emulated) add_checks(data, driver_);
    return Image(std::make_shared<const ImageData>(std::move(data)));
  }
  auto direct = build_without_tools(request);
  const auto [delivered, cache, warning] =
      direct ? Supply::Delivery{std::make_shared<const BuildResult>(std::move(*direct))}
             : machinery().supply.get(request, stop);
  result = delivered;
  if (!result->image) {
    auto diagnostics = result->diagnostics;
    if (warning) diagnostics.push_back(*warning);
    throw BuildFailure(Error(std::move(diagnostics), result->log), result);
  }
  if (!warning) return Image(result->image, cache);
  auto data = std::make_shared<ImageData>(*result->image);
  data->warnings.push_back(*warning);
  return Image(std::move(data), cache);
}

Image Workshop::compile(BuildRequest request) {
  SharedResult result;
  return compile(std::move(request), nullptr, result);
}

Attempt Workshop::attempt(BuildRequest request, const std::atomic<bool>& stop) {
  Attempt attempt;
  SharedResult result;
  const auto name = request.source.name();
  try {
    attempt.image = compile(std::move(request), &stop, result);
  } catch (const Stopped&) {
  } catch (const Error& error) {
    attempt.diagnostics = error.diagnostics();
  } catch (const std::exception& error) {  // From find_header, or for want of memory.
    attempt.diagnostics = {
        {.code = code::compile_error,
         .message = fmt::format("an exception ended the compile: {}", error.what()),
         .file = name,
         .fix = "remove its cause, and save again"}};
  }
  if (result) attempt.dependencies = result->dependencies;
  return attempt;
}

Image Workshop::compile(BuildRequest request, const std::atomic<bool>* stop, SharedResult& result) {
  auto& options = request.options;
  validate_options(with_defaults_of(request.source, options, {}));
  for (const auto& unit : options.link) validate_options(with_defaults_of(unit, {}, {}));
  adopt_carried_headers(request.source, options);
  options.checked = options.checked || environment_flag("CUKILN_CHECKED").value_or(false);
  if (options.find_header) options.find_header = RememberedHeaders{std::move(options.find_header)};
  const auto start = std::chrono::steady_clock::now();
  const auto image = obtain(request, stop, result);
  for (const auto& name : options.kernels) find_kernels(data_of(image), name);

  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  log_.write(LogLevel::info,
             fmt::format("{} {} for {} in {:.1f} ms",
                         image.cache() == CacheUse::hit ? "the cache had" : "compiled",
                         request.source.name(), image.target(), spent.count()));
  for (const auto& warning : image.warnings()) log_.write(LogLevel::warning, to_text(warning));
  if (!image.log().empty()) log_.write(LogLevel::debug, image.log());
  if (options.find_header) options.find_header.target<RememberedHeaders>()->callback = nullptr;
  return Image(
      shared_data_of(image), image.cache(),
      std::make_shared<const Recipe>(Recipe{std::move(request), result, current_directory()}));
}

void Workshop::run_later(std::function<void()> task) {
  auto& [supply, tasks] = machinery();
  // More threads than workers, as some wait for another's compile.
  tasks.add(std::move(task), 2 * supply.parallelism() + 2);
}

std::future<Image> Workshop::compile_async(BuildRequest request) {
  auto promise = std::make_shared<std::promise<Image>>();
  auto future = promise->get_future();
  run_later([this, promise, request = std::move(request)]() mutable {
    try {
      promise->set_value(compile(std::move(request)));
    } catch (...) {
      promise->set_exception(std::current_exception());
    }
  });
  return future;
}

std::vector<Image> Workshop::compile_all(std::vector<BuildRequest> requests) {
  std::vector<std::future<Image>> futures;
  futures.reserve(requests.size());
  for (auto& request : requests) futures.push_back(compile_async(std::move(request)));
  for (const auto& future : futures) future.wait();

  std::vector<Image> images;
  std::vector<Diagnostic> diagnostics;
  std::set<std::string> said;  // The variants of one source tend to share a mistake.
  std::string log;
  for (auto& future : futures) {
    try {
      images.push_back(future.get());
    } catch (const Error& error) {
      for (const auto& diagnostic : error.diagnostics()) {
        if (said.insert(to_text(diagnostic)).second) diagnostics.push_back(diagnostic);
      }
      log += error.log();
    }
  }
  if (!diagnostics.empty()) throw Error(std::move(diagnostics), std::move(log));
  return images;
}

std::vector<Image> Workshop::compile_all(const std::vector<Job>& jobs,
                                         const Destination& destination) {
  std::vector<BuildRequest> requests;
  requests.reserve(jobs.size());
  for (const auto& job : jobs) requests.push_back({job.source, job.options, destination});
  return compile_all(std::move(requests));
}

}  // namespace cukiln::detail
