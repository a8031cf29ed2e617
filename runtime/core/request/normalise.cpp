#include "runtime/core/request/normalise.h"

#include "runtime/core/request/cutting.h"
#include "runtime/core/request/fusion.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/request/operations.h"
#include "runtime/core/request/ranges.h"
#include "runtime/core/request/waiting_scales.h"

#include <algorithm>

namespace reaxis::core {
namespace {

using Kind = ElementOp::Kind;

/// The arithmetic steps of `request`. What each takes goes to `factors`.
Epilogue collect_arithmetic(const Request &request, std::vector<std::complex<double>> &factors) {
  Epilogue epilogue{request.input().element};
  for (const auto &[step, index, input] : resolve_waiting_scales(request)) {
    if (!is_arithmetic(step))
      continue;
    for (const Operation &operation : operations_of(std::get<Arithmetic>(step), input)) {
      epilogue.ops.push_back(operation.op);
      if (operation.op.is_binary())
        factors.push_back(operation.factor);
    }
  }
  return epilogue;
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

/// One stage for each nest of a request that stays whole. Only the last has an epilogue.
Program fuse_into_stages(const Request &request, CallForm form) {
  Factors factors;
  Epilogue epilogue = collect_arithmetic(request, factors.values);
  epilogue.accumulate = form.accumulate;
  place_alpha(form, epilogue, factors);
  drop_idle_casts(epilogue);
  check_types(epilogue);

  Program program{{{Buffer::Role::source}, {Buffer::Role::destination}}};
  const Size count = element_count(request.input().shape);
  if (count == 0)
    return program;
  std::vector<Formula> guards;
  for (uint64_t rest = count.symbols; rest != 0; rest &= rest - 1)
    guards.emplace_back(Size::symbol(std::countr_zero(rest)));
  std::vector<Nest> nests = fuse_movement(request, form.in_place ? 2 : 1);
  const int64_t element_bytes = epilogue.source.bytes;
  Place reads(source_buffer, lowest_offset_bytes(request.input()));
  // Two workspaces take turns.
  for (size_t index = 0; index + 1 < nests.size(); ++index) {
    const BufferId writes = destination_buffer + 1 + index % 2;
    if (writes == program.buffers.size())
      program.buffers.push_back({Buffer::Role::workspace, count * element_bytes});
    program.stages.push_back(
        {canonicalise({std::move(nests[index]), element_bytes}), reads, writes, {}, guards});
    reads = writes;
  }
  program.stages.push_back({canonicalise({std::move(nests.back()), element_bytes, epilogue}),
                            reads,
                            {destination_buffer, lowest_offset_bytes(request.output())},
                            std::move(factors),
                            guards});
  return program;
}

} // namespace

Program normalise(const Request &request, CallForm form) {
  Program program =
      stays_whole(request) ? fuse_into_stages(request, form) : cut_into_stages(request, form);
  mark_divisions_in_range(program);
  return program;
}

} // namespace reaxis::core
