#pragma once

/// Every diagnostic code. They are stable, and each has a section in docs/diagnostics.md.
namespace cukiln::detail::code {

// The machine.
inline constexpr auto no_driver = "no-driver";
inline constexpr auto no_device = "no-device";
inline constexpr auto driver_too_old = "driver-too-old";
inline constexpr auto missing_toolkit = "missing-toolkit";
inline constexpr auto toolkit_mismatch = "toolkit-mismatch";
inline constexpr auto missing_worker = "missing-worker";
inline constexpr auto out_of_memory = "out-of-memory";
inline constexpr auto driver_error = "driver-error";
inline constexpr auto internal_error = "internal-error";

// Compiling and linking.
inline constexpr auto file_error = "file-error";
inline constexpr auto invalid_option = "invalid-option";
inline constexpr auto invalid_text = "invalid-text";
inline constexpr auto compile_error = "compile-error";
inline constexpr auto compile_warning = "compile-warning";
inline constexpr auto missing_header = "missing-header";
inline constexpr auto host_code = "host-code";
inline constexpr auto invalid_ptx = "invalid-ptx";
inline constexpr auto invalid_binary = "invalid-binary";
inline constexpr auto architecture_mismatch = "architecture-mismatch";
inline constexpr auto unresolved_symbol = "unresolved-symbol";
inline constexpr auto duplicate_symbol = "duplicate-symbol";
inline constexpr auto symbol_mismatch = "symbol-mismatch";
inline constexpr auto link_error = "link-error";
inline constexpr auto resource_limit = "resource-limit";
inline constexpr auto compiler_crash = "compiler-crash";
inline constexpr auto cancelled = "cancelled";
inline constexpr auto unchecked_code = "unchecked-code";

// Running.
inline constexpr auto unknown_kernel = "unknown-kernel";
inline constexpr auto ambiguous_kernel = "ambiguous-kernel";
inline constexpr auto unknown_variable = "unknown-variable";
inline constexpr auto invalid_argument = "invalid-argument";
inline constexpr auto invalid_launch = "invalid-launch";
inline constexpr auto invalid_handle = "invalid-handle";
inline constexpr auto wrong_device = "wrong-device";
inline constexpr auto forked_process = "forked-process";
inline constexpr auto not_emulated = "not-emulated";
inline constexpr auto incompatible_edit = "incompatible-edit";
inline constexpr auto edit_held = "edit-held";
inline constexpr auto lost_value = "lost-value";

// Tuning.
inline constexpr auto wrong_output = "wrong-output";
inline constexpr auto incomplete_tuning = "incomplete-tuning";

// Faults in a kernel.
inline constexpr auto kernel_fault = "kernel-fault";
inline constexpr auto out_of_bounds = "out-of-bounds";
inline constexpr auto misaligned_address = "misaligned-address";
inline constexpr auto use_after_free = "use-after-free";
inline constexpr auto data_race = "data-race";
inline constexpr auto uninitialized_read = "uninitialized-read";
inline constexpr auto divergent_barrier = "divergent-barrier";
inline constexpr auto stack_overflow = "stack-overflow";
inline constexpr auto deadlock = "deadlock";
inline constexpr auto assertion_failed = "assertion-failed";
inline constexpr auto timeout = "timeout";

}  // namespace cukiln::detail::code
