#include "runtime/api/options.h"

#include "runtime/api/boundary.h"

namespace reaxis::runtime {
namespace {

using core::BackendId;
using core::Fault;

static_assert(int(BackendId::automatic) == REAXIS_BACKEND_AUTO &&
              int(BackendId::mlir) == REAXIS_BACKEND_MLIR &&
              int(BackendId::halide) == REAXIS_BACKEND_HALIDE &&
              int(BackendId::generic) == REAXIS_BACKEND_GENERIC);

constexpr uint32_t known_flags =
    REAXIS_ACCUMULATE | REAXIS_SCALED | REAXIS_IN_PLACE | REAXIS_IGNORE_TUNING | REAXIS_ONE_BUFFER;
constexpr double max_tuning_seconds = 86400;

int checked_threads(int32_t threads) {
  if (threads < 0)
    core::fail(Fault::input, "the number of threads, ", threads, ", is negative");
  return threads;
}

std::optional<int> read_gpu_index(const reaxis_options &options) {
  if (checked_choice(options.device, REAXIS_DEVICE_CUDA, "device") == REAXIS_DEVICE_CPU) {
    if (options.device_index != 0)
      core::fail(Fault::input, "the CPU has no device index ", options.device_index,
                 "; for a GPU, set the device to REAXIS_DEVICE_CUDA");
    return std::nullopt;
  }
  if (options.device_index < 0)
    core::fail(Fault::input, "the device index ", options.device_index, " is negative");
  return options.device_index;
}

} // namespace

Policy read_policy(const reaxis_options *given, Mode default_mode) {
  const reaxis_options options = read_sized(given, "reaxis_options");
  if (options.flags & ~known_flags)
    core::fail(Fault::input, "the options have the unknown flags ", options.flags & ~known_flags);
  const int mode = checked_choice(options.mode, REAXIS_MODE_CACHE_ONLY, "mode");
  return {.backend = BackendId(checked_choice(options.backend, REAXIS_BACKEND_GENERIC, "back end")),
          .mode = mode == REAXIS_MODE_DEFAULT ? default_mode : Mode(mode),
          .threads = checked_threads(options.threads),
          .accumulate = (options.flags & REAXIS_ACCUMULATE) != 0,
          .scaled = (options.flags & REAXIS_SCALED) != 0,
          .in_place = (options.flags & REAXIS_IN_PLACE) != 0,
          .use_tuning = (options.flags & REAXIS_IGNORE_TUNING) == 0,
          .one_buffer = (options.flags & REAXIS_ONE_BUFFER) != 0,
          .gpu_index = read_gpu_index(options)};
}

Scheduling read_scheduling(const reaxis_options *given) {
  const reaxis_options options = read_sized(given, "reaxis_options");
  if (!(options.tuning_seconds >= 0 && options.tuning_seconds <= max_tuning_seconds))
    core::fail(Fault::input, "the time for tuning must be from 0 to ", max_tuning_seconds,
               " seconds, not ", options.tuning_seconds);
  Scheduling scheduling{options.schedule ? options.schedule : "", options.tuning_seconds};
  if (options.tuning_extent_count > core::max_symbols ||
      (options.tuning_extent_count > 0 && !options.tuning_extents))
    core::fail(Fault::input, "tuning_extents is null, or has more than ", core::max_symbols,
               " values");
  scheduling.trial = {
      {options.tuning_extents, options.tuning_extents + options.tuning_extent_count},
      std::max(options.threads, 1),
      int64_t(options.tuning_dst_offset_bytes % core::cache_line_bytes)};
  if (options.on_progress)
    scheduling.on_progress = [options](const reaxis_progress &progress) {
      if (options.on_progress(options.progress_context, &progress) != 0)
        core::fail(Fault::unavailable, "the progress callback cancelled the search");
    };
  return scheduling;
}

reaxis_call read_call(const reaxis_call *given) {
  const reaxis_call call = read_sized(given, "reaxis_call");
  checked_threads(call.threads);
  if (call.reserved != 0)
    core::fail(Fault::input, "the reserved field of a reaxis_call must be 0");
  return call;
}

Policy read_one_shot_policy(const reaxis_options *given) {
  const reaxis_options options = read_sized(given, "reaxis_options");
  if ((options.schedule && *options.schedule) || options.tuning_seconds != 0)
    core::fail(Fault::input, "a one-shot call takes no schedule and does not tune; make a plan");
  if (options.flags & REAXIS_ONE_BUFFER)
    core::fail(Fault::input, "a one-shot call takes no REAXIS_ONE_BUFFER; make a plan");
  return read_policy(given, Mode::background);
}

} // namespace reaxis::runtime
