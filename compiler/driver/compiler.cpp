#include "compiler/driver/compiler.h"

#include "compiler/backends/halide/backend.h"
#include "compiler/backends/mlir/pipeline.h"
#include "compiler/driver/backends.h"
#include "compiler/driver/explain.h"
#include "compiler/driver/gpu.h"
#include "compiler/llvm/shared_code.h"

namespace reaxis::compiler {

namespace {

std::vector<std::string> alternatives_as_text(Schedules schedules) {
  std::vector<std::string> texts;
  for (const core::Schedule &schedule : schedules.subspan(1))
    texts.push_back(core::to_string(schedule));
  return texts;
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

OwnedModule lower(const Backend &backend, const core::Problem &problem, Schedules schedules,
                  const core::Target &target, StepTimer &timer) {
  OwnedModule module = backend.lower(problem, schedules, target, timer);
  optimise(*module, target);
  timer.finish("optimise");
  return module;
}

core::Kernel compile(const Backend &backend, const core::Problem &problem, Schedules schedules,
                     const core::Target &target, StepTimer &timer) {
  const OwnedModule module = lower(backend, problem, schedules, target, timer);
  const SharedCode shared = take_shared_code(*module, target);
  const Object object = emit_object(*module, target);
  timer.finish("generate code");
  Image image = link_image(object.bytes, kernel_symbol, shared.library);
  timer.finish("link");
  return {.backend = backend.id,
          .schedule = core::to_string(schedules.front()),
          .image = std::move(image.bytes),
          .entry_offset = image.entry_offset,
          .stack_bytes = object.stack_bytes + shared.stack_bytes,
          .alternatives = alternatives_as_text(schedules)};
}

Planning choose_schedules(const Backend &backend, const core::KernelSpec &spec) {
  if (const auto objection = backend.objection(spec))
    throw core::Error(*objection);
  return spec.schedule.empty() ? backend.planner(spec.problem, spec.target)->plan()
                               : Planning{{core::parse_schedule(spec.schedule, spec.problem)}};
}

core::Kernel compile(const Backend &backend, const core::KernelSpec &spec, StepTimer &timer) {
  const Planning planning = choose_schedules(backend, spec);
  timer.finish("plan");
  return compile(backend, spec.problem, planning.schedules, spec.target, timer);
}

core::Kernel compile(const core::KernelSpec &spec, core::Scope scope) {
  const Backend &backend = backend_of(spec.backend);
  StepTimer timer;
  if (spec.target.is_gpu())
    return compile_for_gpu(spec, timer);
  std::vector<core::Schedule> schedules = choose_schedules(backend, spec).schedules;
  core::Scope reached = core::Scope::all;
  if (scope < core::Scope::all && schedules.size() > 1) {
    schedules.resize(1);
    reached = core::Scope::guess;
  }
  while (scope == core::Scope::draft && spec.schedule.empty() &&
         schedules.front().is_conditional()) {
    schedules = {schedules.front().otherwise.front()};
    reached = core::Scope::draft;
  }
  core::Kernel kernel = compile(backend, spec.problem, schedules, spec.target, timer);
  kernel.scope = reached;
  return kernel;
}

std::vector<StepTime> time_compile(const core::KernelSpec &spec) {
  StepTimer timer;
  spec.target.is_gpu() ? compile_for_gpu(spec, timer)
                       : compile(backend_of(spec.backend), spec, timer);
  return timer.times();
}

PlannedSchedule explain_schedule(const core::KernelSpec &spec) {
  if (spec.target.is_gpu())
    return plan_for_gpu(spec);
  Planning planning = choose_schedules(backend_of(spec.backend), spec);
  return {core::to_string(planning.schedules.front()), std::move(planning.reasons),
          alternatives_as_text(planning.schedules)};
}

std::vector<Listing> listings() {
  std::vector<Listing> all;
  for (const Backend *backend : backends())
    for (const std::string_view name : backend->listings)
      all.push_back({name, backend->id});
  all.insert(all.end(), {{"llvm", core::BackendId::automatic},
                         {"asm", core::BackendId::automatic},
                         {"mlir-gpu", core::BackendId::mlir},
                         {"ptx", core::BackendId::mlir}});
  return all;
}

std::string print_listing(const core::KernelSpec &spec, std::string_view name) {
  StepTimer timer;
  if (spec.target.is_gpu()) {
    const core::Kernel kernel = compile_for_gpu(spec, timer, name == "asm" ? "ptx" : name);
    return {reinterpret_cast<const char *>(kernel.image.data()), kernel.image.size()};
  }
  if (name == "mlir-gpu" || name == "ptx")
    core::fail(core::Fault::input, "the stage '", name, "' needs a GPU's target, such as sm_90");
  const Backend &backend = backend_of(spec.backend);
  const std::vector<core::Schedule> schedules = choose_schedules(backend, spec).schedules;
  if (name == "llvm" || name == "asm") {
    const OwnedModule module = lower(backend, spec.problem, schedules, spec.target, timer);
    return name == "llvm" ? to_string(*module) : emit_assembly(*module, spec.target);
  }
  const size_t index = std::ranges::find(backend.listings, name) - backend.listings.begin();
  if (index == backend.listings.size())
    core::fail(core::Fault::input, "this kernel is for the back end ", to_string(backend.id),
               ", and '", name, "' belongs to another");
  return backend.print(spec.problem, schedules, spec.target, index);
}

} // namespace reaxis::compiler
