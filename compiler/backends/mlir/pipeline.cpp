#include "compiler/backends/mlir/pipeline.h"

#include "compiler/planner/model_planner.h"
#include "dialects/Buffer/Passes.h"
#include "dialects/IR/Dialect.h"
#include "runtime/core/support/error.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace reaxis::compiler {

namespace {

using core::Fault;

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

/// A module in a context of its own, whose diagnostics become exceptions. A context never frees
/// what it has interned, so one that served every compile would grow without end.
class Lowering {
public:
  explicit Lowering(std::string_view text) {
    mlir::DialectRegistry registry;
    registry
        .insert<mlir::reaxis::ReaxisDialect, mlir::arith::ArithDialect,
                mlir::cf::ControlFlowDialect, mlir::func::FuncDialect, mlir::LLVM::LLVMDialect,
                mlir::memref::MemRefDialect, mlir::scf::SCFDialect, mlir::vector::VectorDialect>();
    mlir::registerBuiltinDialectTranslation(registry);
    mlir::registerLLVMDialectTranslation(registry);
    context_.appendDialectRegistry(registry);
    context_.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
      if (first_error_.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
        llvm::raw_string_ostream(first_error_) << diagnostic.getLocation() << ": " << diagnostic;
    });
    module_ = mlir::parseSourceString<mlir::ModuleOp>(text, &context_);
    check(module_.get() != nullptr, Fault::input);
  }

  void run(std::unique_ptr<mlir::Pass> pass) {
    mlir::PassManager manager(&context_);
    manager.enableVerifier(false);
    manager.addPass(std::move(pass));
    check(mlir::succeeded(manager.run(*module_)), Fault::internal);
  }

  std::string print() {
    std::string text;
    llvm::raw_string_ostream stream(text);
    module_->print(stream);
    return text;
  }

  /// Adds the entry point, to which every other function becomes private, and leaves MLIR.
  OwnedModule translate() {
    // Four memrefs of five values each, and two tasks, come before any choice and operands.
    auto kernel = module_->lookupSymbol<mlir::LLVM::LLVMFuncOp>("kernel");
    const size_t more = std::max(kernel ? kernel.getNumArguments() : 0, 4U * 5 + 2) - (4 * 5 + 2);
    const mlir::ParserConfig unverified(&context_, /*verifyAfterParse=*/false);
    check(mlir::succeeded(mlir::parseSourceString(write_mlir_entry(more % 5 != 0, more / 5),
                                                  module_->getBody(), unverified)) &&
              mlir::succeeded(mlir::verify(*module_)),
          Fault::input);
    auto llvm_context = std::make_unique<llvm::LLVMContext>();
    std::unique_ptr<llvm::Module> module = mlir::translateModuleToLLVMIR(
        *module_, *llvm_context, "reaxis", /*disableVerification=*/true);
    check(module != nullptr, Fault::internal);
    absorb_callee(*module->getFunction(kernel_symbol));
    for (llvm::Function &function : *module) {
      if (function.isDeclaration() || function.getName() == llvm::StringRef(kernel_symbol))
        continue;
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
      if (!function.hasFnAttribute(llvm::Attribute::NoInline))
        function.addFnAttr(llvm::Attribute::AlwaysInline);
    }
    return {std::move(llvm_context), std::move(module)};
  }

private:
  void check(bool succeeded, Fault fault) const {
    if (!succeeded)
      core::fail(fault, "mlir: ", first_error_);
  }

  std::string first_error_;
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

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
  OwnedModule module = lowering.translate();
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
