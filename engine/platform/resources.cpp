#include "platform/resources.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "diagnostics/codes.hpp"
#include "diagnostics/text.hpp"
#include "platform/descriptor.hpp"
#include "platform/files.hpp"

namespace cukiln::detail {
namespace {

std::string kernel_text(const std::string& path) {
  return read_head(path, 8192);
}

/// Nothing for "max" and "-1", which mean no limit.
std::optional<std::uint64_t> number_in(std::string_view text, int position = 0) {
  for (; position > 0; --position) text.remove_prefix(text.find(' ') + 1);
  text = trim(text);
  return parse_unsigned(text.substr(0, text.find(' ')));
}

/// Reads the files of both versions of control groups; a group has only those of its own.
void apply_limits(const std::string& group, Resources& resources) {
  const auto text = [&group](const char* name) {
    return std::string(trim(kernel_text(group + "/" + name)));
  };
  for (const auto& share :
       {text("cpu.max"), text("cpu.cfs_quota_us") + " " + text("cpu.cfs_period_us")}) {
    const auto quota = number_in(share);
    const auto period = number_in(share, 1).value_or(0);
    if (quota && period > 0)
      resources.cores = std::min(resources.cores, (*quota + period - 1) / period);
  }
  const auto usage = "\n" + text("memory.stat");
  const auto used = number_in(between(usage, "\nanon ", "\n"))
                        .value_or(number_in(between(usage, "\ntotal_rss ", "\n")).value_or(0));
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto limit = number_in(text(name)))
      resources.memory_bytes = std::min(resources.memory_bytes, *limit - std::min(*limit, used));
  }
}

}  // namespace

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : CPU_SETSIZE;
}

Resources usable_resources(unsigned cores, const std::string& root) {
  const auto kib = number_in(between(kernel_text(root + "/proc/meminfo"), "MemAvailable:", "\n"));
  Resources resources{cores, kib ? *kib << 10 : UINT64_MAX};
  const auto groups = kernel_text(root + "/proc/self/cgroup");
  for (std::string_view rest = groups; !rest.empty();) {
    const auto line = take_line(rest);  // "4:memory:/path", or "0::/path" in version 2.
    const auto controllers = between(line, ":", ":");
    if (!controllers.empty() && !contains(controllers, "cpu") && controllers != "memory") continue;
    for (std::string path(line.substr(std::min(line.find('/'), line.size())));;
         path = directory_of(path)) {
      apply_limits(fmt::format("{}/sys/fs/cgroup/{}{}", root, controllers, path), resources);
      if (path == directory_of(path)) break;
    }
  }
  return resources;
}

std::optional<Diagnostic> reached_limit(std::size_t library_bytes) {
  rlimit limit{};
  std::array<Descriptor, 4> spare;
  for (auto& file : spare) {
    file = Descriptor(open("/", O_PATH | O_CLOEXEC));
    if (file || errno != EMFILE) continue;
    getrlimit(RLIMIT_NOFILE, &limit);
    return Diagnostic{.code = code::resource_limit,
                      .message = fmt::format("this process has reached its limit of {} open files",
                                             limit.rlim_cur),
                      .fix = "close some, or raise the limit (ulimit -n)"};
  }
  spare.front() = Descriptor();
  const auto mapped = number_in(kernel_text("/proc/self/statm")).value_or(0) * getpagesize();
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur >= mapped + library_bytes)
    return std::nullopt;
  return Diagnostic{
      .code = code::resource_limit,
      .message = fmt::format("the limit of {} MiB of address space leaves no room for the compiler",
                             limit.rlim_cur >> 20),
      .fix = "raise the limit (ulimit -v) to 2 GiB or more"};
}

std::size_t resident_bytes_of(int pid) {
  return number_in(kernel_text(fmt::format("/proc/{}/statm", pid)), 1).value_or(0) * getpagesize();
}

}  // namespace cukiln::detail
