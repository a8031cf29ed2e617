#include "compiler/planner/regime.h"

#include "compiler/planner/machine_model.h"
#include "compiler/planner/recipe.h"
#include "compiler/planner/strategies.h"
#include "runtime/core/support/error.h"

namespace reaxis::compiler {

namespace {

constexpr int64_t run_bytes = 2 * core::cache_line_bytes;

/// The least that uses whole runs of both sides.
core::Box box_of_runs(const core::Problem &problem) {
  return choose_panel({core::Box(problem.loops.size(), 1), run_bytes, run_bytes}, problem);
}

} // namespace

double traffic_bytes(const core::Problem &problem) {
  return core::estimate(problem.element_count()) *
         static_cast<double>(problem.src_element_bytes + problem.dst_element_bytes());
}

Regime::Home home_of(double traffic_bytes, const core::CacheSizes &caches) {
  using enum Regime::Home;
  const auto last_level_bytes = static_cast<double>(usable_last_level_bytes(caches));
  return traffic_bytes <= static_cast<double>(caches.l2_bytes) ? l2
         : 7 * traffic_bytes <= last_level_bytes               ? near
         : 2 * traffic_bytes <= last_level_bytes               ? far
                                                               : memory;
}

bool is_crowded(const core::Problem &problem, core::Side side) {
  const MachineModel usual;
  return core::rows_per_set(problem, box_of_runs(problem), side, usual.l1_way_bytes) >
         static_cast<double>(usual.l1_ways);
}

Regime::Shape shape_of(const core::Problem &problem, bool can_stream) {
  using enum Regime::Shape;
  using enum core::Side;
  if (problem.accumulates())
    return accumulating;
  if (shared_run_bytes(problem) >= run_bytes)
    return rows;

  const core::Box box = box_of_runs(problem);
  if (std::max(core::bridged_footprint(problem, box, src).row_count,
               core::bridged_footprint(problem, box, dst).row_count) < MachineModel().few_rows)
    return channels;
  if (is_crowded(problem, src) || is_crowded(problem, dst))
    return can_stream ? lined_crowded : ragged_crowded;
  return can_stream ? lined : ragged;
}

std::string to_string(Regime regime) {
  return core::concat(Regime::home_names[size_t(regime.home)], ", ",
                      Regime::shape_names[size_t(regime.shape)]);
}

} // namespace reaxis::compiler
