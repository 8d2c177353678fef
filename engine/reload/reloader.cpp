#include "reload/reloader.hpp"

#include "diagnostics/report.hpp"

namespace cukiln::detail {
namespace {

ReloadOptions with_environment(ReloadOptions options) {
  if (!options.enabled) options.enabled = environment_flag("CUKILN_RELOAD").value_or(false);
  if (!options.quick) options.quick = environment_flag("CUKILN_RELOAD_QUICK").value_or(false);
  return options;
}

/// The callback may end the engine, so neither it nor the log belongs to one here.
void call_host(const std::function<void(const Reload&)> callback,  // NOLINT(performance-*)
               const Reload& outcome, const Log log) {             // NOLINT(performance-*)
  try {
    if (callback) callback(outcome);
  } catch (const std::exception& error) {
    log.write(LogLevel::warning, fmt::format("the reload's callback threw: {}", error.what()));
  } catch (...) {
    log.write(LogLevel::warning, "the reload's callback threw");
  }
}

}  // namespace

/// Keeps a follower going.
class Reloader::Subscription final : public Feed {
 public:
  Subscription(std::shared_ptr<Reloader> reloader, const Recipe& recipe)
      : follower(std::make_shared<Follower>(recipe, *reloader->compiler_)),
        reloader_(std::move(reloader)) {}
  ~Subscription() override {
    if (process_ != process_id()) return;  // A lock may be held by a thread that is not here.
    follower->stop();
    if (is_attended_) attend();
  }

  void attend() {
    if (process_ != process_id()) {
      fail(code::forked_process, "a module that was loaded before fork() does not reload",
           "make the engine after the fork");
    }
    reloader_->watcher_.get().attend(follower);
    is_attended_ = true;
  }
  Future<Reload> hand_in(std::string text) override {
    attend();
    auto outcome = follower->hand_in(std::move(text));
    attend();
    return outcome;
  }
  void report(Reload outcome) override {
    if (process_ != process_id()) return;
    follower->post(std::move(outcome));
    attend();
  }

  const std::shared_ptr<Follower> follower;

 private:
  const std::shared_ptr<Reloader> reloader_;
  const int process_ = process_id();
  std::atomic<bool> is_attended_{false};
};

Reloader::Reloader(ReloadOptions options, std::shared_ptr<EditCompiler> compiler)
    : options_(with_environment(std::move(options))), compiler_(std::move(compiler)) {
  // Whoever sets the variable has no callback to give, and must not edit in vain.
  if (*options_.enabled && !options_.callback && !compiler_->log().is_on() &&
      environment("CUKILN_RELOAD") == "1")
    standard_error_.emplace(LogOptions{.level = LogLevel::warning});
}

std::shared_ptr<ModuleState> Reloader::load(const std::shared_ptr<Device>& device,
                                            std::shared_ptr<const ImageData> image,
                                            const Recipe* recipe, LoadSettings settings) {
  using enum ModuleState::Swapping;
  const auto swapping = options_.manual ? on_request : at_next_use;
  const auto make_module = [&] {
    return std::make_shared<ModuleState>(device, image, shared_.load(*device, image, settings),
                                         settings, swapping);
  };
  if (!*options_.enabled || recipe == nullptr) return make_module();

  auto subscription = std::make_unique<Subscription>(shared_from_this(), *recipe);
  auto& feed = *subscription;
  // An embedded source is often older than its file.
  auto first = feed.follower->catch_up();
  if (first && first->image) image = shared_data_of(*first->image);
  settings.replaceable = true;
  auto module = make_module();
  feed.follower->listen([this, &state = *module, &follower = *feed.follower](
                            Reload& outcome, const Source* source, bool is_awaited) {
    if (outcome.quick && !state.stage_quick(outcome, *source)) {
      return compiler_->log().write(
          LogLevel::info,
          fmt::format("{} waits for its full build, as the quick one cannot stand in",
                      outcome.source));
    }
    if (outcome.image && source != nullptr && !outcome.quick)
      outcome = state.stage(outcome, *source);
    announce(outcome, is_awaited, follower);
  });
  if (options_.quick == true) feed.follower->use_quick_tier();
  module->feed = std::move(subscription);
  if (first && !first->image) feed.follower->post(std::move(*first));
  if (feed.follower->has_files()) feed.attend();

  const std::lock_guard lock(mutex_);
  if (modules_.size() == modules_.capacity())
    std::erase_if(modules_, [](const auto& known) { return known.expired(); });
  modules_.push_back(module);
  return module;
}

void Reloader::announce(const Reload& outcome, bool is_awaited, const Follower& follower) const {
  const auto log = standard_error_ && !is_awaited ? *standard_error_ : compiler_->log();
  if (outcome.image) {
    log.write(LogLevel::info, fmt::format("reloading {}{}", outcome.source,
                                          outcome.quick ? " from a quick build" : ""));
    for (const auto& warning : outcome.diagnostics) {
      if (warning.code == code::lost_value) log.write(LogLevel::warning, to_text(warning));
    }
  } else {
    log.write(LogLevel::warning, fmt::format("{} keeps its last good code:\n{}", outcome.source,
                                             Error(outcome.diagnostics).what()));
  }
  // The log's sink may have dropped the module, and this with it.
  if (!follower.has_stopped()) call_host(options_.callback, outcome, log);
}

std::size_t Reloader::apply() {
  std::unique_lock lock(mutex_);
  const auto modules = modules_;
  lock.unlock();
  std::size_t count = 0;
  for (const auto& known : modules) {
    if (const auto module = known.lock(); module && module->swap()) ++count;
  }
  return count;
}

std::shared_ptr<void> Reloader::watch(const Recipe& recipe,
                                      std::function<void(const Reload&)> callback) {
  auto subscription = std::make_shared<Subscription>(shared_from_this(), recipe);
  subscription->follower->listen(
      [callback = std::move(callback), log = compiler_->log()](
          Reload& outcome, const Source*, bool) { call_host(callback, outcome, log); });
  subscription->follower->hand_in(std::nullopt);
  subscription->attend();
  return subscription;
}

}  // namespace cukiln::detail
