// A family is the requests that are equal but for their extents: those of the input, followed by
// those that steps name, and then any strides. A set of positions in that list is a bit mask.

#include "runtime/plan/family.h"

#include "runtime/cache/memory_cache.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"
#include "runtime/process/sync.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace reaxis::runtime {
namespace {

using Extents = std::vector<int64_t>;

constexpr size_t max_positions = 64;
constexpr size_t max_recent = 8;
/// A third shape that differs in the same places is a pattern.
constexpr int alike_needed = 2;
/// Beyond this many, a new member takes in all that the others leave out, and so ends the growth.
constexpr size_t max_narrow_members = 4;
constexpr size_t max_members = 8;

struct Member {
  Extents sample;
  uint64_t varying;
  std::shared_ptr<SharedPlan> shared;
};

struct Family {
  std::vector<Extents> recent;
  std::vector<Member> members;
};

/// Guards the contents of every Family.
StateMutex &families_mutex = *new StateMutex;

/// The extents that `step` names, in which the members of a family may differ.
std::span<core::Size> extents_of(core::Step &step) {
  using Span = std::span<core::Size>;
  return core::match(
      step, [](core::Permute &) { return Span(); }, [](core::Flip &) { return Span(); },
      [](core::Reshape &reshape) { return Span(reshape.shape); },
      [](core::Broadcast &broadcast) { return Span(broadcast.shape); },
      [](core::Slice &) { return Span(); }, [](core::Pad &) { return Span(); },
      [](core::Roll &) { return Span(); }, [](core::Repeat &) { return Span(); },
      [](core::Bitcast &) { return Span(); }, [](core::Unslice &) { return Span(); },
      [](const core::Arithmetic &) { return Span(); },
      [](const core::Summation &) { return Span(); });
}

Extents extents_in(const core::Request &request, std::span<const int64_t> symbols = {}) {
  Extents extents;
  const auto add = [&](core::Size extent) { extents.push_back(core::evaluate(extent, symbols)); };
  std::ranges::for_each(request.input().shape, add);
  for (core::Step step : request.steps())
    std::ranges::for_each(extents_of(step), add);
  for (const core::TensorType *type : {&request.input(), &request.output()})
    if (type->strides_bytes)
      extents.insert(extents.end(), type->strides_bytes->begin(), type->strides_bytes->end());
  return extents;
}

std::string family_key(const core::Request &request, std::string_view policy_key) {
  std::string key = core::concat('F', policy_key, to_string(request.input().element), ' ',
                                 request.input().shape.size());
  for (const core::TensorType *type : {&request.input(), &request.output()})
    key += type->strides_bytes ? '+' : '-';
  for (core::Step step : request.steps()) {
    std::ranges::fill(extents_of(step), 0);
    key += to_string(step);
  }
  return key;
}

uint64_t differences(const Extents &left, const Extents &right) {
  uint64_t positions = 0;
  for (size_t index = 0; index < left.size(); ++index)
    positions |= uint64_t{left[index] != right[index]} << index;
  return positions;
}

/// The narrowest member that leaves open every position in which `extents` differs from it.
const Member *covering(const Family &family, const Extents &extents) {
  const Member *best = nullptr;
  for (const Member &member : family.members)
    if ((differences(member.sample, extents) & ~member.varying) == 0 &&
        (!best || std::popcount(member.varying) < std::popcount(best->varying)))
      best = &member;
  return best;
}

/// The positions that a new member should leave open, or none if no new member is called for.
uint64_t propose(const Family &family, const Extents &extents, const Member *existing) {
  std::vector<uint64_t> patterns;
  patterns.reserve(family.recent.size());
  for (const Extents &other : family.recent)
    patterns.push_back(differences(other, extents));
  uint64_t best = 0;
  for (const uint64_t pattern : patterns)
    if (pattern != 0 && std::ranges::count(patterns, pattern) >= alike_needed &&
        (best == 0 || std::popcount(pattern) < std::popcount(best)))
      best = pattern;

  const bool crowded = family.members.size() >= max_narrow_members;
  if (existing)
    return !crowded && std::popcount(best) < std::popcount(existing->varying) ? best : 0;
  if (best != 0 && crowded)
    for (const Member &member : family.members)
      best |= member.varying | differences(member.sample, extents);
  return best;
}

/// `request` with a `?` at each `varying` position of its input and strides, and the others
/// inferred.
std::optional<core::Request> with_symbols(const core::Request &request, uint64_t varying) {
  const auto next_varies = [&] { return (std::exchange(varying, varying >> 1) & 1) != 0; };
  core::TensorType input = request.input();
  std::vector<core::Step> steps = request.steps();
  std::optional<core::Strides> dst_strides = request.output().strides_bytes;
  int symbol_count = 0;
  for (core::Size &extent : input.shape)
    if (next_varies())
      extent = core::Size::symbol(symbol_count++);
  for (core::Step &step : steps)
    for (core::Size &extent : extents_of(step))
      if (next_varies())
        extent = -1;
  for (std::optional<core::Strides> *strides : {&input.strides_bytes, &dst_strides})
    for (int64_t &stride : *strides ? std::span(**strides) : std::span<int64_t>())
      if (next_varies())
        stride = core::call_stride;
  try {
    core::Request general(std::move(input), steps);
    if (dst_strides)
      general.into(*dst_strides);
    const int count = general.symbols().count() + general.call_stride_count();
    return count > 0 && count <= core::max_symbols ? std::optional(std::move(general))
                                                   : std::nullopt;
  } catch (const core::Error &) {
    return std::nullopt; // A reshape splits a varying axis, which no product of symbols describes.
  }
}

/// What a call of `general` has to give for it to have `extents`, if anything will do.
std::optional<Generalised> solve(const core::Request &general, const Extents &extents) {
  Generalised call;
  for (size_t axis = 0; axis < general.input().shape.size(); ++axis)
    if (!general.input().shape[axis].is_constant())
      call.extents.push_back(extents[axis]);
  try {
    core::SymbolValues storage;
    Extents own = extents_in(general, general.symbols().evaluate(call.extents, storage));
    for (size_t position = 0; position < own.size(); ++position)
      if (own[position] == core::call_stride)
        own[position] = call.strides_bytes.emplace_back(extents[position]);
    return own == extents ? std::optional(call) : std::nullopt;
  } catch (const core::Error &) {
    return std::nullopt;
  }
}

} // namespace

int64_t estimated_bytes(const Plan &plan) {
  const size_t rank = plan.request().input().shape.size();
  const size_t parts = 2 * plan.request().steps().size() + 4 * plan.prepared().kernels().size() + 2;
  return int64_t(sizeof(Plan) + sizeof(Routine) + parts * (64 + rank * sizeof(core::Loop)));
}

Generalised generalise(const core::Request &request, const Policy &policy,
                       std::string_view policy_key) {
  const Extents extents = extents_in(request);
  if (extents.size() > max_positions || core::element_count(request.input().shape) == 0)
    return {};
  const std::string key = family_key(request, policy_key);
  auto family = memory_cache::find<Family>(key);
  if (!family)
    family = memory_cache::insert(key, std::make_shared<Family>(),
                                  int64_t(max_recent * (32 + sizeof(int64_t) * extents.size())));

  std::shared_ptr<SharedPlan> shared;
  uint64_t varying = 0;
  {
    const std::lock_guard lock(families_mutex);
    const Member *existing = covering(*family, extents);
    shared = existing ? existing->shared : nullptr;
    varying = propose(*family, extents, existing);
    if (family->recent.size() == max_recent)
      family->recent.erase(family->recent.begin());
    family->recent.push_back(extents);
  }

  auto general = varying != 0 ? with_symbols(request, varying) : std::nullopt;
  if (general && solve(*general, extents)) {
    shared = std::make_shared<SharedPlan>(std::move(*general), policy);
    std::unique_lock lock(families_mutex);
    const bool full = family->members.size() == max_members;
    if (full)
      family->members.erase(family->members.begin());
    family->members.push_back({extents, varying, shared});
    lock.unlock();
    memory_cache::charge(key, family.get(), full ? 0 : estimated_bytes(shared->plan));
  }
  auto call = shared ? solve(shared->plan.request(), extents) : std::nullopt;
  if (call)
    call->shared = std::move(shared);
  return call.value_or(Generalised());
}

} // namespace reaxis::runtime
