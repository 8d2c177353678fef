#include "device/cuda/status.hpp"

#include <array>
#include <utility>

#include "diagnostics/report.hpp"
#include "diagnostics/text.hpp"

namespace cukiln::detail::cuda {
namespace {

struct StatusRow {
  int status;
  const char* code;
  const char* cause;
  const char* fix;
};

constexpr auto find_the_line =
    "to find the line, run it checked (CUKILN_CHECKED=1, or --checked); if it was, use the "
    "emulator or compute-sanitizer";
constexpr auto rebuild_for_device = "compile it from source or PTX for this device";
constexpr auto update_the_driver = "update the driver, or compile with an older toolkit";

constexpr std::array<StatusRow, 35> status_rows{{
    {1, code::invalid_argument, "the driver refused a value",
     "check pointers and sizes that cukiln did not make"},
    {2, code::out_of_memory, "there is not enough memory",
     "free buffers, or see in nvidia-smi what else uses the GPU"},
    {3, code::no_driver,
     "the driver cannot start, as happens in a child that was forked after CUDA had started",
     "exec in the child (or use posix_spawn), or fork before any use of CUDA"},
    {4, code::invalid_handle, "the driver has shut down, as the process is exiting",
     "finish the GPU's work before main returns"},
    {34, code::no_driver, "libcuda.so.1 is the toolkit's stub, which is only for linking",
     "take the stubs directory out of LD_LIBRARY_PATH, and install the driver (Debian: libcuda1; "
     "Ubuntu: nvidia-driver-580)"},
    {46, code::no_device, "the GPU is busy or reserved by another process",
     "see its compute mode and users in nvidia-smi"},
    {100, code::no_device, "the driver finds no GPU",
     "check nvidia-smi and CUDA_VISIBLE_DEVICES; a container needs --gpus all"},
    {200, code::invalid_binary, "the driver does not accept this binary",
     "build it again, with a toolkit no newer than the driver"},
    {201, code::invalid_handle, "the CUDA context is not valid",
     "keep a context of your own alive for as long as its engine's objects"},
    {209, code::architecture_mismatch, "the binary has no code for this GPU", rebuild_for_device},
    {214, code::kernel_fault, "the GPU's memory has an uncorrectable error",
     "check the hardware with nvidia-smi -q -d ECC"},
    {218, code::invalid_ptx, "the driver cannot compile the PTX",
     "compile it for this device, which checks it first"},
    {221, code::no_driver, "the driver's PTX compiler (libnvidia-ptxjitcompiler.so.1) is missing",
     "install it, from the same release as the driver"},
    {222, code::driver_too_old, "the PTX is newer than the driver", update_the_driver},
    {223, code::invalid_option, "compiling PTX in the driver is switched off",
     "unset CUDA_DISABLE_PTX_JIT"},
    {300, code::invalid_binary, "the driver does not accept this code", rebuild_for_device},
    {302, code::unresolved_symbol, "the code uses a symbol that it does not define",
     "link the source that defines it"},
    {400, code::invalid_handle,
     "a stream, event or kernel is destroyed or belongs to another context",
     "check the raw handles that you pass"},
    {500, code::invalid_binary, "the loaded code lacks that symbol",
     "check for linker options that remove unused kernels or variables"},
    {700, code::kernel_fault, "a kernel accessed an illegal address", find_the_line},
    {701, code::invalid_launch,
     "the kernel needs more registers or memory than a block of this size can have",
     "use a smaller block"},
    {702, code::kernel_fault, "a kernel ran longer than the display's watchdog allows",
     "split it into shorter launches, or use a GPU without a display"},
    {709, code::invalid_handle, "the CUDA context was destroyed or reset",
     "do not destroy it or call cudaDeviceReset while an engine's objects live"},
    {710, code::kernel_fault, "a kernel's assert failed",
     "the driver has printed the file, line and thread to standard error"},
    {714, code::kernel_fault, "a kernel overflowed its stack", find_the_line},
    {715, code::kernel_fault, "a kernel ran an illegal instruction", find_the_line},
    {716, code::kernel_fault, "a kernel accessed a misaligned address", find_the_line},
    {717, code::kernel_fault, "a kernel used an address in the wrong memory space", find_the_line},
    {718, code::kernel_fault, "a kernel jumped to an invalid address", find_the_line},
    {719, code::kernel_fault, "a kernel trapped, or accessed shared or local memory out of bounds",
     find_the_line},
    {721, code::kernel_fault, "a kernel ended without freeing its tensor memory", find_the_line},
    {802, code::no_driver, "the system is not ready", "start nvidia-fabricmanager"},
    {803, code::no_driver, "the driver's library and kernel module differ in version",
     "reboot after a driver update, or remove a stale libcuda.so.1 from the loader's path"},
    {804, code::no_driver, "this GPU does not support the cuda-compat package",
     "take its directory out of the loader's path"},
    {912, code::invalid_launch, "the device cannot run clusters of this size",
     "use at most 8 blocks a cluster, dividing the grid evenly"},
}};

StatusRow row_for(int status) {
  for (const auto& row : status_rows) {
    if (row.status == status) return row;
  }
  if (status >= 900 && status <= 908) {
    return {status, code::invalid_launch,
            "this is not allowed while a stream is being captured into a graph",
            "wait and copy synchronously outside the capture, and queue work only in the captured "
            "stream"};
  }
  return {status, code::driver_error, nullptr,
          "run 'cukiln doctor', and look for Xid lines in dmesg"};
}

/// The lines that lead up to the driver's last "Returning <status>".
std::vector<std::string> logged_reasons(const Api& api, Status status) {
  if (api.cuLogsDumpToMemory == nullptr || status == deinitialized) return {};
  std::string buffer(25'600, '\0');  // The most that the driver keeps.
  auto size = buffer.size();
  if (api.cuLogsDumpToMemory(nullptr, buffer.data(), &size, 0) != success) return {};
  std::vector<std::string> pending;
  std::vector<std::string> reasons;
  for (auto log = std::string_view(buffer).substr(0, size); !log.empty();) {
    auto line = take_line(log);
    line.remove_prefix(line.find("] ") + 1);
    line = trim(line);
    if (line.starts_with("Returning ")) {
      reasons = std::exchange(pending, {});
      if (parse_count(between(line, " ", " ")) != status) reasons.clear();
    } else if (!line.empty()) {
      pending.push_back(fmt::format("the driver says: {}", line));
    }
  }
  return reasons;
}

}  // namespace

Diagnostic explain_status(const Api& api, Status status, std::string_view doing) {
  auto notes = logged_reasons(api, status);
  const char* name = nullptr;
  const char* text = nullptr;
  api.cuGetErrorName(status, &name);
  api.cuGetErrorString(status, &text);
  notes.push_back(fmt::format("{} ({}) while {}", name != nullptr ? name : "CUDA error",
                              static_cast<int>(status), doing));
  const auto row = row_for(status);
  return {.code = row.code,
          .message = row.cause != nullptr ? row.cause
                                          : fmt::format("the driver failed: {}",
                                                        text != nullptr ? text : "no reason given"),
          .notes = std::move(notes),
          .fix = row.fix};
}

}  // namespace cukiln::detail::cuda
