#include "platform/fork.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <mutex>
#include <set>
#include <tuple>
#include <vector>

#include "diagnostics/report.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {

struct KeptDescriptor::State {
  using Identity = std::tuple<dev_t, ino_t, int>;

  Identity current_identity() const {
    struct stat status {};
    fstat(file.number(), &status);
    return {status.st_dev, status.st_ino, fcntl(file.number(), F_GETSIG)};
  }
  bool is_ours() const { return file && current_identity() == identity; }
  void close() {
    if (!is_ours()) file.release();
    file = Descriptor();
  }

  Descriptor file;
  Identity identity{};
  const Descriptor none{};
};

struct ForkHandlers {
  static ForkHandlers& get() {
    static auto& handlers = process_static<ForkHandlers>();
    return handlers;
  }

  ForkHandlers() {
    pthread_atfork([] { get().gate.lock(), get().mutex.lock(); },
                   [] { get().mutex.unlock(), get().gate.unlock(); }, [] { get().enter_child(); });
  }

  void enter_child() {
    ForkWatch::in_child_ = is_watched.load();
    if (tool_calls > 0) tools_are_locked = true;
    for (auto* kept : closed_in_child) kept->close();
    for (const auto renew : renewals) renew();
    ++generation;
    mutex.unlock();
    std::construct_at(&gate);  // It knows its holder by a number that the child does not have.
  }

  /// glibc lets readers in while a writer waits, so `NoFork` can be nested.
  std::shared_mutex gate;
  std::vector<void (*)()> renewals;
  std::atomic<unsigned> generation{0};
  std::mutex mutex;
  std::set<KeptDescriptor::State*> closed_in_child;
  unsigned serial = 0;
  std::atomic<bool> is_watched{false};
  std::atomic<int> tool_calls{0};
  std::atomic<bool> tools_are_locked{false};
};

namespace {

// Later, a fork could come in the middle of making them.
[[maybe_unused]] const ForkHandlers& handlers_at_load = ForkHandlers::get();

}  // namespace

std::atomic<bool> ForkWatch::in_child_{false};

void ForkWatch::start() {
  ForkHandlers::get().is_watched = true;
}

void NoFork::begin() {
  ForkHandlers::get().gate.lock_shared();
}

void NoFork::end() {
  ForkHandlers::get().gate.unlock_shared();
}

LosableMutex::LosableMutex() : generation_(ForkHandlers::get().generation.load()) {}

bool LosableMutex::is_lost() {
  auto& handlers = ForkHandlers::get();
  if (generation_ == handlers.generation) return is_lost_;
  const std::lock_guard first(handlers.mutex);
  if (generation_ != handlers.generation) {
    is_lost_ = !std::unique_lock(*this, std::try_to_lock);
    generation_ = handlers.generation.load();
  }
  return is_lost_;
}

void renew_in_child(void (*renew)()) {
  auto& handlers = ForkHandlers::get();
  const std::lock_guard lock(handlers.mutex);
  handlers.renewals.push_back(renew);
}

ToolCall::ToolCall() {
  if (ForkHandlers::get().tools_are_locked) {
    fail(code::forked_process,
         "this process was forked while another thread ran the compiler, which is now locked",
         "compile in workers (WorkerOptions::count above 0), or fork between compiles");
  }
  ++ForkHandlers::get().tool_calls;
}

ToolCall::~ToolCall() {
  --ForkHandlers::get().tool_calls;
}

KeptDescriptor::KeptDescriptor() : state_(std::make_unique<State>()) {}

KeptDescriptor::KeptDescriptor(const std::function<Descriptor()>& open, InChild in_child)
    : KeptDescriptor() {
  auto& handlers = ForkHandlers::get();
  const std::lock_guard lock(handlers.mutex);
  auto& file = state_->file;
  file = above_standard_streams(open());
  if (!file) return;
  // All of inotify's and eventfd's files share one inode, so a setting tells them apart. No signal
  // is ever sent, as the file is not asynchronous.
  fcntl(file.number(), F_SETSIG, 1 + handlers.serial++ % 64);
  state_->identity = state_->current_identity();
  if (in_child == InChild::closed) handlers.closed_in_child.insert(state_.get());
}

KeptDescriptor::KeptDescriptor(KeptDescriptor&& other) noexcept : KeptDescriptor() {
  state_.swap(other.state_);
}

KeptDescriptor& KeptDescriptor::operator=(KeptDescriptor&& other) noexcept {
  state_.swap(other.state_);
  return *this;
}

KeptDescriptor::~KeptDescriptor() {
  auto& handlers = ForkHandlers::get();
  const std::lock_guard lock(handlers.mutex);
  handlers.closed_in_child.erase(state_.get());
  state_->close();
}

const Descriptor& KeptDescriptor::get() const {
  return state_->is_ours() ? state_->file : state_->none;
}

}  // namespace cukiln::detail
