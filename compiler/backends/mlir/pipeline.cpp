#include "compiler/backends/mlir/pipeline.h"

#include "compiler/backends/mlir/lowering.h"
#include "compiler/planner/model_planner.h"
#include "dialects/Buffer/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

namespace reaxis::compiler {

namespace {

/// Moves the body of the function that `entry` ends by calling into `entry` itself. Inlining would
/// copy it instead.
void absorb_callee(llvm::Function &entry) {
  llvm::BasicBlock &block = entry.getEntryBlock();
  auto *call = llvm::cast<llvm::CallInst>(block.getTerminator()->getPrevNode());
  llvm::Function &callee = *call->getCalledFunction();
  if (callee.isDeclaration() || !callee.hasOneUse() || callee.getSubprogram())
    return;
  for (auto [parameter, argument] : llvm::zip(callee.args(), call->args()))
    parameter.replaceAllUsesWith(argument);
  block.getTerminator()->eraseFromParent();
  call->eraseFromParent();
  // The callee's first block stays first, so that its stack memory is still reserved once.
  callee.getEntryBlock().splice(callee.getEntryBlock().begin(), &block);
  block.eraseFromParent();
  entry.splice(entry.end(), &callee);
  callee.eraseFromParent();
}

/// Adds the entry point, to which every other function becomes private, and leaves MLIR.
OwnedModule translate_with_entry(const Lowering &lowering) {
  mlir::ModuleOp root = lowering.module();
  // Four memrefs of five values each, and two tasks, come before any choice and operands.
  auto kernel = root.lookupSymbol<mlir::LLVM::LLVMFuncOp>("kernel");
  const size_t more = std::max(kernel ? kernel.getNumArguments() : 0, 4U * 5 + 2) - (4 * 5 + 2);
  const mlir::ParserConfig unverified(root.getContext(), /*verifyAfterParse=*/false);
  lowering.check(mlir::succeeded(mlir::parseSourceString(write_mlir_entry(more % 5 != 0, more / 5),
                                                         root.getBody(), unverified)) &&
                     mlir::succeeded(mlir::verify(root)),
                 core::Fault::input);
  OwnedModule module = lowering.translate(root);
  absorb_callee(*module->getFunction(kernel_symbol));
  for (llvm::Function &function : *module) {
    if (function.isDeclaration() || function.getName() == llvm::StringRef(kernel_symbol))
      continue;
    function.setLinkage(llvm::GlobalValue::InternalLinkage);
    if (!function.hasFnAttribute(llvm::Attribute::NoInline))
      function.addFnAttr(llvm::Attribute::AlwaysInline);
  }
  return module;
}

} // namespace

OwnedModule lower_mlir(std::string_view text, StepTimer &timer) {
  Lowering lowering(text);
  timer.finish("parse");
  lowering.run(mlir::reaxis::createTilePass());
  timer.finish("tile");
  lowering.run(mlir::reaxis::createVectorisePass());
  timer.finish("vectorise");
  lowering.run(mlir::reaxis::createToLLVMPass());
  timer.finish("convert to LLVM");
  OwnedModule module = translate_with_entry(lowering);
  timer.finish("translate");
  return module;
}

const Backend mlir_backend{
    .id = core::BackendId::mlir,
    .objection = [](const core::KernelSpec &) { return std::optional<core::Error>(); },
    .planner = [](const auto &problem, const auto &target) -> std::unique_ptr<Planner> {
      return std::make_unique<ModelPlanner>(problem, model_for(target));
    },
    .lower =
        [](const auto &problem, Schedules schedules, const auto &target, StepTimer &timer) {
          return lower_mlir(write_mlir_kernel(problem, target, schedules), timer);
        },
    .listings = {"mlir-buffer", "mlir-tiled", "mlir-vector"},
    .print =
        [](const auto &problem, Schedules schedules, const auto &target, size_t listing) {
          Lowering lowering(write_mlir_kernel(problem, target, schedules));
          if (listing >= 1)
            lowering.run(mlir::reaxis::createTilePass());
          if (listing >= 2)
            lowering.run(mlir::reaxis::createVectorisePass());
          return lowering.print();
        }};

} // namespace reaxis::compiler
