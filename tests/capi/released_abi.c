/* The C API's binary interface as 1.0.0 has it, on 64-bit Linux. Lines are only ever added. It
 * links only if the library exports each function. */
#include <cukiln/cukiln.h>
#include <string.h>

#define STAYS(type, size, alignment) \
  _Static_assert(sizeof(type) == (size) && _Alignof(type) == (alignment), #type)
#define GROWS(type, size, alignment) \
  _Static_assert(sizeof(type) >= (size) && _Alignof(type) == (alignment), #type)
#define FIELD(type, field, offset, size) \
  _Static_assert(offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (size), #field)
#define VALUE(name, value) _Static_assert((name) == (value), #name)
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define FUNCTION(result, name, ...) \
  result name(__VA_ARGS__);         \
  result (*volatile name##_address)(__VA_ARGS__) = name

/* NOLINTBEGIN(bugprone-sizeof-expression,readability-redundant-declaration) */
STAYS(cukiln_diagnostic, 64, 8);
FIELD(cukiln_diagnostic, is_error, 0, 4);
FIELD(cukiln_diagnostic, line, 4, 4);
FIELD(cukiln_diagnostic, column, 8, 4);
FIELD(cukiln_diagnostic, code, 16, 8);
FIELD(cukiln_diagnostic, message, 24, 8);
FIELD(cukiln_diagnostic, file, 32, 8);
FIELD(cukiln_diagnostic, notes, 40, 8);
FIELD(cukiln_diagnostic, fix, 48, 8);
FIELD(cukiln_diagnostic, text, 56, 8);

GROWS(cukiln_engine_options, 40, 8);
FIELD(cukiln_engine_options, struct_size, 0, 8);
FIELD(cukiln_engine_options, device, 8, 8);
FIELD(cukiln_engine_options, toolkit_dir, 16, 8);
FIELD(cukiln_engine_options, cache_dir, 24, 8);
FIELD(cukiln_engine_options, launch_timeout_seconds, 32, 8);

STAYS(cukiln_source, 24, 8);
FIELD(cukiln_source, name, 0, 8);
FIELD(cukiln_source, content, 8, 8);
FIELD(cukiln_source, size, 16, 8);

GROWS(cukiln_options, 104, 8);
FIELD(cukiln_options, struct_size, 0, 8);
FIELD(cukiln_options, kernels, 8, 8);
FIELD(cukiln_options, defines, 16, 8);
FIELD(cukiln_options, headers, 24, 8);
FIELD(cukiln_options, header_count, 32, 8);
FIELD(cukiln_options, include_dirs, 40, 8);
FIELD(cukiln_options, link, 48, 8);
FIELD(cukiln_options, link_count, 56, 8);
FIELD(cukiln_options, lto, 64, 4);
FIELD(cukiln_options, fast_math, 68, 4);
FIELD(cukiln_options, checked, 72, 4);
FIELD(cukiln_options, dump_dir, 80, 8);
FIELD(cukiln_options, nvrtc_options, 88, 8);
FIELD(cukiln_options, linker_options, 96, 8);

STAYS(cukiln_argument, 24, 8);
FIELD(cukiln_argument, opaque, 0, 24);

GROWS(cukiln_launch, 128, 8);
FIELD(cukiln_launch, struct_size, 0, 8);
FIELD(cukiln_launch, threads, 8, 24);
FIELD(cukiln_launch, grid, 32, 24);
FIELD(cukiln_launch, block, 56, 24);
FIELD(cukiln_launch, shared_bytes, 80, 8);
FIELD(cukiln_launch, stream, 88, 8);
FIELD(cukiln_launch, cooperative, 96, 4);
FIELD(cukiln_launch, cluster, 104, 24);

STAYS(cukiln_element, 4, 4);
VALUE(CUKILN_BYTE, 0);
VALUE(CUKILN_BOOL, 1);
VALUE(CUKILN_INT8, 2);
VALUE(CUKILN_INT16, 3);
VALUE(CUKILN_INT32, 4);
VALUE(CUKILN_INT64, 5);
VALUE(CUKILN_UINT8, 6);
VALUE(CUKILN_UINT16, 7);
VALUE(CUKILN_UINT32, 8);
VALUE(CUKILN_UINT64, 9);
VALUE(CUKILN_FLOAT32, 10);
VALUE(CUKILN_FLOAT64, 11);

FUNCTION(const char*, cukiln_version, void);
FUNCTION(const char*, cukiln_error_text, const cukiln_error*);
FUNCTION(const cukiln_diagnostic*, cukiln_error_diagnostic, const cukiln_error*, size_t);
FUNCTION(const char*, cukiln_error_log, const cukiln_error*);
FUNCTION(void, cukiln_error_free, cukiln_error*);
FUNCTION(cukiln_error*, cukiln_engine_create, const cukiln_engine_options*, cukiln_engine**);
FUNCTION(cukiln_error*, cukiln_engine_synchronize, const cukiln_engine*);
FUNCTION(void, cukiln_engine_free, cukiln_engine*);
FUNCTION(cukiln_error*, cukiln_compile, const cukiln_engine*, const cukiln_source*,
         const cukiln_options*, cukiln_image**);
FUNCTION(cukiln_error*, cukiln_compile_for, const char*, const cukiln_source*,
         const cukiln_options*, cukiln_image**);
FUNCTION(const cukiln_diagnostic*, cukiln_image_warning, const cukiln_image*, size_t);
FUNCTION(const char*, cukiln_image_cubin, const cukiln_image*, size_t*);
FUNCTION(void, cukiln_image_free, cukiln_image*);
FUNCTION(cukiln_error*, cukiln_load, const cukiln_engine*, const cukiln_image*, cukiln_module**);
FUNCTION(cukiln_error*, cukiln_module_kernel, const cukiln_module*, const char*, cukiln_kernel**);
FUNCTION(void, cukiln_module_free, cukiln_module*);
FUNCTION(void, cukiln_kernel_free, cukiln_kernel*);
FUNCTION(cukiln_error*, cukiln_buffer_create, const cukiln_engine*, cukiln_element, size_t,
         cukiln_buffer**);
FUNCTION(cukiln_error*, cukiln_module_variable, const cukiln_module*, const char*, cukiln_element,
         cukiln_buffer**);
FUNCTION(cukiln_error*, cukiln_buffer_upload, const cukiln_buffer*, size_t, size_t, const void*);
FUNCTION(cukiln_error*, cukiln_buffer_download, const cukiln_buffer*, size_t, size_t, void*);
FUNCTION(size_t, cukiln_buffer_count, const cukiln_buffer*);
FUNCTION(cukiln_error*, cukiln_buffer_data, const cukiln_buffer*, void**);
FUNCTION(void, cukiln_buffer_free, cukiln_buffer*);
FUNCTION(cukiln_argument, cukiln_argument_int, int64_t);
FUNCTION(cukiln_argument, cukiln_argument_uint, uint64_t);
FUNCTION(cukiln_argument, cukiln_argument_double, double);
FUNCTION(cukiln_argument, cukiln_argument_buffer, const cukiln_buffer*);
FUNCTION(cukiln_argument, cukiln_argument_pointer, const void*, cukiln_element);
FUNCTION(cukiln_argument, cukiln_argument_bytes, const void*, size_t);
FUNCTION(cukiln_error*, cukiln_kernel_launch, const cukiln_kernel*, const cukiln_launch*,
         const cukiln_argument*, size_t);
/* NOLINTEND(bugprone-sizeof-expression,readability-redundant-declaration) */

int main(void) {
  return strncmp(cukiln_version_address(), "1.", 2) != 0;
}
