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
typedef struct cukiln_stream cukiln_stream;
typedef struct cukiln_event cukiln_event;
typedef struct cukiln_texture cukiln_texture;
typedef struct cukiln_tensor_map cukiln_tensor_map;
typedef struct cukiln_graph cukiln_graph;
typedef struct cukiln_reload cukiln_reload;
typedef struct cukiln_tuning cukiln_tuning;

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
  /* Each of these three is 1 for on, -1 for off, or 0 for what the environment says. */
  int memory_pool;
  int reload;
  int reload_quick;
  int reload_manual;
  /** Is called for each edit, on a thread of cukiln's. The outcome lives until it returns. */
  void (*reload_callback)(const cukiln_reload* outcome, void* context);
  void* reload_context;
  /* The fields of cukiln::DeviceLimits. 0 leaves one as it is. */
  size_t stack_bytes;
  size_t heap_bytes;
  size_t printf_bytes;
  uint64_t seed; /**< Of the emulator's schedule. 0 for what the environment says. */
} cukiln_engine_options;

CUKILN_API cukiln_error* cukiln_engine_create(const cukiln_engine_options* options,
                                              cukiln_engine** engine);
/** Waits for all the work on the device. A kernel's fault is returned here, or by a copy. */
CUKILN_API cukiln_error* cukiln_engine_synchronize(const cukiln_engine* engine);
/** Waits for the device, and gives the memory of all that was freed back to the driver. */
CUKILN_API cukiln_error* cukiln_engine_release_memory(const cukiln_engine* engine);
/** Sets this much of L2 aside for the windows of launches. It waits for the device. */
CUKILN_API cukiln_error* cukiln_engine_reserve_l2(const cukiln_engine* engine, size_t bytes);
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
/** For targets such as "sm_90", up to a NULL. The file loads as a source, without a toolkit. */
CUKILN_API cukiln_error* cukiln_write_bundle(const char* path, const cukiln_source* source,
                                             const char* const* targets,
                                             const cukiln_options* options);

CUKILN_API cukiln_error* cukiln_load(const cukiln_engine* engine, const cukiln_image* image,
                                     cukiln_module** module);
CUKILN_API cukiln_error* cukiln_module_kernel(const cukiln_module* module, const char* name,
                                              cukiln_kernel** kernel);
CUKILN_API void cukiln_module_free(cukiln_module* module);
CUKILN_API void cukiln_kernel_free(cukiln_kernel* kernel);

/* Reloading */

/** Treats `text` as a save of the source. With a place for the outcome, it waits for that. */
CUKILN_API cukiln_error* cukiln_module_reload(const cukiln_module* module, const char* text,
                                              cukiln_reload** outcome);
/** Swaps in the edits that are ready. `modules`, unless it is NULL, gets how many have new code. */
CUKILN_API cukiln_error* cukiln_engine_apply_reloads(const cukiln_engine* engine, size_t* modules);
CUKILN_API const char* cukiln_reload_source(const cukiln_reload* outcome);
/** 0 if the edit is refused or held back. */
CUKILN_API int cukiln_reload_accepted(const cukiln_reload* outcome);
CUKILN_API int cukiln_reload_is_quick(const cukiln_reload* outcome);
/** NULL past the last. */
CUKILN_API const cukiln_diagnostic* cukiln_reload_diagnostic(const cukiln_reload* outcome,
                                                             size_t index);
CUKILN_API void cukiln_reload_free(cukiln_reload* outcome);

/* Streams and events. A parameter `void* queue` is a CUstream or a cudaStream_t, the handle of a
 * cukiln_stream, or NULL for the default stream. */

CUKILN_API cukiln_error* cukiln_stream_create(const cukiln_engine* engine, cukiln_stream** stream);
/** Around a stream that the caller made and keeps. */
CUKILN_API cukiln_error* cukiln_stream_wrap(const cukiln_engine* engine, void* queue,
                                            cukiln_stream** stream);
CUKILN_API void* cukiln_stream_handle(const cukiln_stream* stream);
CUKILN_API cukiln_error* cukiln_stream_synchronize(const cukiln_stream* stream);
CUKILN_API cukiln_error* cukiln_stream_done(const cukiln_stream* stream, int* done);
/** An event that is done once the work queued so far is. */
CUKILN_API cukiln_error* cukiln_stream_record(const cukiln_stream* stream, cukiln_event** event);
/** Work queued from now on starts after the event. The host does not wait. */
CUKILN_API cukiln_error* cukiln_stream_wait(const cukiln_stream* stream, const cukiln_event* event);
CUKILN_API void cukiln_stream_free(cukiln_stream* stream);

CUKILN_API void* cukiln_event_handle(const cukiln_event* event);
CUKILN_API cukiln_error* cukiln_event_synchronize(const cukiln_event* event);
CUKILN_API cukiln_error* cukiln_event_done(const cukiln_event* event, int* done);
/** Waits for both. */
CUKILN_API cukiln_error* cukiln_event_milliseconds(const cukiln_event* start,
                                                   const cukiln_event* end, double* milliseconds);
CUKILN_API void cukiln_event_free(cukiln_event* event);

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
/** The same in managed memory, and in page-locked host memory. The host may use their data. */
CUKILN_API cukiln_error* cukiln_buffer_create_managed(const cukiln_engine* engine,
                                                      cukiln_element element, size_t count,
                                                      cukiln_buffer** buffer);
CUKILN_API cukiln_error* cukiln_buffer_create_host(const cukiln_engine* engine,
                                                   cukiln_element element, size_t count,
                                                   cukiln_buffer** buffer);
/** Around device memory that the caller allocated and keeps. */
CUKILN_API cukiln_error* cukiln_buffer_wrap(const cukiln_engine* engine, void* device_pointer,
                                            cukiln_element element, size_t count,
                                            cukiln_buffer** buffer);
/** `count` elements from `first` on, of memory on the device. It keeps the whole alive. */
CUKILN_API cukiln_error* cukiln_buffer_part(const cukiln_buffer* whole, size_t first, size_t count,
                                            cukiln_buffer** part);
/** The memory of a __device__ or __constant__ variable. */
CUKILN_API cukiln_error* cukiln_module_variable(const cukiln_module* module, const char* name,
                                                cukiln_element element, cukiln_buffer** buffer);
/** These copy `count` elements from element `first` on, and return when that is complete. */
CUKILN_API cukiln_error* cukiln_buffer_upload(const cukiln_buffer* buffer, size_t first,
                                              size_t count, const void* host);
CUKILN_API cukiln_error* cukiln_buffer_download(const cukiln_buffer* buffer, size_t first,
                                                size_t count, void* host);
/** The source may be on another device. These two also return when they are complete. */
CUKILN_API cukiln_error* cukiln_buffer_copy(const cukiln_buffer* to, const cukiln_buffer* from);
CUKILN_API cukiln_error* cukiln_buffer_zero(const cukiln_buffer* buffer);
/** These take their turn in a stream. The host's memory must stay as it is until then. */
CUKILN_API cukiln_error* cukiln_buffer_upload_async(const cukiln_buffer* buffer, size_t first,
                                                    size_t count, const void* host, void* queue);
CUKILN_API cukiln_error* cukiln_buffer_download_async(const cukiln_buffer* buffer, size_t first,
                                                      size_t count, void* host, void* queue);
CUKILN_API cukiln_error* cukiln_buffer_copy_async(const cukiln_buffer* to,
                                                  const cukiln_buffer* from, void* queue);
CUKILN_API cukiln_error* cukiln_buffer_zero_async(const cukiln_buffer* buffer, void* queue);
CUKILN_API cukiln_error* cukiln_buffer_prefetch_async(const cukiln_buffer* managed, int to_host,
                                                      void* queue);
CUKILN_API size_t cukiln_buffer_count(const cukiln_buffer* buffer);
CUKILN_API cukiln_error* cukiln_buffer_data(const cukiln_buffer* buffer, void** device_pointer);
CUKILN_API void cukiln_buffer_free(cukiln_buffer* buffer);
/** The same, also after a failure. The caller vouches that all work on its memory ends before the
 * work that is queued in the stream from now on. */
CUKILN_API cukiln_error* cukiln_buffer_free_async(cukiln_buffer* buffer, void* queue);

/* Textures and tensor maps */

enum { CUKILN_FILTER_POINT = 0, CUKILN_FILTER_LINEAR = 1 };
enum {
  CUKILN_ADDRESS_CLAMP = 0,
  CUKILN_ADDRESS_BORDER = 1,
  CUKILN_ADDRESS_WRAP = 2,
  CUKILN_ADDRESS_MIRROR = 3
};

/** The fields of cukiln::TextureOptions. 0 channels or levels count as 1. */
typedef struct cukiln_texture_options {
  size_t struct_size;
  size_t width;
  size_t height;
  size_t depth;
  size_t layers;
  int levels;
  int channels;
  int filter;
  int level_filter;
  int address;
  float border[4];
  int normalized_coordinates;
  int normalized_values;
  int writable;
} cukiln_texture_options;

/** It holds a copy of `count` elements on the host. */
CUKILN_API cukiln_error* cukiln_texture_create(const cukiln_engine* engine, cukiln_element element,
                                               const void* host, size_t count,
                                               const cukiln_texture_options* options,
                                               cukiln_texture** texture);
/** It reads the buffer in place, and keeps it alive: with a `pitch` of 0 for tex1Dfetch, and else
 * for tex2D, in rows that are so many elements apart. */
CUKILN_API cukiln_error* cukiln_texture_create_in_place(const cukiln_engine* engine,
                                                        const cukiln_buffer* buffer, size_t pitch,
                                                        const cukiln_texture_options* options,
                                                        cukiln_texture** texture);
/** These copy all the texels, and return when that is complete. */
CUKILN_API cukiln_error* cukiln_texture_upload(const cukiln_texture* texture, const void* host,
                                               size_t count);
CUKILN_API cukiln_error* cukiln_texture_download(const cukiln_texture* texture, void* host,
                                                 size_t count);
CUKILN_API cukiln_error* cukiln_texture_copy_from_async(const cukiln_texture* texture,
                                                        const cukiln_buffer* from, void* queue);
CUKILN_API cukiln_error* cukiln_texture_copy_to_async(const cukiln_texture* texture,
                                                      const cukiln_buffer* to, void* queue);
CUKILN_API uint64_t cukiln_texture_handle(const cukiln_texture* texture);
CUKILN_API void cukiln_texture_free(cukiln_texture* texture);

/** The fields of cukiln::TensorMapOptions. Each list has `rank` numbers, and `strides` one fewer.
 */
typedef struct cukiln_tensor_map_options {
  size_t struct_size;
  size_t rank;
  const int64_t* sizes;
  const int64_t* strides; /**< May be NULL. */
  const int64_t* box;
  const int64_t* steps; /**< May be NULL. */
  int swizzle_bytes;
  int interleave_bytes;
  int l2_promotion_bytes;
  int nan_fill;
  int tf32;
  int read_only;
} cukiln_tensor_map_options;

CUKILN_API cukiln_error* cukiln_tensor_map_create(const cukiln_engine* engine,
                                                  const cukiln_buffer* buffer,
                                                  const cukiln_tensor_map_options* options,
                                                  cukiln_tensor_map** map);
/** Writes the 128 bytes of its CUtensorMap. */
CUKILN_API cukiln_error* cukiln_tensor_map_bytes(const cukiln_tensor_map* map, void* bytes);
CUKILN_API void cukiln_tensor_map_free(cukiln_tensor_map* map);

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
CUKILN_API cukiln_argument cukiln_argument_texture(const cukiln_texture* texture);
CUKILN_API cukiln_argument cukiln_argument_surface(const cukiln_texture* texture, int level);
CUKILN_API cukiln_argument cukiln_argument_tensor_map(const cukiln_tensor_map* map);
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
  int dependent;
  int has_priority;
  int priority;
  int has_carveout;
  size_t carveout_bytes;
  const cukiln_buffer* l2_window;
  float l2_hit_ratio; /**< 0 counts as 1. */
  int l2_streaming;
} cukiln_launch;

/** Checks the arguments against the signature and queues the kernel. Does not wait for it. */
CUKILN_API cukiln_error* cukiln_kernel_launch(const cukiln_kernel* kernel,
                                              const cukiln_launch* launch,
                                              const cukiln_argument* arguments, size_t count);

/* Graphs. They keep their kernels, buffers and textures alive. Their nodes count from 0. */

CUKILN_API cukiln_error* cukiln_graph_create(const cukiln_engine* engine, cukiln_graph** graph);
/** In these three, `node` may be NULL. One side of a copy may be a host buffer. */
CUKILN_API cukiln_error* cukiln_graph_add_launch(cukiln_graph* graph, const cukiln_kernel* kernel,
                                                 const cukiln_launch* launch,
                                                 const cukiln_argument* arguments, size_t count,
                                                 size_t* node);
CUKILN_API cukiln_error* cukiln_graph_add_copy(cukiln_graph* graph, const cukiln_buffer* to,
                                               const cukiln_buffer* from, size_t* node);
CUKILN_API cukiln_error* cukiln_graph_add_zero(cukiln_graph* graph, const cukiln_buffer* buffer,
                                               size_t* node);
/** The next node runs after these, and not after the last one that was added. */
CUKILN_API cukiln_error* cukiln_graph_continue_after(cukiln_graph* graph, const size_t* nodes,
                                                     size_t count);
CUKILN_API cukiln_error* cukiln_graph_set_argument(cukiln_graph* graph, size_t node, size_t index,
                                                   cukiln_argument argument);
CUKILN_API cukiln_error* cukiln_graph_set_launch(cukiln_graph* graph, size_t node,
                                                 const cukiln_launch* launch);
CUKILN_API cukiln_error* cukiln_graph_set_copy(cukiln_graph* graph, size_t node,
                                               const cukiln_buffer* to, const cukiln_buffer* from);
CUKILN_API cukiln_error* cukiln_graph_launch(const cukiln_graph* graph, void* queue);
CUKILN_API void cukiln_graph_free(cukiln_graph* graph);

/* Tuning */

typedef struct cukiln_candidate {
  const char* const* defines; /**< "NAME=VALUE", up to a NULL. */
  const cukiln_launch* launch;
  /** NULL for those of the options. Otherwise as many, which may differ only in numbers, and in
   * tensor maps of the same memory. */
  const cukiln_argument* arguments;
} cukiln_candidate;

/** The fields of cukiln::TuneOptions. A callback returns 0, or else the tuning fails. */
typedef struct cukiln_tune_options {
  size_t struct_size;
  const cukiln_candidate* candidates;
  size_t candidate_count;
  const cukiln_argument* arguments;
  size_t argument_count;
  const cukiln_options* compile;
  int (*set_up)(const cukiln_module* module, size_t candidate, void* context);
  int (*reference)(void* context);
  void* context;
  const double* tolerance;
  const cukiln_buffer* const* other_buffers; /**< Up to a NULL, as are the next two. */
  const cukiln_buffer* const* scratch_buffers;
  const char* const* scratch_variables;
  const size_t* scratch;
  size_t scratch_count;
  const double* budget_seconds;
  const char* problem;
  const char* file;
  int retune;
} cukiln_tune_options;

CUKILN_API cukiln_error* cukiln_tune(const cukiln_engine* engine, const cukiln_source* source,
                                     const char* kernel, const cukiln_tune_options* options,
                                     cukiln_tuning** tuning);
/** The winner's place among the candidates. */
CUKILN_API size_t cukiln_tuning_best(const cukiln_tuning* tuning);
CUKILN_API cukiln_error* cukiln_tuning_kernel(const cukiln_tuning* tuning, cukiln_kernel** kernel);
CUKILN_API int cukiln_tuning_from_file(const cukiln_tuning* tuning);
/** 0 for a candidate that was rejected or not timed. */
CUKILN_API double cukiln_tuning_microseconds(const cukiln_tuning* tuning, size_t candidate);
/** Why a candidate was rejected, and the warnings. Both give NULL past the last. */
CUKILN_API const cukiln_diagnostic* cukiln_tuning_rejection(const cukiln_tuning* tuning,
                                                            size_t candidate, size_t index);
CUKILN_API const cukiln_diagnostic* cukiln_tuning_warning(const cukiln_tuning* tuning,
                                                          size_t index);
CUKILN_API void cukiln_tuning_free(cukiln_tuning* tuning);

/* NOLINTEND(modernize-use-using) */

#ifdef __cplusplus
}
#endif
