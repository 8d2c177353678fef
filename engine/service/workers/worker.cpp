#include "service/workers/worker.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "diagnostics/text.hpp"
#include "platform/host_call.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {
namespace {

/// Ends a wait for a worker at its limits. A step counts for `wait_step` at most, so time in which
/// the host is stopped, or runs its own code, does not count. A signal may cut a step short.
Channel::Patience patience_with(const Child& child, const WorkOrder& limits,
                                const CompileControl& control) {
  using Clock = Worker::Clock;
  return [&child, &limits, &control, spent = Clock::duration(), last = Clock::now()]() mutable {
    control.throw_if_stopped();
    const auto now = Clock::now();
    spent += std::min<Clock::duration>(now - std::exchange(last, now), wait_step);
    if (limits.milliseconds > 0 && spent > std::chrono::milliseconds(limits.milliseconds))
      throw WorkerFailure{WorkerFailure::Kind::time};
    if (limits.memory_bytes > 0 && child.resident_bytes() > limits.memory_bytes)
      throw WorkerFailure{WorkerFailure::Kind::memory};
    return child.is_alive();
  };
}

}  // namespace

Worker::Worker(const WorkerProgram& program, const CompileControl& control) {
  const auto problem = start(program.path(), control);
  if (problem.empty()) return;
  const auto first = program.first_version();
  if (first.empty() || !start(first, control).empty()) throw NoWorker{problem};
}

std::string Worker::start(const std::string& program, const CompileControl& control) try {
  // Only tunables have malloc ask for huge pages each time that its heap grows, and keep more of
  // NVRTC's small blocks at hand. The C library reads every such variable in turn, so the user's
  // own has the last word.
  constexpr auto tunables = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.tcache_count=1000";
  child_ = std::make_unique<Child>(std::vector{program, std::string(build_id())},
                                   std::vector<std::string>{tunables});
  const WorkOrder limits{.milliseconds = 30'000};
  if (child_->channel().receive(patience_with(*child_, limits, control))) return {};
  const auto output = child_->take_output();
  std::string_view said = output;
  return said.empty() ? program + " ends at once"
                      : fmt::format("{} ends at once: {}", program, take_line(said));
} catch (const std::system_error& error) {
  return fmt::format("cannot start {}: {}", program, error.code().message());
} catch (const WorkerFailure&) {
  return program + " does not answer";
}

std::string Worker::exchange(const WorkOrder& order, message::Kind kind, std::string_view body,
                             const FindHeader& find_header, const CompileControl& control) {
  const auto& channel = child_->channel();
  if (std::exchange(precompiling_, false)) channel.receive(patience_with(*child_, order, control));
  child_->take_output();
  const auto patience = patience_with(*child_, order, control);
  channel.send(message::order, encode(order), patience);
  channel.send(kind, body, patience);
  std::optional<std::vector<std::string>> headers;
  while (auto next = channel.receive(patience)) {
    if (next->kind == message::report) return std::move(next->body);
    if (next->kind == message::out_of_time) throw WorkerFailure{WorkerFailure::Kind::time};
    if (next->kind == message::out_of_memory) throw WorkerFailure{WorkerFailure::Kind::memory};
    if (next->kind == message::reads_header) {
      auto& paths = headers ? *headers : headers.emplace();
      if (!next->body.empty()) paths.push_back(next->body);
    } else {
      control.throw_if_stopped();
      const auto text = find_header(next->body);
      channel.send(text ? message::header : message::no_header, text.value_or(""), patience);
    }
  }
  throw WorkerFailure{WorkerFailure::Kind::death, child_->ending_signal(), child_->take_output(),
                      headers};
}

WorkReport Worker::compile(const WorkOrder& order, std::string_view request,
                           const FindHeader& find_header, const CompileControl& control) {
  return decode<WorkReport>(exchange(order, message::request, request, find_header, control))
      .value();
}

std::string Worker::try_input(const WorkOrder& order, std::string_view input) {
  return exchange(order, message::trial, input, {}, {});
}

void Worker::precompile() {
  precompiling_ = child_->channel().send(message::precompile, {}, [] { return false; });
}

bool Worker::is_precompiling() {
  const auto& channel = child_->channel();
  if (precompiling_ && channel.wait({})) {
    channel.receive([] { return false; });
    precompiling_ = false;
  }
  return precompiling_;
}

}  // namespace cukiln::detail
