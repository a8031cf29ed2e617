#pragma once

#include "compiler/llvm/module.h"
#include "runtime/core/support/error.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace reaxis::compiler {

/// A module in a context of its own, whose diagnostics become exceptions. A context never frees
/// what it has interned, so one that served every compile would grow without end.
class Lowering {
public:
  /// `registry` has any dialects beyond those of a CPU's kernels.
  explicit Lowering(std::string_view text,
                    mlir::DialectRegistry registry = mlir::DialectRegistry());

  mlir::ModuleOp module() const { return *module_; }
  void run(std::unique_ptr<mlir::Pass> pass);
  std::string print() const;
  /// Leaves MLIR with `root`, which is the module or one inside it.
  OwnedModule translate(mlir::Operation *root) const;
  /// Throws the first diagnostic unless it has `succeeded`.
  void check(bool succeeded, core::Fault fault) const;

private:
  std::string first_error_;
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

} // namespace reaxis::compiler
