#include "compiler/driver/compiler.h"

#include "compiler/backends/halide/backend.h"
#include "compiler/backends/mlir/pipeline.h"
#include "compiler/driver/backends.h"
#include "compiler/driver/explain.h"
#include "compiler/llvm/codegen.h"
#include "compiler/llvm/link.h"

namespace reaxis::compiler {

namespace {

/// The planner's schedule, or the one that `spec` brings.
Planning choose_schedule(const Backend &backend, const core::KernelSpec &spec) {
  if (const auto objection = backend.objection(spec))
    throw core::Error(*objection);
  return spec.schedule.empty() ? backend.planner(spec.problem, spec.target)->plan()
                               : Planning{core::parse_schedule(spec.schedule, spec.problem)};
}

} // namespace

const std::vector<const Backend *> &backends() {
  static const std::vector<const Backend *> table{&mlir_backend, &halide_backend};
  return table;
}

const Backend &backend_of(core::BackendId id) {
  for (const Backend *backend : backends())
    if (id == backend->id || id == core::BackendId::automatic)
      return *backend;
  core::fail(core::Fault::input, "the generic kernel is part of the runtime, and is not compiled");
}

LoweredKernel lower(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer) {
  const core::Schedule schedule = choose_schedule(backend, spec).schedule;
  timer.finish("plan");
  OwnedModule module = backend.lower(spec.problem, schedule, spec.target, timer);
  optimise(*module, spec.target);
  timer.finish("optimise");
  return {core::to_string(schedule), std::move(module)};
}

core::Kernel compile(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer) {
  LoweredKernel lowered = lower(backend, spec, timer);
  const Object object = emit_object(*lowered.module, spec.target);
  timer.finish("generate code");
  Image image = link_image(object.bytes, kernel_symbol);
  timer.finish("link");
  return {backend.id, std::move(lowered.schedule), std::move(image.bytes), image.entry_offset,
          object.stack_bytes};
}

core::Kernel compile(const core::KernelSpec &spec) {
  StepTimer timer;
  return compile(backend_of(spec.backend), spec, timer);
}

std::vector<StepTime> time_compile(const core::KernelSpec &spec) {
  StepTimer timer;
  compile(backend_of(spec.backend), spec, timer);
  return timer.times();
}

PlannedSchedule explain_schedule(const core::KernelSpec &spec) {
  Planning planning = choose_schedule(backend_of(spec.backend), spec);
  return {core::to_string(planning.schedule), std::move(planning.reasons)};
}

std::vector<Listing> listings() {
  std::vector<Listing> all;
  for (const Backend *backend : backends())
    for (const std::string_view name : backend->listings)
      all.push_back({name, backend->id});
  all.insert(all.end(),
             {{"llvm", core::BackendId::automatic}, {"asm", core::BackendId::automatic}});
  return all;
}

std::string print_listing(const core::KernelSpec &spec, std::string_view name) {
  const Backend &backend = backend_of(spec.backend);
  StepTimer timer;
  if (name == "llvm")
    return to_string(*lower(backend, spec, timer).module);
  if (name == "asm")
    return emit_assembly(*lower(backend, spec, timer).module, spec.target);
  const size_t index = std::ranges::find(backend.listings, name) - backend.listings.begin();
  if (index == backend.listings.size())
    core::fail(core::Fault::input, "this kernel is for the back end ", to_string(backend.id),
               ", and '", name, "' belongs to another");
  return backend.print(spec.problem, choose_schedule(backend, spec).schedule, spec.target, index);
}

} // namespace reaxis::compiler
