// reaxis-to-gpu: a scheduled copy becomes a kernel, and a launch of it.
//
//     reaxis.copy "bytes4 [1024:4:4096, 1024:4096:4]" from %src[%c0] to %dst[%c0]
//         {schedule = "tile(64,64) load(4,4) store(1,4)"}
//
// becomes
//
//     gpu.launch_func @reaxis_kernels::@f_0 blocks in (%c256, ...) threads in (%c256, ...)
//         args(%src, %dst)

#include "dialects/Buffer/Emitter.h"
#include "dialects/Gpu/Block.h"
#include "dialects/Gpu/Passes.h"
#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/kernel/gpu/sweep.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

#include <numeric>

namespace mlir::reaxis {

#define GEN_PASS_DEF_TOGPUPASS
#include "dialects/Gpu/Passes.h.inc"

namespace {

int64_t alignmentAt(Value offset, int64_t bufferAlignment) {
  return std::gcd(getConstantIntValue(offset).value_or(1), bufferAlignment);
}

class Outliner {
public:
  Outliner(CopyOp copy, core::Target target, gpu::GPUModuleOp kernels)
      : copy(copy), problem(copy.parseProblem()), target(target), kernels(kernels), host(copy) {
    this->target.alignment = {alignmentAt(copy.getSrcOffset(), target.alignment.src_bytes),
                              alignmentAt(copy.getDstOffset(), target.alignment.dst_bytes)};
    llvm::copy_if(copy->getOperands(), std::back_inserter(arguments),
                  [](Value operand) { return !getConstantIntValue(operand); });
  }

  void replaceCopy() {
    const core::gpu::Schedule schedule = core::gpu::parse_schedule(*copy.getSchedule(), problem);
    launch(schedule, list_entries(problem, schedule, target.alignment));
    copy.erase();
  }

private:
  void launch(const core::gpu::Schedule &schedule, ArrayRef<core::gpu::Entry> entries) {
    Index remainders = 0;
    for (const auto [size, divisor] : entries.front().conditions)
      remainders = remainders |
                   host.index(arith::RemSIOp::create(host, host.materialise(host.evaluate(size)),
                                                     host.materialise(divisor)));
    const gpu::GPUFuncOp kernel = outline(schedule);
    const auto launchThis = [&] {
      Index blocks = 1;
      for (const auto [loop, tile] : llvm::zip(problem.loops, schedule.tile))
        blocks = blocks * ((host.evaluate(loop.extent) + (tile - 1)) / tile);
      const Value one = host.materialise(1);
      host.branch(host.less(0, blocks), [&] {
        gpu::LaunchFuncOp::create(host, kernel, {host.materialise(blocks), one, one},
                                  {host.materialise(schedule.threads), one, one},
                                  /*dynamicSharedMemorySize=*/Value(), arguments);
      });
    };
    if (!schedule.is_conditional())
      return launchThis();
    // The runtime counts on an entry for each, even if the first serves every call.
    auto choice = scf::IfOp::create(host, host.equal(remainders, 0), /*withElseRegion=*/true);
    host.setInsertionPointToStart(choice.thenBlock());
    launchThis();
    host.setInsertionPointToStart(choice.elseBlock());
    launch(schedule.otherwise.front(), entries.drop_front());
  }

  std::string nextName() {
    const auto function = copy->getParentOfType<FunctionOpInterface>();
    for (size_t index = 0;; ++index)
      if (std::string name = core::gpu::entry_name(
              function ? StringRef(SymbolTable::getSymbolName(function)) : "copy", index);
          !kernels.lookupSymbol(name))
        return name;
  }

  gpu::GPUFuncOp outline(const core::gpu::Schedule &schedule) {
    auto builder = ImplicitLocOpBuilder::atBlockEnd(copy.getLoc(), kernels.getBody());
    auto kernel = gpu::GPUFuncOp::create(builder, nextName(),
                                         builder.getFunctionType(ValueRange(arguments), {}));
    kernel->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
    kernel.setKnownBlockSizeAttr(builder.getDenseI32ArrayAttr({int32_t(schedule.threads), 1, 1}));
    Value shared;
    if (schedule.uses_shared_memory()) {
      const auto space = builder.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
      shared = kernel.addWorkgroupAttribution(
          MemRefType::get({core::gpu::SharedLayout(problem, schedule).bytes}, builder.getI8Type(),
                          MemRefLayoutAttrInterface(), space),
          copy.getLoc());
      kernel.setWorkgroupAttributionAttr(0, LLVM::LLVMDialect::getAlignAttrName(),
                                         builder.getI64IntegerAttr(core::max_alignment_bytes));
    }

    builder.setInsertionPointToStart(&kernel.front());
    IRMapping inside;
    inside.map(arguments, kernel.getArguments().take_front(arguments.size()));
    for (const Value operand : copy->getOperands())
      if (!inside.contains(operand))
        builder.clone(*operand.getDefiningOp(), inside);
    auto whole = cast<CopyOp>(builder.clone(*copy, inside));
    gpu::ReturnOp::create(builder);
    replaceByThreadCode(whole, schedule, target, shared);
    return kernel;
  }

  CopyOp copy;
  core::Problem problem;
  core::Target target;
  gpu::GPUModuleOp kernels;
  Emitter host;
  SmallVector<Value> arguments;
};

struct ToGpuPass : impl::ToGpuPassBase<ToGpuPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    SmallVector<CopyOp> copies;
    module.walk([&](CopyOp copy) { copies.push_back(copy); });
    for (CopyOp copy : copies) {
      const FailureOr<core::Target> target = lookupTarget(copy);
      if (failed(target))
        return signalPassFailure();
      if (!target->is_gpu())
        continue;
      if (!copy.getSchedule()) {
        copy.emitOpError("needs a schedule to run on a GPU; run reaxis-plan first");
        return signalPassFailure();
      }
      Outliner(copy, *target, findKernels(module)).replaceCopy();
    }
  }

  static gpu::GPUModuleOp findKernels(ModuleOp module) {
    if (auto kernels = module.lookupSymbol<gpu::GPUModuleOp>(gpuModuleName))
      return kernels;
    auto builder = ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
    module->setAttr(gpu::GPUDialect::getContainerModuleAttrName(), builder.getUnitAttr());
    return gpu::GPUModuleOp::create(builder, gpuModuleName);
  }
};

} // namespace
} // namespace mlir::reaxis
