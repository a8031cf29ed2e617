// A strategy of your own, as a pass plug-in: transpose a matrix in tall strips of the source, one
// cache line wide. Copies that it leaves without a schedule fall to `reaxis-plan`.

#include "dialects/IR/BufferOps.h"

#include "mlir/Pass/Pass.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

namespace {

namespace core = reaxis::core;

std::optional<core::Schedule> plan_strips(const core::Problem &problem) {
  if (problem.loops.size() != 2 || !problem.element_count().is_constant())
    return std::nullopt;

  // Loop 0 runs along the rows of the source, and loop 1 along those of the destination.
  const int64_t line = core::cache_line_bytes / problem.src_element_bytes;
  core::Schedule schedule = core::scalar_schedule(problem);
  schedule.vector_bytes = 16;
  schedule.tile = {line / 4, line};
  schedule.panel = {line, line};
  schedule.block = {line, 16 * line};
  schedule.block_order = {0, 1};
  if (core::find_flaw(schedule, problem))
    return std::nullopt;
  return schedule;
}

struct StripsPass : mlir::PassWrapper<StripsPass, mlir::OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(StripsPass)

  llvm::StringRef getArgument() const override { return "strips"; }

  void runOnOperation() override {
    getOperation()->walk([](mlir::reaxis::CopyOp copy) {
      if (copy.isTile())
        return;
      if (const std::optional<core::Schedule> schedule = plan_strips(copy.parseProblem()))
        copy.setSchedule(to_string(*schedule));
    });
  }
};

} // namespace

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "strips", "1", [] { mlir::PassRegistration<StripsPass>(); }};
}
