#include "cukiln/doctor.hpp"

#include "compile/workshop.hpp"
#include "cukiln/device.hpp"
#include "device/cuda/driver.hpp"
#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"
#include "toolkit/packages.hpp"

namespace cukiln {
namespace {

class Examination {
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
    for (const auto& gpu : gpus) {
      report_.facts.push_back(
          {fmt::format("GPU {}", gpu.index),
           fmt::format("{}, {}, {} multiprocessors, {} MiB", gpu.name, gpu.architecture,
                       gpu.multiprocessors, gpu.memory_bytes >> 20)});
    }

    detail::Workshop workshop(options.toolkit_dir, options.log, driver);
    const bool has_nvrtc = attempt("NVRTC", [&] {
      return fmt::format("{}, {}", to_string(workshop.toolkit().info().version),
                         workshop.toolkit().nvrtc_path());
    });
    if (has_nvrtc) examine_toolkit(workshop, gpus);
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

  void examine_toolkit(detail::Workshop& workshop, const std::vector<DeviceInfo>& gpus) {
    const auto& toolkit = workshop.toolkit();
    const auto& known = toolkit.info().architectures;
    attempt("nvJitLink", [&] {
      return fmt::format("{}, {}", to_string(toolkit.linker().version), toolkit.linker().path);
    });
    attempt("headers", [&] {
      const auto& [directories, version] = toolkit.headers();
      for (const char* header : {"cuda.h", "cuda/std/type_traits", "curand_kernel.h"}) {
        if (detail::is_in_absent_package(header, directories))
          detail::fail(toolkit.missing(header));
      }
      return fmt::format("{}, {}", version ? to_string(*version) : "unknown release",
                         detail::join(directories));
    });
    if (const auto mismatch = toolkit.header_mismatch()) report_.diagnostics.push_back(*mismatch);
    attempt("compiles", [&] {
      const auto oldest =
          detail::parse_target(fmt::format("sm_{}", known.empty() ? 0 : known.front()));
      workshop.compile({"doctor.cu", "__global__ void k(int* x) { *x = 1; }"},
                       {oldest.architecture, oldest}, {});
      return fmt::format("for sm_{} to sm_{}", known.front(), known.back());
    });
    for (const auto& gpu : gpus) {
      attempt(fmt::format("target {}", gpu.index), [&] {
        const auto target =
            workshop.target_for({detail::parse_target(gpu.architecture).architecture});
        if (target.warning) report_.diagnostics.push_back(*target.warning);
        return to_string(target);
      });
    }
  }

  MachineReport report_;
};

}  // namespace

MachineReport doctor(const CompilerOptions& options) {
  return Examination().run(options);
}

}  // namespace cukiln
