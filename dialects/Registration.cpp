#include "dialects/Registration.h"

#include "dialects/IR/Dialect.h"
#include "dialects/Tensor/Passes.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/InliningUtils.h"

namespace mlir::reaxis {
namespace {

struct AlwaysInline : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const override { return true; }
};

} // namespace

void registerDialect(DialectRegistry &registry) {
  registry.insert<ReaxisDialect>();
  registry.addExtension(+[](MLIRContext *context, ReaxisDialect *dialect) {
    context->loadDialect<complex::ComplexDialect, tensor::TensorDialect>();
    dialect->addInterfaces<AlwaysInline>();
  });
  registerBufferisationModels(registry);
}

} // namespace mlir::reaxis
