// The C++ API of Reaxis: owning handles and exceptions over reaxis.h, which has the contracts.
//
//     reaxis::Plan plan(reaxis::Request(REAXIS_F32, {8, 384, 64}).permute({0, 2, 1}));
//     plan(src, dst);
//     plan.inverse()(dst, src);

#pragma once

#if __cplusplus < 202002L
#error "reaxis.hpp needs C++20 (-std=c++20); reaxis.h serves earlier versions"
#endif

#include <reaxis/reaxis.h>

#include <complex>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace reaxis {

using DType = reaxis_dtype;
using Tensor = reaxis_tensor;
using Operand = reaxis_operand;
using Progress = reaxis_progress;
using Stats = reaxis_stats;

inline constexpr int64_t dynamic = REAXIS_DYNAMIC;

enum class Backend { automatic = REAXIS_BACKEND_AUTO, mlir, halide, generic };
enum class Device { cpu = REAXIS_DEVICE_CPU, cuda };
enum class Mode { block = REAXIS_MODE_BLOCK, background, cache_only };
enum class Origin { built_in = REAXIS_ORIGIN_BUILT_IN, compiled, disk, memory };
enum class Padding { constant = REAXIS_PAD_CONSTANT, edge, reflect, wrap };

class Error : public std::runtime_error {
public:
  Error(reaxis_status status, const char *message) : std::runtime_error(message), status_(status) {}
  reaxis_status status() const { return status_; }

private:
  reaxis_status status_;
};

namespace detail {
/// An exception from a callback, on its way around the C API.
inline thread_local std::exception_ptr callback_failure;

/// Returns whether `callback` threw.
bool shielded(const auto &callback) noexcept {
  try {
    callback();
    return false;
  } catch (...) {
    callback_failure = std::current_exception();
    return true;
  }
}

inline void rethrow_callback_failure() {
  if (callback_failure)
    std::rethrow_exception(std::exchange(callback_failure, nullptr));
}
} // namespace detail

/// Throws the Error that a status from the C API stands for.
inline void check(reaxis_status status) {
  if (status == REAXIS_OK)
    return;
  detail::rethrow_callback_failure();
  throw Error(status, reaxis_error_message());
}

/// A borrowed list of axes, extents or strides: any contiguous range, or a braced list, which lasts
/// only to the end of its statement.
struct Indices : std::span<const int64_t> {
  using span::span;
  Indices() = default;
  Indices(std::span<const int64_t> values) : span(values) {}
  Indices(const std::initializer_list<int64_t> &values
#if __has_cpp_attribute(clang::lifetimebound)
          [[clang::lifetimebound]]
#endif
          )
      : span(values.begin(), values.size()) {
  }
};

struct Options {
  Backend backend = Backend::automatic;
  std::optional<Mode> mode; ///< By default block for a plan, and background for a one-shot call.
  int threads = 0;
  bool accumulate = false;
  bool scaled = false;
  bool in_place = false;
  bool ignore_tuning = false;
  std::string schedule;
  double tuning_seconds = 0;
  std::function<void(const Progress &)> on_progress; ///< Cancels the search by throwing.
  bool one_buffer = false;
  Device device = Device::cpu;
  int device_index = 0;
  std::vector<int64_t> tuning_extents;
  size_t tuning_dst_offset_bytes = 0;
};

struct Call {
  Indices extents;
  std::complex<double> alpha = 1;
  std::optional<std::complex<double>> beta; ///< By default 1 if accumulating, and otherwise 0.
  std::span<std::byte> workspace;
  reaxis_parallel_for parallel_for = nullptr;
  void *parallel_for_context = nullptr;
  int threads = 0;
  Indices strides_bytes;
  std::span<const Operand> operands;
  void *stream = nullptr;
};

/// The byte strides of an inverse or an adjoint, where they are not the default.
struct Layouts {
  std::optional<std::vector<int64_t>> src_strides_bytes;
  std::optional<std::vector<int64_t>> dst_strides_bytes;
};

struct OperandInfo {
  std::string name;
  DType dtype;
  std::vector<int64_t> shape;
};

struct StageInfo {
  std::string problem, schedule, reason;
  Backend tier;
  Origin origin;
  size_t code_bytes;
};

struct CacheEntry {
  std::string path, problem, target, schedule;
  Backend backend;
  bool is_tuning_record, is_usable;
  uint64_t bytes;
  int64_t used_unix_seconds;
};

namespace detail {

template <auto destroy>
struct Destroy {
  void operator()(auto *handle) const { destroy(handle); }
};

/// What `create` returns through its last argument.
template <typename Handle, typename... Arguments>
Handle *made_by(auto create, Arguments... arguments) {
  Handle *handle = nullptr;
  check(create(arguments..., &handle));
  return handle;
}

inline std::string take_text(char *text) {
  return std::unique_ptr<char, Destroy<reaxis_text_destroy>>(text).get();
}

/// To the C API, a null list of axes is an absent one.
inline const int64_t *present(Indices axes) {
  static constexpr int64_t none = 0;
  return axes.empty() ? &none : axes.data();
}

/// The C structs, as temporaries that last until the end of the call they are made for.
struct COptions : reaxis_options {
  explicit COptions(const Options &from) : reaxis_options{} {
    size = sizeof(reaxis_options);
    backend = reaxis_backend(from.backend);
    mode = from.mode ? reaxis_mode(*from.mode) : REAXIS_MODE_DEFAULT;
    flags = (from.accumulate ? REAXIS_ACCUMULATE : 0) | (from.scaled ? REAXIS_SCALED : 0) |
            (from.in_place ? REAXIS_IN_PLACE : 0) |
            (from.ignore_tuning ? REAXIS_IGNORE_TUNING : 0) |
            (from.one_buffer ? REAXIS_ONE_BUFFER : 0);
    threads = from.threads;
    device = reaxis_device(from.device);
    device_index = from.device_index;
    schedule = from.schedule.c_str();
    tuning_seconds = from.tuning_seconds;
    tuning_extents = from.tuning_extents.data();
    tuning_extent_count = from.tuning_extents.size();
    tuning_dst_offset_bytes = from.tuning_dst_offset_bytes;
    progress_context = const_cast<Options *>(&from);
    if (from.on_progress)
      on_progress = [](void *options, const Progress *progress) -> int {
        return shielded([&] { static_cast<const Options *>(options)->on_progress(*progress); });
      };
  }
  const reaxis_options *get() const { return this; }
};

struct CCall : reaxis_call {
  explicit CCall(const Call &from) : reaxis_call{} {
    size = sizeof(reaxis_call);
    extents = from.extents.data();
    extent_count = from.extents.size();
    alpha = &(alpha_value = {from.alpha.real(), from.alpha.imag()});
    if (from.beta)
      beta = &(beta_value = {from.beta->real(), from.beta->imag()});
    workspace = from.workspace.data();
    workspace_bytes = from.workspace.size();
    parallel_for = from.parallel_for;
    parallel_for_context = from.parallel_for_context;
    threads = from.threads;
    strides_bytes = from.strides_bytes.data();
    stride_count = from.strides_bytes.size();
    operands = from.operands.data();
    operand_count = from.operands.size();
    stream = from.stream;
  }
  CCall(const CCall &) = delete;
  const reaxis_call *get() const { return this; }

  reaxis_complex alpha_value{}, beta_value{};
};

/// Converts each item that `list` visits.
template <typename Item, typename Info>
std::vector<Item> collect(auto list, Item (*convert)(const Info &)) {
  struct State {
    Item (*convert)(const Info &);
    std::vector<Item> items;
  } state{convert, {}};
  auto visit = [](void *context, const Info *info) {
    auto &into = *static_cast<State *>(context);
    shielded([&] { into.items.push_back(into.convert(*info)); });
  };
  check(list(+visit, &state));
  rethrow_callback_failure();
  return std::move(state.items);
}

} // namespace detail

class Request {
public:
  /// Request text, such as "f32[8,?,64] permute(1,0,2)".
  Request(const char *text) : Request(make(reaxis_request_parse, text, nullptr)) {}
  Request(const std::string &text) : Request(text.c_str()) {}
  /// Text that may leave out its type.
  Request(const std::string &text, const Tensor &input)
      : Request(make(reaxis_request_parse, text.c_str(), &input)) {}
  explicit Request(const Tensor &input) : Request(make(reaxis_request_create, &input)) {}
  Request(DType dtype, Indices shape)
      : Request(Tensor{nullptr, dtype, shape.size(), shape.data(), nullptr}) {}
  /// Takes over `handle`.
  explicit Request(reaxis_request *handle) : handle_(handle) {}

  Request(const Request &other) : Request(make(reaxis_request_copy, other.get())) {}
  Request(Request &&) noexcept = default;
  Request &operator=(Request other) noexcept {
    handle_ = std::move(other.handle_);
    return *this;
  }

  /// Any steps, as text.
  Request &append(const std::string &steps) { return step(reaxis_request_append, steps.c_str()); }
  Request &permute(Indices axes) {
    return step(reaxis_request_permute, detail::present(axes), axes.size());
  }
  Request &permute_by(const Tensor &axes) { return step(reaxis_request_permute_by, &axes); }
  /// Reverses the order of all axes.
  Request &transpose() { return step(reaxis_request_permute, nullptr, size_t{0}); }
  Request &transpose(int64_t first_axis, int64_t second_axis) {
    return step(reaxis_request_transpose, first_axis, second_axis);
  }
  Request &flip(Indices axes) { return step(reaxis_request_flip, axes.data(), axes.size()); }
  Request &reshape(Indices shape) {
    return step(reaxis_request_reshape, shape.data(), shape.size());
  }
  Request &rearrange(const std::string &pattern,
                     const std::vector<std::pair<std::string, int64_t>> &axis_extents = {}) {
    std::vector<const char *> names;
    std::vector<int64_t> extents;
    for (const auto &[name, extent] : axis_extents) {
      names.push_back(name.c_str());
      extents.push_back(extent);
    }
    return step(reaxis_request_rearrange, pattern.c_str(), names.data(), extents.data(),
                names.size());
  }
  Request &slice(int64_t axis, int64_t start, int64_t stop, int64_t stride = 1) {
    return step(reaxis_request_slice, axis, start, stop, stride);
  }
  Request &pad(Indices before, Indices after, double value = 0) {
    return pad(before, after, Padding::constant, value);
  }
  Request &pad(Indices before, Indices after, Padding padding) {
    return pad(before, after, padding, 0);
  }
  Request &roll(int64_t shift, int64_t axis) { return step(reaxis_request_roll, shift, axis); }
  Request &broadcast(Indices shape) {
    return step(reaxis_request_broadcast, shape.data(), shape.size());
  }
  Request &repeat(int64_t count, int64_t axis) { return step(reaxis_request_repeat, count, axis); }
  Request &bitcast(DType dtype) { return step(reaxis_request_bitcast, dtype); }
  Request &cast(DType dtype) { return step(reaxis_request_cast, dtype); }
  Request &scale(std::complex<double> factor) {
    return step(reaxis_request_scale, reaxis_complex{factor.real(), factor.imag()});
  }
  Request &scale(const std::vector<double> &factors, int64_t axis) {
    return combine(REAXIS_SCALE, factors, &axis);
  }
  Request &divide(double divisor) { return combine(REAXIS_DIVIDE, {divisor}, nullptr); }
  Request &divide(const std::vector<double> &divisors, int64_t axis) {
    return combine(REAXIS_DIVIDE, divisors, &axis);
  }
  Request &offset(double term) { return combine(REAXIS_OFFSET, {term}, nullptr); }
  Request &offset(const std::vector<double> &terms, int64_t axis) {
    return combine(REAXIS_OFFSET, terms, &axis);
  }
  Request &round() { return step(reaxis_request_round); }
  Request &clip(double low, double high) { return step(reaxis_request_clip, low, high); }
  Request &conjugate() { return step(reaxis_request_conjugate); }
  Request &into(Indices strides_bytes) {
    return step(reaxis_request_into, strides_bytes.data(), strides_bytes.size());
  }

  Tensor input() const { return reaxis_request_input(get()); }
  Tensor output() const { return reaxis_request_output(get()); }
  size_t dynamic_count() const { return reaxis_request_dynamic_count(get()); }
  std::vector<OperandInfo> operands() const {
    return detail::collect(
        [&](auto visit, void *context) { return reaxis_request_operands(get(), visit, context); },
        +[](const Operand &operand) {
          const Tensor &type = operand.tensor;
          return OperandInfo{operand.name, type.dtype, {type.shape, type.shape + type.rank}};
        });
  }
  std::vector<int64_t> output_shape() const {
    Tensor type = output();
    return {type.shape, type.shape + type.rank};
  }
  /// With the dynamic extents that an actual input implies.
  std::vector<int64_t> output_shape(Indices input_shape) const {
    std::vector<int64_t> shape(output().rank);
    check(
        reaxis_request_infer(get(), input_shape.data(), input_shape.size(), nullptr, shape.data()));
    return shape;
  }
  std::string text() const {
    return detail::take_text(detail::made_by<char>(reaxis_request_print, get()));
  }
  const reaxis_request *get() const { return handle_.get(); }

private:
  template <typename Create, typename... Arguments>
  static reaxis_request *make(Create create, Arguments... arguments) {
    return detail::made_by<reaxis_request>(create, arguments...);
  }
  template <typename Append, typename... Arguments>
  Request &step(Append append, Arguments... arguments) {
    check(append(handle_.get(), arguments...));
    return *this;
  }
  Request &pad(Indices before, Indices after, Padding padding, double value) {
    if (before.size() != after.size())
      throw Error(REAXIS_ERROR_INPUT, "pad: there must be as many widths after as before");
    return step(reaxis_request_pad, before.data(), after.data(), before.size(),
                reaxis_padding(padding), value);
  }
  Request &combine(reaxis_operator op, const std::vector<double> &values, const int64_t *axis) {
    return step(reaxis_request_combine, op, values.data(), values.size(), axis);
  }

  std::unique_ptr<reaxis_request, detail::Destroy<reaxis_request_destroy>> handle_;
};

/// Copies share one plan.
class Plan {
public:
  explicit Plan(const Request &request, const Options &options = {})
      : Plan(detail::made_by<reaxis_plan>(reaxis_plan_create, request.get(),
                                          detail::COptions(options).get())) {}
  /// Takes over `handle`.
  explicit Plan(reaxis_plan *handle) : handle_(handle, reaxis_plan_destroy) {}

  void operator()(const void *src, void *dst) const {
    check(reaxis_plan_run(get(), src, dst, nullptr));
  }
  void operator()(const void *src, void *dst, const Call &call) const {
    check(reaxis_plan_run(get(), src, dst, detail::CCall(call).get()));
  }
  void operator()(const Tensor &src, const Tensor &dst, const Call &call = {}) const {
    check(reaxis_plan_run_tensors(get(), &src, &dst, detail::CCall(call).get()));
  }

  /// Without `options`, these have the back end, mode and threads of this plan.
  Plan inverse(const std::optional<Options> &options = {}, const Layouts &layouts = {}) const {
    return reverse(reaxis_plan_inverse, options, layouts);
  }
  Plan adjoint(const std::optional<Options> &options = {}, const Layouts &layouts = {}) const {
    return reverse(reaxis_plan_adjoint, options, layouts);
  }

  Request request() const {
    return Request(
        detail::made_by<reaxis_request>(reaxis_request_copy, reaxis_plan_request(get())));
  }
  size_t workspace_bytes(const Call &call = {}) const {
    size_t bytes = 0;
    check(reaxis_plan_workspace_bytes(get(), detail::CCall(call).get(), &bytes));
    return bytes;
  }
  void wait() const { check(reaxis_plan_wait(get())); }
  Backend tier() const { return Backend(reaxis_plan_tier(get())); }
  std::vector<StageInfo> stages() const {
    return detail::collect(
        [&](auto visit, void *context) { return reaxis_plan_describe(get(), visit, context); },
        +[](const reaxis_stage_info &stage) {
          return StageInfo{stage.problem,       stage.schedule,       stage.reason,
                           Backend(stage.tier), Origin(stage.origin), stage.code_bytes};
        });
  }
  const reaxis_plan *get() const { return handle_.get(); }

private:
  Plan reverse(decltype(&reaxis_plan_inverse) create, const std::optional<Options> &options,
               const Layouts &layouts) const {
    auto strides = [](const std::optional<std::vector<int64_t>> &given, const Tensor &type) {
      if (given && given->size() != type.rank)
        throw Error(REAXIS_ERROR_INPUT, "strides: there must be one for each axis");
      return given ? given->data() : nullptr;
    };
    const reaxis_request *forward = reaxis_plan_request(get());
    return Plan(detail::made_by<reaxis_plan>(
        create, get(), strides(layouts.src_strides_bytes, reaxis_request_output(forward)),
        strides(layouts.dst_strides_bytes, reaxis_request_input(forward)),
        options ? detail::COptions(*options).get() : nullptr));
  }

  std::shared_ptr<reaxis_plan> handle_;
};

class Job {
public:
  Job(Plan plan, const void *src, void *dst, const Call &call = {})
      : plan_(std::move(plan)),
        handle_(detail::made_by<reaxis_job>(reaxis_job_create, plan_.get(), src, dst,
                                            detail::CCall(call).get())) {}

  size_t stage_count() const { return reaxis_job_stage_count(handle_.get()); }
  int64_t task_count(size_t stage) const { return reaxis_job_task_count(handle_.get(), stage); }
  void run(size_t stage, int64_t first_task, int64_t end_task) const {
    reaxis_job_run(handle_.get(), stage, first_task, end_task);
  }

private:
  Plan plan_;
  std::unique_ptr<reaxis_job, detail::Destroy<reaxis_job_destroy>> handle_;
};

inline void permute(const Tensor &src, const Tensor &dst, Indices axes, const Options &options = {},
                    const Call &call = {}) {
  check(reaxis_permute(&src, &dst, detail::present(axes), axes.size(),
                       detail::COptions(options).get(), detail::CCall(call).get()));
}
inline void flip(const Tensor &src, const Tensor &dst, Indices axes, const Options &options = {},
                 const Call &call = {}) {
  check(reaxis_flip(&src, &dst, axes.data(), axes.size(), detail::COptions(options).get(),
                    detail::CCall(call).get()));
}
inline void apply(const Tensor &src, const Tensor &dst, const std::string &steps,
                  const Options &options = {}, const Call &call = {}) {
  check(reaxis_apply(&src, &dst, steps.c_str(), detail::COptions(options).get(),
                     detail::CCall(call).get()));
}

inline void warm(const Request &request, const Options &options = {}) {
  check(reaxis_warm(request.get(), detail::COptions(options).get()));
}
inline void wait() { check(reaxis_wait()); }

inline void set_setting(const std::string &name, const std::optional<std::string> &value) {
  check(reaxis_setting_set(name.c_str(), value ? value->c_str() : nullptr));
}
inline std::string setting(const std::string &name) {
  return detail::take_text(detail::made_by<char>(reaxis_setting_get, name.c_str()));
}

inline Stats stats() {
  Stats totals{};
  totals.size = sizeof totals;
  check(reaxis_stats_get(&totals));
  return totals;
}

inline std::vector<CacheEntry> list_cache() {
  return detail::collect(
      reaxis_cache_list, +[](const reaxis_cache_entry &e) {
        return CacheEntry{e.path,
                          e.problem,
                          e.target,
                          e.schedule,
                          Backend(e.backend),
                          e.is_tuning_record != 0,
                          e.is_usable != 0,
                          e.bytes,
                          e.used_unix_seconds};
      });
}
inline void clear_cache(uint32_t caches = REAXIS_CACHE_MEMORY | REAXIS_CACHE_DISK) {
  check(reaxis_cache_clear(caches));
}

} // namespace reaxis
