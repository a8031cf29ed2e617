#include "compiler/driver/compiler.h"

#include "compiler/backends/backend.h"
#include "compiler/backends/halide/backend.h"
#include "compiler/backends/halide/planner.h"
#include "compiler/backends/halide/translate.h"
#include "compiler/backends/mlir/pipeline.h"
#include "compiler/driver/explain.h"
#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"
#include "compiler/planner/planner.h"
#include "runtime/core/support/error.h"

namespace reaxis::compiler {

namespace {

/// The planner's schedule for the back end that `spec` names, or the one that `spec` brings.
Planning choose_schedule(const core::KernelSpec &spec) {
  if (spec.backend == core::Backend::generic)
    core::fail(core::Fault::input,
               "the generic kernel is part of the runtime, and is not compiled");
  const bool is_halide = spec.backend == core::Backend::halide;
  if (is_halide)
    halide::require_halide();
  if (spec.schedule.empty())
    return is_halide ? halide::plan(spec.problem, spec.target) : plan(spec.problem, spec.target);
  core::Schedule schedule = core::parse_schedule(spec.schedule, spec.problem);
  if (is_halide)
    if (const auto objection = halide::find_objection(schedule, spec.problem, spec.target))
      halide::decline(*objection);
  return {std::move(schedule)};
}

core::Kernel compile(const core::KernelSpec &spec, StepTimer &timer) {
  LoweredKernel lowered = lower(spec, timer);
  const Object object = emit_object(*lowered.module, spec.target);
  timer.finish("generate code");
  Image image = link_image(object.bytes, kernel_symbol);
  timer.finish("link");
  return {lowered.backend, std::move(lowered.schedule), std::move(image.bytes), image.entry_offset,
          object.stack_bytes};
}

} // namespace

PlannedSchedule explain_schedule(const core::KernelSpec &spec) {
  Planning planning = choose_schedule(spec);
  return {core::to_string(planning.schedule), std::move(planning.reasons)};
}

LoweredKernel lower(const core::KernelSpec &spec, StepTimer &timer) {
  const core::Schedule schedule = choose_schedule(spec).schedule;
  std::string text = core::to_string(schedule);
  timer.finish("plan");
  const bool is_halide = spec.backend == core::Backend::halide;
  OwnedModule module = is_halide
                           ? halide::lower(spec.problem, schedule, spec.target, timer)
                           : lower_mlir(write_mlir_kernel(spec.problem, spec.target, text), timer);
  optimise(*module, spec.target);
  timer.finish("optimise");
  return {is_halide ? core::Backend::halide : core::Backend::mlir, std::move(text),
          std::move(module)};
}

core::Kernel compile(const core::KernelSpec &spec) {
  StepTimer timer;
  return compile(spec, timer);
}

std::vector<StepTime> time_compile(const core::KernelSpec &spec) {
  StepTimer timer;
  compile(spec, timer);
  return timer.times();
}

std::string explain_stage(const core::KernelSpec &spec, KernelStage stage) {
  StepTimer timer;
  if (stage == KernelStage::llvm)
    return to_string(*lower(spec, timer).module);
  if (stage == KernelStage::assembly)
    return emit_assembly(*lower(spec, timer).module, spec.target);
  const core::Schedule schedule = choose_schedule(spec).schedule;
  const bool is_halide = spec.backend == core::Backend::halide;
  if (is_halide != (stage == KernelStage::halide))
    core::fail(core::Fault::input, "that stage belongs to the ", is_halide ? "MLIR" : "Halide",
               " back end, and this kernel is for ", is_halide ? "Halide" : "MLIR");
  if (is_halide)
    return halide::print(spec.problem, schedule, spec.target);
  return print_mlir(write_mlir_kernel(spec.problem, spec.target, core::to_string(schedule)), stage);
}

} // namespace reaxis::compiler
