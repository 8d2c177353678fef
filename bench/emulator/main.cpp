// The emulator's time, as a ratio to a loop on the host and to PoCL in the same run, and its
// memory. Usage: bench_emulator [ROUNDS [WORKLOAD]]
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cukiln/cukiln.hpp>
#include <functional>
#include <stdexcept>

#include "measure.hpp"
#include "opencl.hpp"
#include "workloads.hpp"

namespace {

using bench::Words;
using bench::Workload;

/// The emulator uses the cores that the calling thread may run on.
void keep_to_core(int core) {
  cpu_set_t one{};
  CPU_SET(core, &one);
  sched_setaffinity(0, sizeof(one), &one);
}

template <class Action>
double on_one_core(const Action& action) {
  cpu_set_t all;
  sched_getaffinity(0, sizeof(all), &all);
  keep_to_core(sched_getcpu());
  const double time = action();
  sched_setaffinity(0, sizeof(all), &all);
  return time;
}

/// The time for each launch when every core runs one, in a process of its own. That is the most
/// that the machine gives: cores that share hardware or power slow each other down.
template <class Launch>
double on_each_core(const Launch& launch) {
  struct Shared {
    std::atomic<int> ready;
    std::atomic<double> speed;
  };
  auto* shared = static_cast<Shared*>(
      mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  cpu_set_t all;
  sched_getaffinity(0, sizeof(all), &all);
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (!CPU_ISSET(core, &all) || fork() != 0) continue;
    keep_to_core(core);
    shared->speed += 1 / launch([&] {
                       for (++shared->ready; shared->ready < CPU_COUNT(&all);) sched_yield();
                     });
    _exit(0);
  }
  for (int left = CPU_COUNT(&all); left > 0; --left) waitpid(-1, nullptr, 0);
  const double time = 1 / shared->speed;
  munmap(shared, sizeof(Shared));
  return time;
}

/// Fused multiplications change a few points at the edge of Mandelbrot's set.
void require_agreement(const Workload& workload, const Words& found, const Words& wanted) {
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto number = std::bit_cast<float>(wanted[i]);
    const bool is_close =
        std::abs(std::bit_cast<float>(found[i]) - number) <= 1 + std::abs(number) / 1000;
    wrong += (workload.gives_floats ? is_close : found[i] == wanted[i]) ? 0 : 1;
  }
  if (wrong > wanted.size() / 300)
    throw std::runtime_error(workload.name + std::string(" is wrong"));
}

enum Variant { host, peer, plain, checked, all_cores, each_core, variant_count };
using Times = std::array<double, variant_count>;

/// Each round times every variant once, on new buffers.
Times measure(const cukiln::Engine& engine, const cukiln::Source& source, const Workload& workload,
              const bench::Pocl* pocl, int rounds) {
  Words wanted(workload.output_words);
  const auto emulate = [&](
                           bool with_checks, const std::function<void()>& await_start = [] {}) {
    const auto kernel = engine.kernel(source, workload.name, {.checked = with_checks});
    const auto input = engine.upload(workload.input);
    const auto output = engine.upload(Words(wanted.size()));
    const auto& [threads, block] = std::pair(workload.threads, workload.block);
    await_start();
    const double time = bench::milliseconds([&, &threads = threads, &block = block] {
      kernel({.threads = {threads[0], threads[1]}, .block = {block[0], block[1]}},
             static_cast<void*>(input.data()), static_cast<void*>(output.data()), workload.n);
    });
    require_agreement(workload, output.download(), wanted);
    return time;
  };
  std::array<std::vector<double>, variant_count> times;
  for (int round = 0; round < rounds; ++round) {
    times[host].push_back(
        bench::milliseconds([&] { workload.on_host(workload.input, wanted, workload.n); }));
    auto found = wanted;
    times[peer].push_back(pocl != nullptr ? pocl->run(workload, found) : NAN);
    require_agreement(workload, found, wanted);
    times[plain].push_back(on_one_core([&] { return emulate(false); }));
    times[all_cores].push_back(emulate(false));
    times[each_core].push_back(
        on_each_core([&](const auto& start) { return emulate(false, start); }));
    if (round % 3 == 0) times[checked].push_back(on_one_core([&] { return emulate(true); }));
  }
  Times medians{};
  std::transform(times.begin(), times.end(), medians.begin(), bench::median);
  return medians;
}

void print_row(const char* name, const Times& ms) {
  std::printf("%-12s %8.1f %8.1f %9.1f %8.2f %8.2f %8.1f %8.1f %8.1f\n", name, ms[host], ms[peer],
              ms[plain], ms[plain] / ms[host], ms[plain] / ms[peer], ms[checked] / ms[plain],
              ms[plain] / ms[all_cores], ms[plain] / ms[each_core]);
}

/// Its first launch decodes a kernel.
void measure_small_launches(const cukiln::Engine& engine) {
  const auto text =
      "__global__ void k(float a, float* x, int n) {"
      "  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) x[i] *= a; }";
  const auto x = engine.zeros<float>(256);
  std::vector<double> times;
  for (int i = 0; i < 15; ++i) {
    const auto kernel = engine.kernel({std::to_string(i) + ".cu", text}, "k");
    times.push_back(1000 * bench::milliseconds([&] { kernel(cukiln::threads(256), 2, x, 256); }));
  }
  std::printf("first launch of a small kernel: %.0f us; of the process's first, %.0f us\n",
              bench::median(times), times[0]);

  const auto kernel = engine.kernel({"k.cu", text}, "k", {.checked = true});
  for (const int blocks : {1 << 8, 1 << 20}) {
    kernel({.grid = blocks, .block = 256}, 0, nullptr, 0);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("peak memory after a checked grid of %d blocks: %ld KiB\n", blocks,
                usage.ru_maxrss);
  }
}

}  // namespace

int main(int count, char** arguments) try {
  const int rounds = count > 1 ? std::stoi(arguments[1]) : 7;
  const std::string only = count > 2 ? arguments[2] : "";
  const cukiln::Engine engine({.device = "emulator"});
  if (only.empty()) measure_small_launches(engine);
  const auto pocl = bench::Pocl::open();

  std::puts(
      "              host ms  PoCL ms  emulated   x host   x PoCL  checked    cores  at most");
  const auto workloads = bench::ordinary_workloads();
  Times mean;
  mean.fill(1);
  for (const auto& workload : workloads) {
    if (!only.empty() && only != workload.name) continue;
    const auto times =
        measure(engine, {"bench.cu", bench::cuda_kernels()}, workload, pocl.get(), rounds);
    print_row(workload.name, times);
    for (std::size_t i = 0; i < mean.size(); ++i)
      mean[i] *= std::pow(times[i], 1.0 / static_cast<double>(workloads.size()));
  }
  if (only.empty()) print_row("mean", mean);
  if (const auto tensor = bench::tensor_workload(); only.empty() || only == tensor.name)
    print_row(tensor.name,
              measure(engine, {"tensor.cu", bench::tensor_kernel()}, tensor, nullptr, rounds));
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
