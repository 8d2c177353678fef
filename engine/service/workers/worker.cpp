#include "service/workers/worker.hpp"

#include <system_error>
#include <utility>

#include "diagnostics/text.hpp"
#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/process.hpp"
#include "service/build_id.hpp"
#include "service/codec.hpp"

namespace cukiln::detail {

std::string worker_program(const WorkerOptions& options) {
  if (!options.program.empty()) return options.program;
  if (auto named = environment("CUKILN_WORKER_PROGRAM"); !named.empty()) return named;
  auto beside = own_directory() + "/cukiln-worker";
  if (is_file(beside)) return beside;
  // With cukiln linked into the host, the worker is where the shared library would be.
  auto directories = library_search_path();
  directories.insert(directories.begin(), directory_of(own_directory()) + "/lib");
  for (const auto& directory : directories) {
    if (auto program = directory + "/cukiln-worker"; is_file(program)) return program;
  }
  return beside;
}

Worker::Worker(const WorkerOptions& options) : options_(options) {
  const auto program = worker_program(options);
  try {
    child_.emplace(std::vector{program, std::string(build_id())});
  } catch (const std::system_error& error) {
    throw NoWorker{fmt::format("cannot start {}: {}", program, error.code().message())};
  }
  const auto& channel = child_->channel();
  const auto start = Clock::now();
  while (!channel.wait(std::chrono::seconds(1))) {
    if (Clock::now() - start > std::chrono::seconds(30))
      throw NoWorker{program + " does not answer"};
  }
  if (channel.receive()) return;
  const auto output = child_->take_output();
  std::string_view said = output;
  throw NoWorker{
      fmt::format("{} ends at once{}{}", program, said.empty() ? "" : ": ", take_line(said))};
}

Channel::Message Worker::receive(Clock::time_point start, const std::atomic<bool>* stop) {
  const auto& channel = child_->channel();
  while (!channel.wait(std::chrono::milliseconds(20))) {
    if (stop != nullptr && *stop) throw Stopped{};
    const std::chrono::duration<double> spent = Clock::now() - start;
    if (options_.timeout_seconds > 0 && spent.count() > options_.timeout_seconds)
      throw WorkerFailure{WorkerFailure::Kind::time};
    if (options_.memory_bytes > 0 && child_->resident_bytes() > options_.memory_bytes)
      throw WorkerFailure{WorkerFailure::Kind::memory};
  }
  if (auto next = channel.receive()) return std::move(*next);
  throw WorkerFailure{WorkerFailure::Kind::death, child_->ending_signal(), child_->take_output()};
}

WorkReport Worker::compile(const WorkOrder& order, std::string_view request,
                           const FindHeader& find_header, const std::atomic<bool>* stop) {
  if (std::exchange(precompiling_, false)) receive(Clock::now(), stop);
  const auto& channel = child_->channel();
  child_->take_output();
  auto start = Clock::now();
  channel.send(message::order, encode(order));
  channel.send(message::request, request);
  for (;;) {
    const auto next = receive(start, stop);
    if (next.kind == message::report) return decode<WorkReport>(next.body).value();
    const auto asked = Clock::now();
    const auto text = find_header(next.body);
    channel.send(text ? message::header : message::no_header, text.value_or(""));
    start += Clock::now() - asked;  // The host's own time does not count.
  }
}

void Worker::precompile() {
  precompiling_ = child_->channel().send(message::precompile);
}

bool Worker::is_precompiling() {
  const auto& channel = child_->channel();
  if (precompiling_ && channel.wait({})) {
    channel.receive();
    precompiling_ = false;
  }
  return precompiling_;
}

bool Worker::is_bloated() const {
  return options_.memory_bytes > 0 && child_->resident_bytes() > options_.memory_bytes / 2;
}

}  // namespace cukiln::detail
