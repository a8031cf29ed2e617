#include "runtime/core/request/normalise.h"

#include "runtime/core/request/fusion.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/waiting_scales.h"
#include "runtime/core/support/overloaded.h"

#include <algorithm>

namespace reaxis::core {
namespace {

using Kind = ElementOp::Kind;

/// The arithmetic steps of `request`. The factor of each scale goes to `factors`.
Epilogue collect_arithmetic(const Request &request, std::vector<std::complex<double>> &factors) {
  Epilogue epilogue{request.input().element};
  for (const Step &step : resolve_waiting_scales(request))
    match(
        step, [&](const Cast &cast) { epilogue.ops.push_back({Kind::cast, cast.to}); },
        [&](const Scale &scale) {
          factors.push_back(scale.factor);
          epilogue.ops.push_back({Kind::scale, epilogue.result()});
        },
        [&](const Conjugate &) { epilogue.ops.push_back({Kind::conjugate, epilogue.result()}); },
        [](const Movement &) {});
  return epilogue;
}

/// A scale casts its own product back, so a cast to the same type after it matters only where the
/// product would otherwise enter a sum.
void drop_idle_casts(Epilogue &epilogue) {
  std::vector<ElementOp> &ops = epilogue.ops;
  for (size_t index = ops.size(); index-- > 1;)
    if (ops[index] == ElementOp{Kind::cast, ops[index - 1].result} &&
        !(epilogue.accumulate && index + 1 == ops.size()))
      ops.erase(ops.begin() + ptrdiff_t(index));
}

/// Finds the scale at the end of `epilogue` where alpha applies. A scaled form adds one if need be.
void place_alpha(CallForm form, Epilogue &epilogue, Factors &all_factors) {
  std::vector<ElementOp> &ops = epilogue.ops;
  std::vector<std::complex<double>> &factors = all_factors.values;
  if (ops.empty() || (form.alpha_first ? ops.front() : ops.back()).kind != Kind::scale) {
    if (!form.scaled)
      return;
    const ElementOp scale{Kind::scale, form.alpha_first ? epilogue.source : epilogue.result()};
    ops.insert(form.alpha_first ? ops.begin() : ops.end(), scale);
    factors.insert(form.alpha_first ? factors.begin() : factors.end(), 1);
  }
  all_factors.alpha_index = form.alpha_first ? 0 : factors.size() - 1;
}

} // namespace

Program normalise(const Request &request, CallForm form) {
  Factors factors;
  Epilogue epilogue = collect_arithmetic(request, factors.values);
  epilogue.accumulate = form.accumulate;
  place_alpha(form, epilogue, factors);
  drop_idle_casts(epilogue);
  check_types(epilogue);

  const auto bytes_of = [](const TensorType &type) {
    return element_count(type.shape) * type.element.bytes;
  };
  constexpr BufferId source = 0, destination = 1, first_workspace = 2;
  Program program{{{Buffer::Role::source, bytes_of(request.input())},
                   {Buffer::Role::destination, bytes_of(request.output())}}};
  if (program.buffers[destination].bytes == 0)
    return program;
  std::vector<Nest> nests = fuse_movement(request, form.in_place ? 2 : 1);
  const int64_t element_bytes = epilogue.source.bytes;
  BufferId reads = source;
  // Two workspaces take turns.
  for (size_t index = 0; index + 1 < nests.size(); ++index) {
    const BufferId writes = first_workspace + index % 2;
    if (writes == program.buffers.size())
      program.buffers.push_back({Buffer::Role::workspace, program.buffers[source].bytes});
    program.stages.push_back(
        {canonicalise({std::move(nests[index]), element_bytes}), reads, writes});
    reads = writes;
  }
  program.stages.push_back({canonicalise({std::move(nests.back()), element_bytes, epilogue}), reads,
                            destination, std::move(factors)});
  return program;
}

} // namespace reaxis::core
