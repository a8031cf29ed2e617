#include "compiler/compiler.h"

#include "compiler/backend.h"
#include "compiler/explain.h"
#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"
#include "compiler/mlir/pipeline.h"
#include "compiler/planner/planner.h"
#include "runtime/core/error.h"

namespace reaxis::compiler {

namespace {

void check_backend(core::Backend backend) {
  if (backend == core::Backend::generic)
    core::fail(core::Fault::input,
               "the generic kernel is part of the runtime, and is not compiled");
  if (backend == core::Backend::halide)
    core::fail(core::Fault::unavailable, "this build of Reaxis has no Halide back end");
}

core::Kernel compile(const core::KernelSpec &spec, StepTimer &timer) {
  LoweredKernel lowered = lower(spec, timer);
  const std::vector<std::byte> object = emit_object(*lowered.module, spec.target);
  timer.finish("generate code");
  Image image = link_image(object, kernel_symbol);
  timer.finish("link");
  return {lowered.backend, std::move(lowered.schedule), std::move(image.bytes), image.entry_offset};
}

} // namespace

PlannedSchedule explain_schedule(const core::KernelSpec &spec) {
  check_backend(spec.backend);
  if (!spec.schedule.empty())
    return {core::to_string(core::parse_schedule(spec.schedule, spec.problem))};
  Planning planning = plan(spec.problem, spec.target);
  return {core::to_string(planning.schedule), std::move(planning.reasons)};
}

LoweredKernel lower(const core::KernelSpec &spec, StepTimer &timer) {
  std::string schedule = explain_schedule(spec).schedule;
  timer.finish("plan");
  OwnedModule module = lower_mlir(write_mlir_kernel(spec.problem, spec.target, schedule), timer);
  optimise(*module, spec.target);
  timer.finish("optimise");
  return {core::Backend::mlir, std::move(schedule), std::move(module)};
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
  if (stage == KernelStage::halide)
    check_backend(core::Backend::halide);
  return print_mlir(write_mlir_kernel(spec.problem, spec.target, explain_schedule(spec).schedule),
                    stage);
}

} // namespace reaxis::compiler
