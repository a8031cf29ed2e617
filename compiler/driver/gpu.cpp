#include "compiler/driver/gpu.h"

#include "compiler/backends/mlir/gpu.h"
#include "compiler/planner/gpu/planner.h"
#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/kernel/stage_schedules.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

namespace reaxis::compiler {

PlannedSchedule plan_for_gpu(const core::KernelSpec &spec) {
  if (spec.backend != core::BackendId::automatic && spec.backend != core::BackendId::mlir)
    core::fail(core::Fault::input, "the back end ", to_string(spec.backend),
               " compiles nothing for a GPU; use mlir");
  if (!spec.schedule.empty())
    return {check_schedule(spec.schedule, spec.problem, spec.target)};
  gpu::Planning planning = gpu::plan(spec.problem, spec.target.alignment);
  return {to_string(planning.schedule), std::move(planning.reasons)};
}

std::string print_for_gpu(std::span<const NamedSpec> specs, StepTimer &timer,
                          std::string_view listing) {
  if (std::ranges::count(gpu_listings, listing) == 0)
    core::fail(core::Fault::input, "a GPU's kernel has no stage '", listing,
               "' (valid: ", core::join(gpu_listings, ", ", std::identity()), ")");
  std::vector<GpuKernel> kernels;
  for (const auto &[function, spec] : specs)
    kernels.push_back({function, spec.problem, spec.target,
                       core::gpu::parse_schedule(spec.schedule, spec.problem)});
  return lower_for_gpu(kernels, timer, listing);
}

core::Kernel compile_for_gpu(core::KernelSpec spec, StepTimer &timer, std::string_view listing) {
  spec.schedule = plan_for_gpu(spec).schedule;
  timer.finish("plan");
  const NamedSpec named(core::gpu::jit_function, spec);
  const std::string text = print_for_gpu({&named, 1}, timer, listing);
  const auto bytes = std::as_bytes(std::span(text));
  return {.schedule = spec.schedule, .image = {bytes.begin(), bytes.end()}};
}

core::Kernel compile_with_rivals(const core::KernelSpec &spec) {
  StepTimer timer;
  core::Kernel kernel = compile_for_gpu(spec, timer);
  for (const gpu::Schedule &rival : gpu::list_rivals(spec.problem, spec.target.alignment))
    if (std::string text = to_string(rival); text != kernel.schedule)
      kernel.alternatives.push_back(std::move(text));
  return kernel;
}

} // namespace reaxis::compiler
