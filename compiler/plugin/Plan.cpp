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
      const compiler::Planning planning =
          compiler::ModelPlanner(copy.parseProblem(), compiler::model_for(machine)).plan();
      copy.setSchedule(core::to_string(planning.schedules.front()));
      if (remarks)
        for (const std::string &reason : planning.reasons)
          emitRemark(copy.getLoc(), reason);
      return success();
    } catch (const core::Error &error) {
      return copy.emitOpError(error.what());
    }
  }
};

} // namespace
} // namespace mlir::reaxis
