#include "service/compile_service.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "compile/build/build.hpp"
#include "compile/request/embedded_headers.hpp"
#include "compile/request/recipe.hpp"
#include "compile/request/source_defaults.hpp"
#include "compile/request/tool_options.hpp"
#include "compile/request/unused_options.hpp"
#include "diagnostics/text.hpp"
#include "image/checks.hpp"
#include "image/input_kind.hpp"
#include "platform/digest.hpp"
#include "platform/duration.hpp"
#include "platform/files.hpp"
#include "platform/host_call.hpp"
#include "platform/promise.hpp"
#include "platform/thread_pool.hpp"
#include "service/bundle/bundle.hpp"
#include "service/cache/request_list.hpp"
#include "service/cached_compiler.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

std::atomic<bool> host_is_exiting{false};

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
  // The host may change its directory later.
  if (workers.program.empty()) workers.program = environment("CUKILN_WORKER_PROGRAM");
  if (options.toolkit_dir.empty()) options.toolkit_dir = environment("CUKILN_TOOLKIT");
  if (!options.toolkit_dir.empty()) options.toolkit_dir = absolute_path(options.toolkit_dir);
  options.cache = resolved(options.cache);
  return options;
}

/// The host's answers to find_header. It is asked for each header once, though both the cache and
/// the compiler want it.
class HeaderAnswers {
 public:
  FindHeader asking(FindHeader host) const {
    return [host = std::move(host), answers = answers_](std::string_view name) {
      const auto known = answers->find(name);
      if (known != answers->end()) return known->second;
      const HostCall call;
      return answers->emplace(name, host(name)).first->second;
    };
  }

  /// For later compiles, when the host's callback may refer to what is gone.
  FindHeader repeating() const {
    return [answers = answers_](std::string_view name) {
      const auto known = answers->find(name);
      return known != answers->end() ? known->second : std::nullopt;
    };
  }

  const FoundHeaders& all() const { return *answers_; }

 private:
  std::shared_ptr<FoundHeaders> answers_ = std::make_shared<FoundHeaders>();
};

BuildResult build_without_toolkit(const BuildRequest& request) {
  LazyToolkit never_loaded({});
  NvrtcRunner nvrtc(false);
  return build(request, never_loaded, nvrtc);
}

/// A task of a service that this thread is in.
class ServiceTask {
 public:
  explicit ServiceTask(const CompileService& service)
      : service_(&service), outer_(std::exchange(innermost, this)) {}
  ~ServiceTask() { innermost = outer_; }
  ServiceTask(const ServiceTask&) = delete;
  ServiceTask& operator=(const ServiceTask&) = delete;

  /// Destroys it now, or else when this thread has left its tasks.
  static void dispose_of(std::unique_ptr<CompileService> service) {
    ServiceTask* outermost = nullptr;
    for (auto* task = innermost; task != nullptr; task = task->outer_) {
      if (task->service_ == service.get()) outermost = task;
    }
    if (outermost != nullptr) outermost->dropped_ = std::move(service);
  }

 private:
  static inline constinit thread_local ServiceTask* innermost = nullptr;

  const CompileService* service_;
  ServiceTask* outer_;
  std::unique_ptr<CompileService> dropped_;
};

}  // namespace

/// What needs no toolkit is made in the host. It is remembered for a while, so that the same
/// request gives the same image, and loads nothing.
class CompileService::ReadyImages {
 public:
  explicit ReadyImages(std::size_t bytes) : results_(bytes) {}

  template <class Make>
  SharedResult get(const BuildRequest& request, const Make& make) {
    if (!request.options.dump_dir.empty()) return std::make_shared<const BuildResult>(make());
    const auto key = digest_of(encode(request));
    if (auto known = results_.find(key, request)) return known;
    auto result = std::make_shared<const BuildResult>(make());
    if (result->image) results_.store(key, result, 2 * request.source.content().size());
    return result;
  }

 private:
  MemoryCache results_;
};

struct CompileService::ProcessState {
  explicit ProcessState(const CompileService& service)
      : compiler(service.options_, service.driver_, service.log_, service.program_),
        recorder(service.options_.cache.record) {}

  CachedCompiler compiler;
  RequestRecorder recorder;
  ThreadPool threads;  // Last, as it waits for what uses the compiler.
};

std::shared_ptr<CompileService> CompileService::make(const CompilerOptions& options,
                                                     Version driver) {
  return {new CompileService(options, driver), [](CompileService* service) {
            service->is_ending_ = true;
            ServiceTask::dispose_of(std::unique_ptr<CompileService>(service));
          }};
}

CompileService::CompileService(const CompilerOptions& options, Version driver)
    : options_(with_defaults(options)),
      log_(options.log),
      driver_(driver),
      program_(options_.workers.program) {}

CompileService::~CompileService() = default;

CompileService::ProcessState& CompileService::state() {
  return state_.get(*this);
}

CacheCounts CompileService::counts() {
  return state().compiler.counts();
}

Image CompileService::obtain(const BuildRequest& request, const CompileControl& control,
                             SharedResult& result) {
  auto& ready = ready_.get(options_.cache.memory_bytes);
  if (kind_of(request.source) == InputKind::bundle && request.options.link.empty()) {
    refuse_unused_options(request.source, request.options, ToolsLeft::none, "a bundle");
    if (!request.options.dump_dir.empty()) {
      fail(code::invalid_option, "a bundle has nothing to dump, as it is compiled already",
           "dump when the bundle is made");
    }
    return Image(ready
                     .get(request,
                          [&] {
                            auto data = choose_image(request.source, request.destination, driver_);
                            data.checked = data.checked || request.options.checked;
                            if (data.checked && !request.destination.emulated)
                              add_checks(data, driver_);
                            return BuildResult{std::make_shared<const ImageData>(std::move(data))};
                          })
                     ->image);
  }
  const auto [built, cache, warning] =
      needs_toolkit(request) ? state().compiler.get(request, control)
                             : CachedCompiler::Outcome{ready.get(
                                   request, [&] { return build_without_toolkit(request); })};
  result = built;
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

Image CompileService::compile(BuildRequest request) {
  SharedResult result;
  return compile(std::move(request), {}, result);
}

Attempt CompileService::attempt(BuildRequest request, Tier tier, const std::atomic<bool>& stop) {
  Attempt attempt;
  SharedResult result;
  const auto name = request.source.name();
  const auto fail_with = [&](std::string_view what) {
    attempt.diagnostics = {{.code = code::compile_error,
                            .message = fmt::format("an exception ended the compile: {}", what),
                            .file = name,
                            .fix = "remove its cause, and save again"}};
  };
  if (tier == Tier::quick) ask_for_quick_build(request.options);
  try {
    attempt.image = compile(std::move(request),
                            {.is_stopped = [&stop] { return stop.load(); },
                             .is_edit = true,
                             .uses_cache = tier == Tier::full},
                            result);
  } catch (const Stopped&) {
  } catch (const Error& error) {
    attempt.diagnostics = error.diagnostics();
  } catch (const std::exception& error) {  // From find_header, or for want of memory.
    fail_with(error.what());
  } catch (...) {
    fail_with("it is no std::exception");
  }
  if (result) attempt.dependencies = result->dependencies;
  return attempt;
}

Image CompileService::compile(BuildRequest request, const CompileControl& control,
                              SharedResult& result) {
  auto& options = request.options;
  validate_options(with_defaults_of(request.source, options, {}));
  for (const auto& unit : options.link) validate_options(with_defaults_of(unit, {}, {}));
  adopt_carried_headers(request.source, options);
  options.checked = options.checked || environment_flag("CUKILN_CHECKED").value_or(false);
  const HeaderAnswers headers;
  if (options.find_header) options.find_header = headers.asking(std::move(options.find_header));
  const auto start = std::chrono::steady_clock::now();
  const auto image = obtain(request, control, result);
  for (const auto& name : options.kernels) find_kernels(data_of(image), name);

  const std::chrono::duration<double, std::milli> spent = std::chrono::steady_clock::now() - start;
  if (log_.is_on()) {
    log_.write(LogLevel::info,
               fmt::format("{} {} for {} in {:.1f} ms",
                           image.cache() == CacheUse::hit ? "the cache had" : "compiled",
                           request.source.name(), image.target(), spent.count()));
    for (const auto& warning : image.warnings()) log_.write(LogLevel::warning, to_text(warning));
    if (!image.log().empty()) log_.write(LogLevel::debug, image.log());
  }
  if (!options_.cache.record.empty() && !control.is_edit && needs_toolkit(request))
    state().recorder.add(request, headers.all());
  if (options.find_header) options.find_header = headers.repeating();
  return Image(
      shared_data_of(image), image.cache(),
      std::make_shared<const Recipe>(Recipe{std::move(request), result, current_directory()}));
}

void CompileService::run_later(std::function<void()> task) {
  auto& [compiler, recorder, threads] = state();
  // More threads than workers, as some wait for another's compile.
  threads.add(
      [this, task = std::move(task)] {
        const ServiceTask running(*this);
        task();
      },
      2 * compiler.parallelism() + 2);
}

Future<Image> CompileService::compile_async(BuildRequest request) {
  // Handlers run last to first, so this one does before a static object that owns this service
  // goes.
  if (!has_exit_handler_.exchange(true)) std::atexit([] { host_is_exiting = true; });
  auto promise = std::make_shared<Promise<Image>>();
  auto future = promise->future();
  run_later([this, promise, request = std::move(request)]() mutable {
    const CompileControl control{.is_stopped = [&] {
      if (is_ending_ && (host_is_exiting || !promise->has_readers())) promise->cancel();
      return promise->is_cancelled();
    }};
    try {
      control.throw_if_stopped();
      SharedResult result;
      promise->set_value(compile(std::move(request), control, result));
    } catch (...) {
      promise->set_exception(std::current_exception());
    }
  });
  return future;
}

std::vector<Image> CompileService::compile_all(std::vector<BuildRequest> requests) {
  std::vector<Future<Image>> futures;
  futures.reserve(requests.size());
  for (auto& request : requests) futures.push_back(compile_async(std::move(request)));
  try {
    for (const auto& future : futures) future.done(HUGE_VAL);
  } catch (...) {  // An interrupt.
    Pending<Image>::abandon(futures);
    throw;
  }

  std::vector<Image> images;
  std::vector<Diagnostic> diagnostics;
  std::set<std::string> said;  // The variants of one source tend to share a mistake.
  std::string log;
  for (const auto& future : futures) {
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

std::vector<Image> CompileService::compile_all(const std::vector<Job>& jobs,
                                               const Destination& destination) {
  std::vector<BuildRequest> requests;
  requests.reserve(jobs.size());
  for (const auto& job : jobs) requests.push_back({job.source, job.options, destination});
  return compile_all(std::move(requests));
}

void CompileService::warm(const std::vector<BuildRequest>& requests) {
  std::vector<Diagnostic> diagnostics;
  for (const auto& image : compile_all(requests)) {
    const auto& recipe = *recipe_of(image);
    if (!recipe.result || state().compiler.is_on_disk(recipe.request)) continue;
    const auto& obstacle = recipe.result->dependencies.obstacle();
    diagnostics.push_back(
        {.code = code::file_error,
         .message = fmt::format("the image for {} is not in the cache: {}", image.target(),
                                obstacle.empty() ? "the cache or its disk has no room" : obstacle),
         .file = recipe.request.source.name(),
         .fix = obstacle.empty() ? "make room, or raise CacheOptions::disk_bytes"
                                 : "change that, or take the request off the list"});
  }
  if (!diagnostics.empty()) throw Error(std::move(diagnostics));
}

}  // namespace cukiln::detail
