#include "compiler/backends/mlir/lowering.h"

#include "dialects/IR/Dialect.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace reaxis::compiler {

Lowering::Lowering(std::string_view text, mlir::DialectRegistry registry) {
  registry
      .insert<mlir::reaxis::ReaxisDialect, mlir::arith::ArithDialect, mlir::cf::ControlFlowDialect,
              mlir::func::FuncDialect, mlir::LLVM::LLVMDialect, mlir::memref::MemRefDialect,
              mlir::scf::SCFDialect, mlir::vector::VectorDialect>();
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
  context_.appendDialectRegistry(registry);
  context_.getDiagEngine().registerHandler([this](mlir::Diagnostic &diagnostic) {
    if (first_error_.empty() && diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error)
      llvm::raw_string_ostream(first_error_) << diagnostic.getLocation() << ": " << diagnostic;
  });
  module_ = mlir::parseSourceString<mlir::ModuleOp>(text, &context_);
  check(module_.get() != nullptr, core::Fault::input);
}

void Lowering::run(std::unique_ptr<mlir::Pass> pass) {
  mlir::PassManager manager(&context_);
  manager.enableVerifier(false);
  manager.addPass(std::move(pass));
  check(mlir::succeeded(manager.run(*module_)), core::Fault::internal);
}

std::string Lowering::print() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module()->print(stream);
  return text;
}

OwnedModule Lowering::translate(mlir::Operation *root) const {
  auto llvm_context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module =
      mlir::translateModuleToLLVMIR(root, *llvm_context, "reaxis", /*disableVerification=*/true);
  check(module != nullptr, core::Fault::internal);
  return {std::move(llvm_context), std::move(module)};
}

void Lowering::check(bool succeeded, core::Fault fault) const {
  if (!succeeded)
    core::fail(fault, "mlir: ", first_error_);
}

} // namespace reaxis::compiler
