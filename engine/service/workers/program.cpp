#include "service/workers/program.hpp"

#include <fcntl.h>

#include <mutex>

#include "platform/files.hpp"
#include "platform/library.hpp"
#include "platform/process_static.hpp"

namespace cukiln::detail {
namespace {

std::string installed_worker() {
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

}  // namespace

WorkerProgram::Held::Held(std::string program)
    : path(std::move(program)),
      file([this] { return Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)); },
           KeptDescriptor::InChild::open) {}

WorkerProgram::WorkerProgram(const std::string& named) {
  if (!named.empty()) {
    held_ = std::make_shared<const Held>(absolute_path(named));
    return;
  }
  struct Installed {
    std::mutex mutex;
    std::weak_ptr<const Held> held;
  };
  static auto& of_process = process_static<PerProcess<Installed>>();
  auto& [mutex, held] = of_process.get();
  const std::lock_guard lock(mutex);
  held_ = held.lock();
  if (!held_) held = held_ = std::make_shared<const Held>(installed_worker());
}

std::string WorkerProgram::first_version() const {
  const auto& file = held_->file.get();
  return file ? file.path() : "";
}

}  // namespace cukiln::detail
