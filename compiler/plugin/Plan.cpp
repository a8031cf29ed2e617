#include "compiler/planner/gpu/planner.h"
#include "compiler/planner/model_planner.h"
#include "compiler/plugin/Passes.h"
#include "dialects/IR/BufferOps.h"
#include "runtime/core/support/error.h"
#include "runtime/os/host.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_PLANPASS
#include "compiler/plugin/Passes.h.inc"

namespace {

struct PlanPass : impl::PlanPassBase<PlanPass> {
  using PlanPassBase::PlanPassBase;

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (!target.empty() || !module->hasAttr(targetAttrName)) {
      const std::string text =
          target.empty() ? core::to_string(::reaxis::os::host_target()) : target.getValue();
      module->setAttr(targetAttrName, StringAttr::get(&getContext(), text));
    }
    const FailureOr<core::Target> machine = lookupTarget(module);
    if (failed(machine) ||
        module.walk([&](CopyOp copy) { return WalkResult(plan(copy, *machine)); }).wasInterrupted())
      signalPassFailure();
  }

  LogicalResult plan(CopyOp copy, const core::Target &machine) {
    if (copy.getSchedule() || copy.isTile())
      return success();
    try {
      namespace compiler = ::reaxis::compiler;
      const auto adopt = [&](const auto &schedule, ArrayRef<std::string> reasons) {
        copy.setSchedule(to_string(schedule));
        for (const std::string &reason : remarks ? reasons : ArrayRef<std::string>())
          emitRemark(copy.getLoc(), reason);
      };
      const core::Problem problem = copy.parseProblem();
      if (machine.is_gpu()) {
        const auto [schedule, reasons] = compiler::gpu::plan(problem, machine.alignment);
        adopt(schedule, reasons);
      } else {
        const auto [schedules, reasons] =
            compiler::ModelPlanner(problem, compiler::model_for(machine)).plan();
        adopt(schedules.front(), reasons);
      }
      return success();
    } catch (const core::Error &error) {
      return copy.emitOpError(error.what());
    }
  }
};

} // namespace
} // namespace mlir::reaxis
