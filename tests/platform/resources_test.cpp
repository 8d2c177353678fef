#include "platform/resources.hpp"

#include <map>
#include "service/workers/concurrency_limit.hpp"

#include "support/support.hpp"

TEST_CASE("the count of workers follows the cores, the memory and the control groups") {
  const auto workers = [](const std::map<std::string, std::string>& files) {
    const test::Scratch root;
    root.write("proc/meminfo", "MemTotal: 1 kB\nMemAvailable:   67108864 kB\n");
    for (const auto& [name, text] : files) root.write(name, text);
    return cukiln::detail::workers_for(cukiln::detail::usable_resources(16, root.path()));
  };
  const std::pair<std::string, std::string> version_2{"proc/self/cgroup", "0::/job/step\n"};
  CHECK(workers({}) == 16);
  CHECK(workers({{"proc/meminfo", "MemAvailable:   1 kB\n"}}) == 1);
  CHECK(workers({version_2,
                 {"sys/fs/cgroup/job/step/cpu.max", "max 100000\n"},
                 {"sys/fs/cgroup/job/cpu.max", "250000 100000\n"}}) == 3);
  CHECK(workers({version_2,
                 {"sys/fs/cgroup/job/step/memory.max", "4294967296\n"},
                 {"sys/fs/cgroup/job/step/memory.stat", "anon 1073741824\nfile 3000000000\n"}}) ==
        4);
  CHECK(workers({{"proc/self/cgroup", "4:memory:/a\n2:cpu,cpuacct:/b\n"},
                 {"sys/fs/cgroup/memory/a/memory.limit_in_bytes", "9223372036854771712\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/b/cpu.cfs_quota_us", "-1\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/b/cpu.cfs_period_us", "100000\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n"},
                 {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}) == 2);
}
