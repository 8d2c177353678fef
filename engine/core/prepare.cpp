#include "cukiln/prepare.hpp"

#include <algorithm>
#include <exception>
#include <map>

#include "core/engine_parts.hpp"
#include "core/open_device.hpp"
#include "platform/process.hpp"
#include "platform/thread_pool.hpp"

namespace cukiln::detail {
namespace {

/// Runs `work(0)` to `work(count - 1)` at once, and throws what the first of them threw.
void for_each_at_once(std::size_t count, const std::function<void(std::size_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
  {
    ThreadPool tasks;
    for (std::size_t i = 0; i < count; ++i) {
      const auto task = [&, i] {
        try {
          work(i);
        } catch (...) {
          failures[i] = std::current_exception();
        }
      };
      tasks.add(task, 64);
    }
  }
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

std::vector<std::string> choices_in(const std::string& setting) {
  if (!setting.empty() && setting != "auto") return split_devices(setting);
  std::vector<std::string> numbers;
  try {
    for (const auto& gpu : devices()) numbers.push_back(std::to_string(gpu.index));
  } catch (const Error&) {
    return {setting};  // Opening it says why there is none, or emulates.
  }
  return numbers;
}

/// The images of all the jobs, for each device. The devices share the service.
std::vector<std::vector<Image>> compile_for_each(CompileService& compile_service,
                                                 const std::vector<Job>& jobs,
                                                 const std::vector<Destination>& destinations) {
  std::vector<Destination> distinct;
  std::vector<std::size_t> places;
  for (const auto& wanted : destinations) {
    const auto same = std::find_if(distinct.begin(), distinct.end(), [&](const Destination& known) {
      return known.architecture == wanted.architecture && known.facts == wanted.facts;
    });
    places.push_back(same - distinct.begin());
    if (same == distinct.end()) distinct.push_back(wanted);
  }
  // Two models of one architecture share a compile too, unless the job reads where they differ.
  std::vector<BuildRequest> requests;
  for (const auto& job : jobs) {
    for (const auto& destination : distinct)
      requests.push_back({job.source, job.options, destination});
  }
  const auto images = compile_service.compile_all(std::move(requests));
  std::vector<std::vector<Image>> of_device(destinations.size());
  for (std::size_t device = 0; device < destinations.size(); ++device) {
    for (std::size_t job = 0; job < jobs.size(); ++job)
      of_device[device].push_back(images[job * distinct.size() + places[device]]);
  }
  return of_device;
}

}  // namespace
}  // namespace cukiln::detail

namespace cukiln::inline CUKILN_RELEASE {

std::vector<PreparedDevice> prepare_devices(const std::vector<Job>& jobs,
                                            const EngineOptions& options) {
  using namespace detail;
  const auto choices =
      choices_in(options.device.empty() ? environment("CUKILN_DEVICE") : options.device);
  std::vector<EngineParts> parts(choices.size());
  const Log log(options.log);
  for_each_at_once(parts.size(),
                   [&](std::size_t i) { parts[i].device = open_device(choices[i], log); });

  // The driver decides which toolkit serves, so GPUs and emulators cannot share a service.
  std::map<bool, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < parts.size(); ++i)
    groups[parts[i].device->info().emulated].push_back(i);
  std::vector<std::vector<Image>> images(parts.size());
  for (const auto& [emulated, members] : groups) {
    const auto compile_service = compile_service_for(*parts[members[0]].device, options);
    std::vector<Destination> destinations;
    for (const auto i : members) {
      parts[i].compile_service = compile_service;
      destinations.push_back(destination_of(*parts[i].device));
    }
    auto compiled = compile_for_each(*compile_service, jobs, destinations);
    for (std::size_t k = 0; k < members.size(); ++k) images[members[k]] = std::move(compiled[k]);
  }

  std::vector<PreparedDevice> prepared;
  prepared.reserve(parts.size());
  for (const auto& part : parts) prepared.push_back({part.assemble(options), {}});
  for_each_at_once(prepared.size(), [&](std::size_t i) {
    auto& [engine, modules] = prepared[i];
    for (const auto& image : images[i]) modules.push_back(engine.load(image));
  });
  return prepared;
}

}  // namespace cukiln::inline CUKILN_RELEASE
