// A call is looked up by the raw bytes of its arguments, so one that has been seen is neither
// parsed nor validated again.

#include "runtime/plan/one_shot.h"

#include "runtime/cache/memory_cache.h"
#include "runtime/plan/execution.h"
#include "runtime/plan/family.h"
#include "runtime/plan/restate.h"
#include "runtime/plan/tensor.h"
#include "runtime/process/report.h"

#include <cstring>

namespace reaxis::runtime {
namespace {

/// In the background, a plan is compiled once it has been called this often or has moved this much.
constexpr int64_t admission_calls = 16;
constexpr int64_t admission_traffic_bytes = 16 << 20;
/// A shape that a `?` kernel serves gets its own only with this many calls and this share of all
/// that kernel's. A decode loop visits each length once for every layer, and stays below either.
constexpr int64_t promotion_calls = 512;
constexpr int64_t promotion_share = 16;

/// Bytes that stay on the stack unless there are unusually many.
class Key {
public:
  void append(const void *bytes, size_t count) {
    if (size_ + count > inline_.size()) {
      if (spilled_.empty())
        spilled_.assign(inline_.data(), size_);
      spilled_.append(static_cast<const char *>(bytes), count);
    } else if (count > 0) {
      std::memcpy(inline_.data() + size_, bytes, count);
    }
    size_ += count;
  }
  void append(std::span<const int64_t> values) { append(values.data(), values.size_bytes()); }
  std::string_view view() const {
    return spilled_.empty() ? std::string_view(inline_.data(), size_) : spilled_;
  }

private:
  std::array<char, 512> inline_;
  size_t size_ = 0;
  std::string spilled_;
};

std::array<char, 4> policy_key(const Policy &policy) {
  return {
      char(policy.backend), char(policy.mode),
      char(policy.accumulate | policy.scaled << 1 | policy.in_place << 2 | policy.use_tuning << 3),
      char(std::min(policy.gpu_index.value_or(-1), INT8_MAX))};
}

void write_key(Key &key, const Operation &operation, const reaxis_tensor &src,
               const reaxis_tensor &dst, const Policy &policy) {
  const auto [backend, mode, flags, gpu] = policy_key(policy);
  const auto src_shape = shape_of(src, "source"), dst_shape = shape_of(dst, "destination");
  const std::array<char, 9> header{'C',
                                   backend,
                                   mode,
                                   flags,
                                   gpu,
                                   char(operation.kind),
                                   char(src.rank),
                                   char(dst.rank),
                                   char((src.strides_bytes ? 1 : 0) | (dst.strides_bytes ? 2 : 0))};
  key.append(header.data(), header.size());
  key.append(std::array{int64_t(src.dtype), int64_t(dst.dtype)});
  key.append(src_shape);
  key.append(dst_shape);
  for (const reaxis_tensor *tensor : {&src, &dst})
    if (tensor->strides_bytes)
      key.append({tensor->strides_bytes, tensor->rank});
  key.append(operation.axes);
  key.append(operation.text.data(), operation.text.size());
}

core::Request parse_steps(std::string_view text, const core::TensorType &input) {
  const core::Request parsed = core::parse_request(text, input);
  if (parsed.output().strides_bytes)
    core::fail(core::Fault::input, "a one-shot call takes the strides of its destination from the "
                                   "tensor; leave out 'into'");
  const core::TensorType &named = parsed.input();
  if (named.shape != input.shape || named.strides_bytes != input.strides_bytes ||
      !stands_for(input.element, named.element))
    core::fail(core::Fault::input, "the text is for ", to_string(parsed.input()),
               ", but the source is ", to_string(input), "; leave out the type");
  return parsed;
}

core::Request make_request(const Operation &operation, const reaxis_tensor &src,
                           const reaxis_tensor &dst) {
  // These refuse REAXIS_DYNAMIC, as they do any negative extent and any span that overflows.
  core::byte_range(layout_of(src, "source"));
  core::byte_range(layout_of(dst, "destination"));
  core::Request request(type_of(src, "source"));
  switch (operation.kind) {
  case Operation::Kind::permute:
    request.permute(operation.axes);
    break;
  case Operation::Kind::reverse_axes:
    request.transpose();
    break;
  case Operation::Kind::flip:
    request.flip(operation.axes);
    break;
  case Operation::Kind::text:
    request = parse_steps(operation.text, request.input());
    break;
  }
  match_element(request.output().element, dst, "destination");
  core::solve_symbols(request.output().shape, shape_of(dst, "destination"), "destination", {});
  return restate(std::move(request), type_of(dst, "destination").strides_bytes);
}

/// All that is kept for one set of arguments: a plan for exactly those, one with `?` that it shares
/// with others, or both.
class Site {
public:
  Site(core::Request request, const Policy &policy)
      : request_(std::move(request)), policy_(policy),
        traffic_bytes_(Geometry(request_, {}).traffic_bytes) {
    if (policy.backend != core::BackendId::generic) {
      const auto key = policy_key(policy);
      general_ = generalise(request_, policy, {key.data(), key.size()});
    }
    // Until the shared kernel is there, a cache may still hold this very shape.
    if (!general_.shared || !general_.shared->plan.prepared().is_compiled())
      make_exact();
  }
  ~Site() { delete exact_.load(); }

  /// Counts a call, and returns the plan for it with its extents set in `call`.
  const Plan &choose(reaxis_call &call) {
    Plan *exact = exact_.load(std::memory_order_acquire);
    if (exact && exact->prepared().is_complete())
      return *exact;
    if (exact && exact->prepared().is_compiled()) {
      exact->request_kernels();
      return *exact;
    }
    const int64_t calls = ++calls_;
    const bool waits = policy_.mode != Mode::background;
    if (!general_.shared) {
      if (waits || calls >= admission_calls || traffic_bytes_ >= admission_traffic_bytes / calls)
        exact->request_kernels();
      return *exact;
    }
    const int64_t shared_calls = ++general_.shared->calls;
    general_.shared->plan.request_kernels();
    if (policy_.mode != Mode::cache_only && calls >= promotion_calls &&
        calls * promotion_share >= shared_calls)
      (exact ? *exact : make_exact()).request_kernels();
    call.extents = general_.extents.data();
    call.extent_count = general_.extents.size();
    call.strides_bytes = general_.strides_bytes.data();
    call.stride_count = general_.strides_bytes.size();
    return general_.shared->plan;
  }

  int64_t bytes() const {
    const Plan *exact = exact_.load();
    return int64_t(sizeof(Site)) + estimated_bytes(exact ? *exact : general_.shared->plan);
  }

private:
  Plan &make_exact() {
    auto made = std::make_unique<Plan>(request_, policy_);
    Plan *first = nullptr;
    return exact_.compare_exchange_strong(first, made.get()) ? *made.release() : *first;
  }

  std::atomic<Plan *> exact_ = nullptr;
  std::atomic<int64_t> calls_ = 0;
  Generalised general_;
  const core::Request request_;
  const Policy policy_;
  const int64_t traffic_bytes_;
};

} // namespace

void run_one_shot(const Operation &operation, const reaxis_tensor &src, const reaxis_tensor &dst,
                  Policy policy, reaxis_call call) {
  // The plan is made for the form of this call, and serves any number of threads.
  if (const int threads = std::exchange(policy.threads, 0); call.threads == 0)
    call.threads = threads;
  policy.scaled = call.alpha && (call.alpha->real != 1 || call.alpha->imag != 0);
  if (call.beta)
    policy.accumulate = call.beta->real != 0 || call.beta->imag != 0;

  Key key;
  write_key(key, operation, src, dst, policy);
  auto site = memory_cache::find<Site>(key.view());
  if (site) {
    counters.memory_hits.fetch_add(1, std::memory_order_relaxed);
  } else {
    site = std::make_shared<Site>(make_request(operation, src, dst), policy);
    site = memory_cache::insert(key.view(), site, site->bytes());
  }
  const Plan &plan = site->choose(call);
  if (!run(plan, src.data, dst.data, call))
    counters.one_shot_generic_calls.fetch_add(1, std::memory_order_relaxed);
  counters.one_shot_calls.fetch_add(1, std::memory_order_relaxed);
}

} // namespace reaxis::runtime
