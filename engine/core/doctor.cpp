#include "cukiln/doctor.hpp"

#include <algorithm>

#include "compile/tools/lazy_toolkit.hpp"
#include "cukiln/device.hpp"
#include "device/cuda/driver.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "service/cache/cache_places.hpp"
#include "service/compile_service.hpp"
#include "service/workers/concurrency_limit.hpp"
#include "service/workers/worker.hpp"
#include "toolkit/packages.hpp"

namespace cukiln::inline CUKILN_RELEASE {
namespace {

class MachineCheck {
 public:
  MachineReport run(const CompilerOptions& options) && {
    detail::Version driver;
    std::vector<DeviceInfo> gpus;
    attempt("driver", [&] {
      const auto& loaded = detail::cuda::Driver::get();
      driver = loaded.version;
      return fmt::format("for CUDA {}, {}", to_string(driver), loaded.path);
    });
    if (driver.major != 0) {
      attempt("GPUs", [&] { return std::to_string((gpus = devices()).size()); });
    }
    if (!gpus.empty())
      driver =
          detail::newest_cuda_for(detail::parse_target(gpus[0].architecture).architecture, driver);
    for (const auto& gpu : gpus) {
      report_.facts.push_back(
          {fmt::format("GPU {}", gpu.index),
           fmt::format("{}, {}, {} multiprocessors, {} MiB", gpu.name, gpu.architecture,
                       gpu.multiprocessors, gpu.memory_bytes >> 20)});
    }

    detail::LazyToolkit tools(
        detail::ToolSettings{detail::search_places(options.toolkit_dir), driver});
    const bool has_nvrtc = attempt("NVRTC", [&] {
      return fmt::format("{}, {}", to_string(tools.toolkit().info().version),
                         tools.toolkit().nvrtc_path());
    });
    if (has_nvrtc) {
      examine_toolkit(tools, gpus);
      try_compile(tools.toolkit().info(), options, driver);
    }
    examine_cache(options.cache);
    return std::move(report_);
  }

 private:
  /// Records what `examine` returns, or the reason that it throws.
  template <class Examine>
  bool attempt(std::string topic, const Examine& examine) {
    try {
      auto text = examine();
      report_.facts.push_back({std::move(topic), std::move(text)});
      return true;
    } catch (const Error& error) {
      report_.facts.push_back({std::move(topic), "not usable"});
      report_.diagnostics.insert(report_.diagnostics.end(), error.diagnostics().begin(),
                                 error.diagnostics().end());
      return false;
    }
  }

  void examine_toolkit(detail::LazyToolkit& tools, const std::vector<DeviceInfo>& gpus) {
    const auto& toolkit = tools.toolkit();
    if (const auto missing = detail::describe_missing(toolkit.info().abilities); !missing.empty())
      report_.facts.push_back({"lacks", detail::join(missing)});
    for (int number = 0; const auto& other : toolkit.passed_over()) {
      report_.facts.push_back({fmt::format("passed over {}", ++number),
                               fmt::format("{}, as {}", other.nvrtc, other.passed_over)});
    }
    has_linker_ = attempt("nvJitLink", [&] {
      return fmt::format("{}, {}", to_string(toolkit.linker().version), toolkit.linker().path);
    });
    attempt("headers", [&] {
      const auto& [directories, version, is_whole] = toolkit.headers();
      for (const char* header : {"cuda.h", "cuda/std/type_traits", "curand_kernel.h"}) {
        if (detail::is_in_absent_package(header, directories))
          detail::fail(toolkit.missing(header));
      }
      return fmt::format("{}, {}", version ? to_string(*version) : "unknown release",
                         detail::join(directories));
    });
    if (const auto mismatch = toolkit.header_mismatch()) report_.diagnostics.push_back(*mismatch);
    for (const auto& gpu : gpus) {
      attempt(fmt::format("target {}", gpu.index), [&] {
        const auto target = tools.target_for({detail::parse_target(gpu.architecture).architecture});
        if (target.warning) report_.diagnostics.push_back(*target.warning);
        return to_string(target);
      });
    }
  }

  void try_compile(const detail::ToolkitInfo& toolkit, CompilerOptions options,
                   detail::Version driver) {
    const auto& known = toolkit.architectures;
    options.cache.enabled = false;
    const auto compile_service = detail::CompileService::make(options, driver);
    // CUDA 12.9 warns of those before it.
    const auto first = std::lower_bound(known.begin(), known.end(), 75);
    const detail::Target oldest{{first != known.end() ? *first : 0}};
    const auto compile = [&](const char* text, const Options& with) {
      return compile_service->compile({{"doctor.cu", text}, with, {oldest.architecture, oldest}})
          .warnings();
    };
    constexpr auto kernel = "__global__ void k(int* x) { *x = 1; }";
    std::string workers;
    const bool compiles = attempt("compiles", [&] {
      const auto warnings = compile(kernel, {});
      report_.diagnostics.insert(report_.diagnostics.end(), warnings.begin(), warnings.end());
      const auto& chosen = compile_service->options().workers;
      const auto count = chosen.count.value_or(detail::ConcurrencyLimit().count());
      const bool is_missing = std::any_of(
          warnings.begin(), warnings.end(),
          [](const auto& warning) { return warning.code == detail::code::missing_worker; });
      workers = count == 0 || is_missing
                    ? "none: the host compiles"
                    : fmt::format("up to {}, {}", count, compile_service->worker_program().path());
      return fmt::format("for sm_{} to sm_{}", known.front(), known.back());
    });
    if (!compiles) return;
    if (has_linker_) {
      attempt("links", [&] {
        compile("__device__ int f(); __global__ void k(int* x) { *x = f(); }",
                {.link = {{"f.cu", "__device__ int f() { return 1; }"}}});
        return "yes";
      });
    }
    attempt("checked builds", [&] {
      for (const auto& warning : compile(kernel, {.checked = true})) {
        if (warning.code != detail::code::unchecked_code) continue;
        auto error = warning;
        error.severity = Severity::error;
        detail::fail(std::move(error));
      }
      return "yes";
    });
    report_.facts.push_back({"workers", workers});
  }

  void examine_cache(const CacheOptions& options) {
    const auto usable = attempt("cache", [&] {
      const auto info = detail::CachePlaces::of(detail::resolved(options))
                            .inspect(detail::CachePlaces::Purpose::write);
      return fmt::format("{} {}, {} MiB, {}", info.entries, info.entries == 1 ? "entry" : "entries",
                         info.bytes >> 20, info.directory);
    });
    if (!usable) report_.diagnostics.back().severity = Severity::warning;  // It only costs time.
  }

  MachineReport report_;
  bool has_linker_ = false;
};

}  // namespace

MachineReport doctor(const CompilerOptions& options) {
  return MachineCheck().run(options);
}

}  // namespace cukiln::inline CUKILN_RELEASE
