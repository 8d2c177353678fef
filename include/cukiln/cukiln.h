/* cukiln for C99, and for languages that call C.
 *
 * A function that can fail returns NULL, or an error that the caller frees. No exception leaves
 * one. Its last parameter gets the result, or NULL on failure. Objects may be used from many
 * threads and freed in any order, and freeing NULL does nothing.
 *
 * A struct with a `struct_size` may grow at its end: set that to its sizeof, and what you do not
 * need to zero. A pointer to options may be NULL. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "cukiln/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

typedef struct cukiln_error cukiln_error;
typedef struct cukiln_engine cukiln_engine;
typedef struct cukiln_image cukiln_image;
typedef struct cukiln_module cukiln_module;
typedef struct cukiln_kernel cukiln_kernel;
typedef struct cukiln_buffer cukiln_buffer;

/** Of the library: "1.1.0". */
CUKILN_API const char* cukiln_version(void);

/* Diagnostics */

/** It lives as long as the error or the image that it came from. No string is NULL. */
typedef struct cukiln_diagnostic {
  int is_error; /**< Or else a warning. */
  int line;     /**< From 1; 0 if unknown. */
  int column;   /**< From 1, in characters; 0 if unknown. */
  const char* code;
  const char* message;
  const char* file;
  const char* const* notes; /**< Up to a NULL. */
  const char* fix;
  const char* text; /**< All of it, as a compiler would print it. */
} cukiln_diagnostic;

/** All the diagnostics as text. */
CUKILN_API const char* cukiln_error_text(const cukiln_error* error);
/** Errors first, then warnings, and NULL past the last. There is at least one. */
CUKILN_API const cukiln_diagnostic* cukiln_error_diagnostic(const cukiln_error* error,
                                                            size_t index);
/** The unedited output of the compiler, linker or driver. */
CUKILN_API const char* cukiln_error_log(const cukiln_error* error);
CUKILN_API void cukiln_error_free(cukiln_error* error);

/* The engine */

/** NULL gives the default of the field of cukiln::EngineOptions. */
typedef struct cukiln_engine_options {
  size_t struct_size;
  const char* device; /**< A GPU's number, "emulator", "emulator:sm_80" or "auto". */
  const char* toolkit_dir;
  const char* cache_dir;
  double launch_timeout_seconds; /**< For the emulator. 0 for no limit. */
} cukiln_engine_options;

CUKILN_API cukiln_error* cukiln_engine_create(const cukiln_engine_options* options,
                                              cukiln_engine** engine);
/** Waits for all the work on the device. A kernel's fault is returned here, or by a copy. */
CUKILN_API cukiln_error* cukiln_engine_synchronize(const cukiln_engine* engine);
CUKILN_API void cukiln_engine_free(cukiln_engine* engine);

/* Compiling and loading */

/** CUDA source, a header, PTX, a cubin, a fatbin or a bundle. */
typedef struct cukiln_source {
  const char* name;
  const char* content; /**< NULL to read the file that `name` is the path of. */
  size_t size;         /**< Of `content`; 0 if that ends at a NUL. */
} cukiln_source;

/** The fields of cukiln::Options. A list of strings is NULL, or ends with a NULL. */
typedef struct cukiln_options {
  size_t struct_size;
  const char* const* kernels;
  const char* const* defines; /**< "NAME" or "NAME=VALUE". */
  const cukiln_source* headers;
  size_t header_count;
  const char* const* include_dirs;
  const cukiln_source* link;
  size_t link_count;
  int lto;
  int fast_math;
  int checked;
  const char* dump_dir;
  const char* const* nvrtc_options;
  const char* const* linker_options;
} cukiln_options;

CUKILN_API cukiln_error* cukiln_compile(const cukiln_engine* engine, const cukiln_source* source,
                                        const cukiln_options* options, cukiln_image** image);
/** For a target such as "sm_90". Needs no GPU and no driver. */
CUKILN_API cukiln_error* cukiln_compile_for(const char* target, const cukiln_source* source,
                                            const cukiln_options* options, cukiln_image** image);
/** NULL past the last. */
CUKILN_API const cukiln_diagnostic* cukiln_image_warning(const cukiln_image* image, size_t index);
/** The cubin, which lives as long as the image. It has no bytes for a "compute_" target. */
CUKILN_API const char* cukiln_image_cubin(const cukiln_image* image, size_t* size);
CUKILN_API void cukiln_image_free(cukiln_image* image);

CUKILN_API cukiln_error* cukiln_load(const cukiln_engine* engine, const cukiln_image* image,
                                     cukiln_module** module);
CUKILN_API cukiln_error* cukiln_module_kernel(const cukiln_module* module, const char* name,
                                              cukiln_kernel** kernel);
CUKILN_API void cukiln_module_free(cukiln_module* module);
CUKILN_API void cukiln_kernel_free(cukiln_kernel* kernel);

/* Memory */

/** A type of element, which a launch holds against the kernel's parameter. */
typedef int32_t cukiln_element;
enum {
  CUKILN_BYTE = 0, /**< Passes for any type. */
  CUKILN_BOOL = 1,
  CUKILN_INT8 = 2,
  CUKILN_INT16 = 3,
  CUKILN_INT32 = 4,
  CUKILN_INT64 = 5,
  CUKILN_UINT8 = 6,
  CUKILN_UINT16 = 7,
  CUKILN_UINT32 = 8,
  CUKILN_UINT64 = 9,
  CUKILN_FLOAT32 = 10,
  CUKILN_FLOAT64 = 11,
  CUKILN_FLOAT16 = 12,     /**< __half */
  CUKILN_BFLOAT16 = 13,    /**< __nv_bfloat16 */
  CUKILN_FLOAT8_E4M3 = 14, /**< __nv_fp8_e4m3 */
  CUKILN_FLOAT8_E5M2 = 15, /**< __nv_fp8_e5m2 */
  CUKILN_COMPLEX32 = 16,   /**< Two halves, such as a __half2. */
  CUKILN_COMPLEX64 = 17,   /**< Two floats, such as a float2 or a cuFloatComplex. */
  CUKILN_COMPLEX128 = 18   /**< Two doubles. */
};

/** `count` uninitialized elements in device memory. */
CUKILN_API cukiln_error* cukiln_buffer_create(const cukiln_engine* engine, cukiln_element element,
                                              size_t count, cukiln_buffer** buffer);
/** The memory of a __device__ or __constant__ variable. */
CUKILN_API cukiln_error* cukiln_module_variable(const cukiln_module* module, const char* name,
                                                cukiln_element element, cukiln_buffer** buffer);
/** These copy `count` elements from element `first` on, and return when that is complete. */
CUKILN_API cukiln_error* cukiln_buffer_upload(const cukiln_buffer* buffer, size_t first,
                                              size_t count, const void* host);
CUKILN_API cukiln_error* cukiln_buffer_download(const cukiln_buffer* buffer, size_t first,
                                                size_t count, void* host);
CUKILN_API size_t cukiln_buffer_count(const cukiln_buffer* buffer);
CUKILN_API cukiln_error* cukiln_buffer_data(const cukiln_buffer* buffer, void** device_pointer);
CUKILN_API void cukiln_buffer_free(cukiln_buffer* buffer);

/* Launching */

/** Made by the functions below. It copies nothing that it points to. */
typedef struct cukiln_argument {
  uint64_t opaque[3];
} cukiln_argument;

/** A number passes for any parameter that it fits, as in C++. */
CUKILN_API cukiln_argument cukiln_argument_int(int64_t value);
CUKILN_API cukiln_argument cukiln_argument_uint(uint64_t value);
CUKILN_API cukiln_argument cukiln_argument_double(double value);
CUKILN_API cukiln_argument cukiln_argument_buffer(const cukiln_buffer* buffer);
/** Device memory of the host's own, or NULL. */
CUKILN_API cukiln_argument cukiln_argument_pointer(const void* pointer, cukiln_element element);
/** Passes for any parameter of the same size, such as a struct. */
CUKILN_API cukiln_argument cukiln_argument_bytes(const void* bytes, size_t size);

/** The fields of cukiln::Launch. A size that is all zeros is left out, and otherwise a 0 after the
 * first counts as 1. With neither `threads` nor `grid`, nothing runs. */
typedef struct cukiln_launch {
  size_t struct_size;
  int64_t threads[3];
  int64_t grid[3];
  int64_t block[3];
  size_t shared_bytes;
  void* stream; /**< A CUstream or a cudaStream_t. */
  int cooperative;
  int64_t cluster[3];
} cukiln_launch;

/** Checks the arguments against the signature and queues the kernel. Does not wait for it. */
CUKILN_API cukiln_error* cukiln_kernel_launch(const cukiln_kernel* kernel,
                                              const cukiln_launch* launch,
                                              const cukiln_argument* arguments, size_t count);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif
