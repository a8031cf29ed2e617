#include "compiler/backends/halide/backend.h"

#include "compiler/backends/halide/entry.h"
#include "compiler/backends/halide/listing.h"
#include "compiler/backends/halide/planner.h"
#include "compiler/backends/halide/translate.h"
#include "runtime/core/support/error.h"

#include <dlfcn.h>
#include <filesystem>

namespace reaxis::compiler::halide {

namespace {

namespace fs = std::filesystem;

/// Found as this library loads, since the path it was loaded by may be relative.
const fs::path module_path = [] {
  Dl_info library{};
  std::error_code ignored;
  dladdr(&module_path, &library);
  return fs::canonical(library.dli_fname ? library.dli_fname : "", ignored).parent_path() /
         "libreaxis_halide.so";
}();

const Module &load_module() {
  if (std::error_code ignored; !fs::exists(module_path, ignored))
    core::fail(core::Fault::unavailable,
               "this build of Reaxis has no Halide back end (there is no ", module_path.string(),
               "); use the MLIR back end, or build with Halide installed");
  void *const library = dlopen(module_path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void *const symbol = library ? dlsym(library, module_symbol) : nullptr;
  if (!symbol)
    core::fail(core::Fault::unavailable, "the Halide back end cannot be loaded (", dlerror(),
               "); install Halide, as `pip install 'reaxis[halide]'` does for the Python package, "
               "or use the MLIR back end");
  return *static_cast<const Module *>(symbol);
}

/// A load that fails is tried again by the next caller.
const Module &halide_module() {
  static const Module &module = load_module();
  return module;
}

void check_expressible(const core::Problem &problem) {
  const auto decline_if = [](bool holds, std::string_view what) {
    if (holds)
      core::fail(core::Fault::unavailable, "the Halide back end does not take ", what,
                 "; use the MLIR back end");
  };
  decline_if(!problem.summed.empty(), "sums");
  if (!problem.epilogue)
    return;
  const auto is_narrow = [](core::ElementType type) {
    return type.is_half_byte() || type.is_float8();
  };
  decline_if(is_narrow(problem.epilogue->source) ||
                 std::ranges::any_of(problem.epilogue->ops, is_narrow, &core::ElementOp::result),
             "arithmetic on 8-bit floats, or 4-bit elements that change their bytes");
  decline_if(problem.operand_count() > 0, "values for each index of an axis, or from the call");
}

std::optional<core::Error> objection(const core::KernelSpec &spec) {
  try {
    halide_module();
    check_expressible(spec.problem);
    if (!spec.schedule.empty())
      if (const auto reason = find_objection(core::parse_schedule(spec.schedule, spec.problem),
                                             spec.problem, spec.target))
        decline(*reason);
    return std::nullopt;
  } catch (const core::Error &error) {
    return error;
  }
}

OwnedModule lower(const core::Problem &problem, Schedules schedules, const core::Target &target,
                  StepTimer &timer) {
  const core::Schedule &schedule = schedules.front();
  const PipelineSet set = write_pipelines(problem, schedule, target);
  const std::string bitcode = halide_module().compile_to_bitcode(set);
  timer.finish("lower and optimise in Halide");
  OwnedModule module = parse_module(bitcode);
  adopt_pipelines(*module, set);
  write_entry(*module, set, problem, schedule);
  timer.finish("add the entry point");
  return module;
}

/// The kernel's pipelines as a C++ file for Halide, with their lowered statements.
std::string print(const core::Problem &problem, Schedules schedules, const core::Target &target,
                  size_t /*listing*/) {
  const core::Schedule &schedule = schedules.front();
  std::string text = core::concat(
      "// ", core::to_string(problem), "\n// ", core::to_string(schedule),
      "\n//\n// The loops of the problem are i0, i1 and so on. A call of `tiles` moves one "
      "block.\n\n#include <Halide.h>\n");
  for (const Pipeline &pipeline : write_pipelines(problem, schedule, target).pipelines)
    text += "\n" + write_listing(pipeline, halide_module().describe(pipeline, target));
  return text;
}

} // namespace

} // namespace reaxis::compiler::halide

const reaxis::compiler::Backend reaxis::compiler::halide_backend{
    core::BackendId::halide, halide::objection, halide::make_planner,
    halide::lower,           {"halide"},        halide::print};
