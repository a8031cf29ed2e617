#include "runtime/core/normalise.h"

#include "runtime/core/fusion.h"
#include "runtime/core/layout.h"
#include "runtime/core/overloaded.h"
#include "runtime/core/waiting_scales.h"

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
void place_alpha(CallForm form, Epilogue &epilogue, Stages &stages) {
  std::vector<ElementOp> &ops = epilogue.ops;
  std::vector<std::complex<double>> &factors = stages.factors;
  if (ops.empty() || (form.alpha_first ? ops.front() : ops.back()).kind != Kind::scale) {
    if (!form.scaled)
      return;
    const ElementOp scale{Kind::scale, form.alpha_first ? epilogue.source : epilogue.result()};
    ops.insert(form.alpha_first ? ops.begin() : ops.end(), scale);
    factors.insert(form.alpha_first ? factors.begin() : factors.end(), 1);
  }
  stages.alpha_index = form.alpha_first ? 0 : factors.size() - 1;
}

Stage::Buffer workspace_after(size_t stage) {
  return stage % 2 == 0 ? Stage::Buffer::first_workspace : Stage::Buffer::second_workspace;
}

} // namespace

Stages normalise(const Request &request, CallForm form) {
  Stages result;
  Epilogue epilogue = collect_arithmetic(request, result.factors);
  epilogue.accumulate = form.accumulate;
  place_alpha(form, epilogue, result);
  drop_idle_casts(epilogue);
  check_types(epilogue);

  const Size count = element_count(request.input().shape);
  if (count == 0)
    return result;
  std::vector<Nest> nests = fuse_movement(request, form.in_place ? 2 : 1);
  for (size_t index = 0; index < nests.size(); ++index) {
    const bool last = index + 1 == nests.size();
    result.stages.push_back({canonicalise({std::move(nests[index]), epilogue.source.bytes,
                                           last ? std::optional(epilogue) : std::nullopt}),
                             index == 0 ? Stage::Buffer::source : workspace_after(index - 1),
                             last ? Stage::Buffer::destination : workspace_after(index)});
  }
  result.workspace_count = std::min(static_cast<int>(nests.size()) - 1, 2);
  if (result.workspace_count > 0)
    result.workspace_bytes = count * epilogue.source.bytes;
  return result;
}

} // namespace reaxis::core
