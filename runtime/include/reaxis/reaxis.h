/* The C API of Reaxis, a JIT compiler for tensor layout changes.
 *
 * A request says what to do. A plan is a request made ready to run, on any pointers and from any
 * thread. The one-shot calls keep plans on the caller's behalf.
 *
 * Throughout:
 * - A function that can fail returns a status, and on failure has written to no tensor. Nothing
 *   throws, prints or aborts.
 * - Arguments are borrowed until the function returns. A handle that comes back through a `**`
 *   argument is the caller's to destroy, and destroying NULL does nothing.
 * - Any function may be called from any thread. Only one that takes a handle without `const` needs
 *   that handle to itself.
 * - A struct that starts with `size` may grow, and no other will. Set that to its `sizeof`; any
 *   other field that is zero takes its default, and a NULL struct takes them all. In a struct that
 *   the library hands to a callback, `size` says which fields it knows.
 * - An enumeration may grow too, so expect values that this header does not name. */

#ifndef REAXIS_REAXIS_H
#define REAXIS_REAXIS_H

#include <stddef.h>
#include <stdint.h>

#define REAXIS_API __attribute__((visibility("default")))

/* Without a base, C++ may not even load a value that a later release adds to an enumeration. */
#ifdef __cplusplus
#define REAXIS_ENUM_BASE : int
extern "C" {
#else
#define REAXIS_ENUM_BASE
#endif

/** The library's release, as "major.minor.patch". */
REAXIS_API const char *reaxis_version(void);

/* Errors and text ------------------------------------------------------------------------------ */

typedef enum reaxis_status REAXIS_ENUM_BASE {
  REAXIS_OK = 0,
  REAXIS_ERROR_INPUT = 1,       /**< A bad request, tensor or option. */
  REAXIS_ERROR_AXIS = 2,        /**< An axis that is out of range. */
  REAXIS_ERROR_TYPE = 3,        /**< An element type that does not serve. */
  REAXIS_ERROR_UNAVAILABLE = 4, /**< No worker, no GPU, no executable memory, no cached kernel. */
  REAXIS_ERROR_MEMORY = 5,
  REAXIS_ERROR_INTERNAL = 6
} reaxis_status;

/** Why the calling thread's latest failed call failed. Valid until its next failure. */
REAXIS_API const char *reaxis_error_message(void);

/** Frees text that came back through a `char **` argument. */
REAXIS_API void reaxis_text_destroy(char *text);

/* Tensors -------------------------------------------------------------------------------------- */

/** An element type: its kind in the low byte, and its size in bytes above that. */
typedef uint64_t reaxis_dtype;

enum {
  REAXIS_KIND_OPAQUE = 0,
  REAXIS_KIND_BOOL = 1,
  REAXIS_KIND_INT = 2,
  REAXIS_KIND_UINT = 3,
  REAXIS_KIND_FLOAT = 4,
  REAXIS_KIND_BFLOAT = 5,
  REAXIS_KIND_COMPLEX = 6,
  REAXIS_KIND_F8E4M3FN = 7,
  REAXIS_KIND_F8E5M2 = 8,
  REAXIS_KIND_I4 = 9,
  REAXIS_KIND_U4 = 10,
  REAXIS_KIND_F4E2M1 = 11
};

#define REAXIS_DTYPE(kind, bytes) (((reaxis_dtype)(bytes) << 8) | (reaxis_dtype)(kind))
#define REAXIS_DTYPE_KIND(dtype) ((int)((dtype) & 0xff))
#define REAXIS_DTYPE_BYTES(dtype) ((int64_t)((dtype) >> 8))

#define REAXIS_BOOL REAXIS_DTYPE(REAXIS_KIND_BOOL, 1)
#define REAXIS_I8 REAXIS_DTYPE(REAXIS_KIND_INT, 1)
#define REAXIS_I16 REAXIS_DTYPE(REAXIS_KIND_INT, 2)
#define REAXIS_I32 REAXIS_DTYPE(REAXIS_KIND_INT, 4)
#define REAXIS_I64 REAXIS_DTYPE(REAXIS_KIND_INT, 8)
#define REAXIS_U8 REAXIS_DTYPE(REAXIS_KIND_UINT, 1)
#define REAXIS_U16 REAXIS_DTYPE(REAXIS_KIND_UINT, 2)
#define REAXIS_U32 REAXIS_DTYPE(REAXIS_KIND_UINT, 4)
#define REAXIS_U64 REAXIS_DTYPE(REAXIS_KIND_UINT, 8)
#define REAXIS_F16 REAXIS_DTYPE(REAXIS_KIND_FLOAT, 2)
#define REAXIS_BF16 REAXIS_DTYPE(REAXIS_KIND_BFLOAT, 2)
#define REAXIS_F32 REAXIS_DTYPE(REAXIS_KIND_FLOAT, 4)
#define REAXIS_F64 REAXIS_DTYPE(REAXIS_KIND_FLOAT, 8)
#define REAXIS_C64 REAXIS_DTYPE(REAXIS_KIND_COMPLEX, 8)
#define REAXIS_C128 REAXIS_DTYPE(REAXIS_KIND_COMPLEX, 16)
#define REAXIS_F8E4M3FN REAXIS_DTYPE(REAXIS_KIND_F8E4M3FN, 1)
#define REAXIS_F8E5M2 REAXIS_DTYPE(REAXIS_KIND_F8E5M2, 1)
/* Two of these share a byte, in row-major order with the first in the low bits. A tensor's shape
 * counts elements, and it has no strides. */
#define REAXIS_I4 REAXIS_DTYPE(REAXIS_KIND_I4, 1)
#define REAXIS_U4 REAXIS_DTYPE(REAXIS_KIND_U4, 1)
#define REAXIS_F4E2M1 REAXIS_DTYPE(REAXIS_KIND_F4E2M1, 1)
#define REAXIS_BYTES(count) REAXIS_DTYPE(REAXIS_KIND_OPAQUE, count)

#define REAXIS_MAX_RANK 64

/** In the shape or the strides of a request: one that is given at the call, `?` in request text. */
#define REAXIS_DYNAMIC INT64_MIN

/** A view of a tensor, which owns nothing. reaxis/dlpack.h makes one from a DLTensor. */
typedef struct reaxis_tensor {
  void *data; /**< The element whose indices are all 0, at any alignment. */
  reaxis_dtype dtype;
  size_t rank;
  const int64_t *shape;
  const int64_t *strides_bytes; /**< NULL for dense row-major. */
} reaxis_tensor;

typedef struct reaxis_complex {
  double real, imag;
} reaxis_complex;

/** The array for a `$name` of a request. */
typedef struct reaxis_operand {
  const char *name; /**< Without the `$`. */
  reaxis_tensor tensor;
} reaxis_operand;

/* Requests ------------------------------------------------------------------------------------- */

/** A tensor type and the steps to apply to it. A step that fails leaves the request as it was. */
typedef struct reaxis_request reaxis_request;

/** Starts a request with no steps on tensors like `input`, whose data is not used. */
REAXIS_API reaxis_status reaxis_request_create(const reaxis_tensor *input,
                                               reaxis_request **request);
/** Reads text such as "f32[8,?,64] permute(1,0,2)". Given `input`, it may leave out the type. */
REAXIS_API reaxis_status reaxis_request_parse(const char *text, const reaxis_tensor *input,
                                              reaxis_request **request);
REAXIS_API reaxis_status reaxis_request_copy(const reaxis_request *request, reaxis_request **copy);
REAXIS_API void reaxis_request_destroy(reaxis_request *request);

/** Appends any steps as text, such as "pad_to(16, axis=1) scale($s, axis=0)". */
REAXIS_API reaxis_status reaxis_request_append(reaxis_request *request, const char *steps);
/** Output axis `i` is input axis `axes[i]`. With NULL `axes`, reverses the order of all axes. */
REAXIS_API reaxis_status reaxis_request_permute(reaxis_request *request, const int64_t *axes,
                                                size_t count);
/** The same, with the axes in a tensor of rank 1 and any integer type, or absent. */
REAXIS_API reaxis_status reaxis_request_permute_by(reaxis_request *request,
                                                   const reaxis_tensor *axes);
/** Swaps two axes. */
REAXIS_API reaxis_status reaxis_request_transpose(reaxis_request *request, int64_t first_axis,
                                                  int64_t second_axis);
REAXIS_API reaxis_status reaxis_request_flip(reaxis_request *request, const int64_t *axes,
                                             size_t count);
/** An extent of -1 is inferred. Several of them stand, in order, for the dynamic axes. */
REAXIS_API reaxis_status reaxis_request_reshape(reaxis_request *request, const int64_t *shape,
                                                size_t rank);
/** Applies an einops pattern in which the axis `names[i]` has the extent `extents[i]`. */
REAXIS_API reaxis_status reaxis_request_rearrange(reaxis_request *request, const char *pattern,
                                                  const char *const *names, const int64_t *extents,
                                                  size_t count);
/** Python's `start:stop:step` along one axis. Bounds clamp, so INT64_MAX and INT64_MIN are the
 * ends. */
REAXIS_API reaxis_status reaxis_request_slice(reaxis_request *request, int64_t axis, int64_t start,
                                              int64_t stop, int64_t step);

typedef enum reaxis_padding REAXIS_ENUM_BASE {
  REAXIS_PAD_CONSTANT = 0,
  REAXIS_PAD_EDGE = 1,
  REAXIS_PAD_REFLECT = 2,
  REAXIS_PAD_WRAP = 3
} reaxis_padding;

/** `before` and `after` have a width for each axis. `value` is 0 unless the padding is constant. */
REAXIS_API reaxis_status reaxis_request_pad(reaxis_request *request, const int64_t *before,
                                            const int64_t *after, size_t rank,
                                            reaxis_padding padding, double value);
REAXIS_API reaxis_status reaxis_request_roll(reaxis_request *request, int64_t shift, int64_t axis);
/** An extent of -1 is that of the axis. */
REAXIS_API reaxis_status reaxis_request_broadcast(reaxis_request *request, const int64_t *shape,
                                                  size_t rank);
REAXIS_API reaxis_status reaxis_request_repeat(reaxis_request *request, int64_t count,
                                               int64_t axis);
REAXIS_API reaxis_status reaxis_request_bitcast(reaxis_request *request, reaxis_dtype dtype);
REAXIS_API reaxis_status reaxis_request_cast(reaxis_request *request, reaxis_dtype dtype);
REAXIS_API reaxis_status reaxis_request_scale(reaxis_request *request, reaxis_complex factor);
REAXIS_API reaxis_status reaxis_request_conjugate(reaxis_request *request);

typedef enum reaxis_operator REAXIS_ENUM_BASE {
  REAXIS_SCALE = 0,
  REAXIS_DIVIDE = 1,
  REAXIS_OFFSET = 2
} reaxis_operator;

/** With one value for each index of `*axis`, or if that is NULL one for the whole tensor. */
REAXIS_API reaxis_status reaxis_request_combine(reaxis_request *request, reaxis_operator op,
                                                const double *values, size_t count,
                                                const int64_t *axis);
REAXIS_API reaxis_status reaxis_request_round(reaxis_request *request);
REAXIS_API reaxis_status reaxis_request_clip(reaxis_request *request, double low, double high);
/** Gives the destination these strides. No step may follow. */
REAXIS_API reaxis_status reaxis_request_into(reaxis_request *request, const int64_t *strides_bytes,
                                             size_t rank);

/** The types on either side, with no data. Their arrays last until the request changes. */
REAXIS_API reaxis_tensor reaxis_request_input(const reaxis_request *request);
REAXIS_API reaxis_tensor reaxis_request_output(const reaxis_request *request);
/** How many extents are given at the call. */
REAXIS_API size_t reaxis_request_dynamic_count(const reaxis_request *request);
/** Calls `visit` with the name and the type of each operand that a call must give. Those have no
 *  data, and last until it returns. */
REAXIS_API reaxis_status reaxis_request_operands(const reaxis_request *request,
                                                 void (*visit)(void *context,
                                                               const reaxis_operand *operand),
                                                 void *context);
/** Checks the shape of an actual input against the request, then writes the dynamic extents that it
 *  implies and the shape of its output. Either of those may be NULL. */
REAXIS_API reaxis_status reaxis_request_infer(const reaxis_request *request,
                                              const int64_t *input_shape, size_t input_rank,
                                              int64_t *extents, int64_t *output_shape);
/** Text that reaxis_request_parse reads back. */
REAXIS_API reaxis_status reaxis_request_print(const reaxis_request *request, char **text);

/* Options -------------------------------------------------------------------------------------- */

/** What is asked for, and, but for `AUTO`, the tier that a plan is on. */
typedef enum reaxis_backend REAXIS_ENUM_BASE {
  REAXIS_BACKEND_AUTO = 0, /**< A compiled kernel if one can be had, or else the generic one. */
  REAXIS_BACKEND_MLIR = 1,
  REAXIS_BACKEND_HALIDE = 2,
  REAXIS_BACKEND_GENERIC = 3
} reaxis_backend;

/** What happens when no cache holds the kernel. */
typedef enum reaxis_mode REAXIS_ENUM_BASE {
  REAXIS_MODE_DEFAULT = 0,    /**< `BLOCK` for a plan, `BACKGROUND` for a one-shot call. */
  REAXIS_MODE_BLOCK = 1,      /**< Wait for the compiler. */
  REAXIS_MODE_BACKGROUND = 2, /**< Run the generic kernel until the compiled one is ready. */
  REAXIS_MODE_CACHE_ONLY = 3  /**< Never start the compiler. */
} reaxis_mode;

typedef enum reaxis_device REAXIS_ENUM_BASE {
  REAXIS_DEVICE_CPU = 0,
  /** Tensors, operands and workspace are in the GPU's memory, and a call only enqueues its work. */
  REAXIS_DEVICE_CUDA = 1
} reaxis_device;

/* A plan prepares kernels for the form of call that its flags name, and for others on first use. */
enum {
  REAXIS_ACCUMULATE = 1,    /**< Beta is 1 unless the call gives another. */
  REAXIS_SCALED = 2,        /**< Calls will give an alpha other than 1. */
  REAXIS_IN_PLACE = 4,      /**< Source and destination may overlap, or be one buffer. */
  REAXIS_IGNORE_TUNING = 8, /**< Use the planner's schedule even if there is a tuning record. */
  /** Source and destination are one dense buffer, and the workspace is a sixteenth of it, or up to
   *  4 MiB. For permutes, flips, reshapes and rolls. */
  REAXIS_ONE_BUFFER = 16
};

/** Where a search for schedules stands. Kernel times are for one call. */
typedef struct reaxis_progress {
  size_t size;
  size_t stage, stage_count;
  int64_t candidates_tried;
  double elapsed_seconds;
  double default_seconds; /**< With the planner's own schedule. */
  double best_seconds;
} reaxis_progress;

typedef struct reaxis_options {
  size_t size;
  reaxis_backend backend;
  reaxis_mode mode;
  uint32_t flags;
  int32_t threads;      /**< The most that one call uses. By default, the `threads` setting. */
  const char *schedule; /**< Text to follow, a line for each stage. Compiled before returning. */
  /** Time schedules for about this long before returning, and record the best for later plans. */
  double tuning_seconds;
  /** Called during that search, on the calling thread. Any result but 0 cancels it, as an error. */
  int (*on_progress)(void *context, const reaxis_progress *progress);
  void *progress_context;
  reaxis_device device; /**< An inverse or an adjoint has that of its plan. */
  int32_t device_index;
  /** The search times a call with these dynamic extents, or with none typical ones. It runs on
   *  `threads` if those are given, and otherwise on one. */
  const int64_t *tuning_extents;
  size_t tuning_extent_count;
  size_t tuning_dst_offset_bytes; /**< How far past a cache line that call's destination starts. */
} reaxis_options;

/** Runs `body(argument, i)` for each `i` below `count`, on any threads, and returns after all.
 *  `count` is a few for each of the call's `threads`. With 1 of those, or little work, the call
 * runs inline instead. */
typedef void (*reaxis_parallel_for)(void *context, void (*body)(void *argument, size_t index),
                                    void *argument, size_t count);

/** What may change from one call to the next. A call computes `dst = alpha * f(src) + beta * dst`,
 *  and never reads `dst` when beta is 0. */
typedef struct reaxis_call {
  size_t size;
  const int64_t *extents; /**< The dynamic extents, in the order of the forward request's input. */
  size_t extent_count;
  const reaxis_complex *alpha; /**< By default 1. */
  const reaxis_complex *beta;  /**< By default 0, or 1 with REAXIS_ACCUMULATE. */
  void *workspace;             /**< By default, a call that needs one allocates it. */
  size_t workspace_bytes;
  reaxis_parallel_for parallel_for; /**< The host's threads, to use in place of the library's. */
  void *parallel_for_context;
  int32_t threads;              /**< Overrides that of the options. */
  uint32_t reserved;            /**< Must be 0. */
  const int64_t *strides_bytes; /**< The dynamic strides: the source's, then the destination's. */
  size_t stride_count;
  const reaxis_operand *operands; /**< In any order, and dense. */
  size_t operand_count;
  void *stream; /**< A CUstream or cudaStream_t. NULL is the legacy default stream. */
} reaxis_call;

/* Plans ---------------------------------------------------------------------------------------- */

/** A validated request and its kernels, whose code stays loaded as long as it lives. */
typedef struct reaxis_plan reaxis_plan;

REAXIS_API reaxis_status reaxis_plan_create(const reaxis_request *request,
                                            const reaxis_options *options, reaxis_plan **plan);
/** A plan that undoes a pure movement. It reads by `src_strides_bytes`, or if that is NULL as
 *  `plan` writes, and writes by `dst_strides_bytes`, or densely. With NULL `options` it has the
 *  back end, mode and threads of `plan`. */
REAXIS_API reaxis_status reaxis_plan_inverse(const reaxis_plan *plan,
                                             const int64_t *src_strides_bytes,
                                             const int64_t *dst_strides_bytes,
                                             const reaxis_options *options, reaxis_plan **inverse);
/** The gradient of `plan`, with the same arguments. Its calls take the alpha of the forward call,
 *  and conjugate it. The adjoint of an adjoint is the forward operation. */
REAXIS_API reaxis_status reaxis_plan_adjoint(const reaxis_plan *plan,
                                             const int64_t *src_strides_bytes,
                                             const int64_t *dst_strides_bytes,
                                             const reaxis_options *options, reaxis_plan **adjoint);
REAXIS_API void reaxis_plan_destroy(reaxis_plan *plan);

/** Runs on the tensors whose elements at index 0 are `src` and `dst`, unless they overlap. Given
 *  its workspace, and run inline or on the host's threads, it takes no lock and allocates nothing.
 */
REAXIS_API reaxis_status reaxis_plan_run(const reaxis_plan *plan, const void *src, void *dst,
                                         const reaxis_call *call);
/** Also checks both tensors against the plan, and takes the dynamic extents and strides from them.
 */
REAXIS_API reaxis_status reaxis_plan_run_tensors(const reaxis_plan *plan, const reaxis_tensor *src,
                                                 const reaxis_tensor *dst, const reaxis_call *call);

/** What the plan carries out: for an inverse, the inverse request. It belongs to the plan. */
REAXIS_API const reaxis_request *reaxis_plan_request(const reaxis_plan *plan);
/** How much workspace `call` needs: none, unless it is in place or its steps do not fuse. */
REAXIS_API reaxis_status reaxis_plan_workspace_bytes(const reaxis_plan *plan,
                                                     const reaxis_call *call, size_t *bytes);
/** Waits for the plan's kernels to compile. It fails if a back end asked for by name did. */
REAXIS_API reaxis_status reaxis_plan_wait(const reaxis_plan *plan);
/** `GENERIC` while any stage runs the generic kernel. */
REAXIS_API reaxis_backend reaxis_plan_tier(const reaxis_plan *plan);

typedef enum reaxis_origin REAXIS_ENUM_BASE {
  REAXIS_ORIGIN_BUILT_IN = 0, /**< The generic kernel. */
  REAXIS_ORIGIN_COMPILED = 1,
  REAXIS_ORIGIN_DISK = 2,
  REAXIS_ORIGIN_MEMORY = 3
} reaxis_origin;

/** One pass over memory. No text is NULL. */
typedef struct reaxis_stage_info {
  size_t size;
  const char *problem;
  const char *schedule; /**< Empty on the generic tier. */
  const char *reason;   /**< Why its calls run the generic kernel, or empty. */
  reaxis_backend tier;
  reaxis_origin origin;
  size_t code_bytes;
} reaxis_stage_info;

/** Calls `visit` with each stage in order. The info lasts until `visit` returns. */
REAXIS_API reaxis_status reaxis_plan_describe(const reaxis_plan *plan,
                                              void (*visit)(void *context,
                                                            const reaxis_stage_info *stage),
                                              void *context);

/* Jobs, for a host that schedules ranges of tasks itself --------------------------------------- */

/** One checked call of a plan, not yet run. The plan and the tensors must outlive it. */
typedef struct reaxis_job reaxis_job;

REAXIS_API reaxis_status reaxis_job_create(const reaxis_plan *plan, const void *src, void *dst,
                                           const reaxis_call *call, reaxis_job **job);
REAXIS_API void reaxis_job_destroy(reaxis_job *job);
REAXIS_API size_t reaxis_job_stage_count(const reaxis_job *job);
REAXIS_API int64_t reaxis_job_task_count(const reaxis_job *job, size_t stage);
/** Runs the tasks `[first_task, end_task)`. Those of one stage may run in any order and at once;
 *  all must have finished before the next stage starts. */
REAXIS_API void reaxis_job_run(const reaxis_job *job, size_t stage, int64_t first_task,
                               int64_t end_task);

/* One-shot calls ------------------------------------------------------------------------------- */

/* These take both types from the tensors. In the background they compile only what repays it, and
 * calls that keep differing in the same extents come to share one kernel. */

REAXIS_API reaxis_status reaxis_permute(const reaxis_tensor *src, const reaxis_tensor *dst,
                                        const int64_t *axes, size_t count,
                                        const reaxis_options *options, const reaxis_call *call);
REAXIS_API reaxis_status reaxis_flip(const reaxis_tensor *src, const reaxis_tensor *dst,
                                     const int64_t *axes, size_t count,
                                     const reaxis_options *options, const reaxis_call *call);
/** Applies steps given as text, such as "flip(2) permute(2,0,1) cast(f32)". */
REAXIS_API reaxis_status reaxis_apply(const reaxis_tensor *src, const reaxis_tensor *dst,
                                      const char *steps, const reaxis_options *options,
                                      const reaxis_call *call);

/* The process ---------------------------------------------------------------------------------- */

/** Brings the kernels of `request` into the caches: now, or in background mode by reaxis_wait. */
REAXIS_API reaxis_status reaxis_warm(const reaxis_request *request, const reaxis_options *options);
/** Waits until nothing is compiling in the background. */
REAXIS_API reaxis_status reaxis_wait(void);

/** Changes a setting, or with a NULL `value` restores its default. Each starts from the environment
 *  variable of the same name, as in REAXIS_CACHE_DIR.
 *
 *  cache_dir       the folder for kernels and tuning records; empty for none
 *  memory_limit    bytes of kernels and one-shot plans to keep in memory, such as "64M"
 *  disk_limit      bytes of kernels to keep on disk
 *  threads         the most that one call uses; 0 for every CPU that the process may use
 *  target          what to compile for, by default this CPU: "x86-64-v3 l2=524288" and the like
 *  worker          the path of reaxis-worker
 *  worker_timeout  seconds after which a silent worker counts as hung
 *  learning        0 for later plans to follow the planner's first guess, and try nothing else
 *  perf_map        1 to name kernels in /tmp/perf-PID.map */
REAXIS_API reaxis_status reaxis_setting_set(const char *name, const char *value);
REAXIS_API reaxis_status reaxis_setting_get(const char *name, char **value);

typedef enum reaxis_log_level REAXIS_ENUM_BASE {
  REAXIS_LOG_INFO = 0,
  REAXIS_LOG_WARNING = 1
} reaxis_log_level;

/** Sends messages to `log`, or with NULL nowhere. It is called from any thread, one call at a time,
 *  and must not call Reaxis. Once this returns, the previous one is no longer running. */
REAXIS_API void reaxis_log_set(void (*log)(void *context, reaxis_log_level level,
                                           const char *message),
                               void *context);

/** Totals for the process. */
typedef struct reaxis_stats {
  size_t size;
  uint64_t compiles;
  uint64_t compile_failures;
  double compile_seconds;
  uint64_t memory_hits; /**< Kernels and one-shot plans found in memory. */
  uint64_t disk_hits;
  uint64_t misses; /**< Kernels that were in neither cache. */
  uint64_t memory_evictions;
  uint64_t disk_evictions;
  uint64_t memory_bytes; /**< Held now, against `memory_limit`. */
  uint64_t workers_started;
  uint64_t one_shot_calls;
  uint64_t one_shot_generic_calls; /**< Those of them that no compiled kernel could serve. */
} reaxis_stats;

REAXIS_API reaxis_status reaxis_stats_get(reaxis_stats *stats);

/** A file in the cache folder. No text is NULL, but that of a damaged file may be empty. */
typedef struct reaxis_cache_entry {
  size_t size;
  const char *path;
  const char *problem;
  const char *target;
  const char *schedule;
  reaxis_backend backend;
  int32_t is_tuning_record;
  int32_t is_usable; /**< Intact, and meant for this build and for this CPU or any GPU. */
  uint64_t bytes;
  int64_t used_unix_seconds;
} reaxis_cache_entry;

/** Calls `visit` with each entry, which lasts until it returns. */
REAXIS_API reaxis_status reaxis_cache_list(void (*visit)(void *context,
                                                         const reaxis_cache_entry *entry),
                                           void *context);

enum { REAXIS_CACHE_MEMORY = 1, REAXIS_CACHE_DISK = 2, REAXIS_CACHE_TUNING = 4 };

/** Empties the caches named in the mask `caches`. Existing plans keep their kernels. Emptying
 *  that in memory waits for any GPU in use, so no stream may be captured meanwhile. */
REAXIS_API reaxis_status reaxis_cache_clear(uint32_t caches);

#undef REAXIS_ENUM_BASE

#ifdef __cplusplus
}
#endif

#endif
