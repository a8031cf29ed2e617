// A Request at the tensor level of the dialect.

#include "compiler/driver/replay.h"
#include "dialects/IR/Chain.h"
#include "runtime/core/request/operands.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <bit>

namespace reaxis::compiler {
namespace {

/// The value of each symbol: an extent of the function's tensor if each is one, or else arguments.
llvm::SmallVector<mlir::Value> build_symbols(mlir::OpBuilder &builder, mlir::Block &body,
                                             const core::Request &request) {
  const mlir::Location loc = builder.getUnknownLoc();
  const core::Shape &shape = request.input().shape;
  llvm::SmallVector<int64_t> axes;
  for (int symbol = 0; symbol < request.symbol_count(); ++symbol)
    axes.push_back(llvm::find(shape, core::Size::symbol(symbol)) - shape.begin());
  const bool are_extents = !llvm::is_contained(axes, std::ssize(shape));
  return llvm::map_to_vector(axes, [&](int64_t axis) -> mlir::Value {
    if (are_extents)
      return mlir::tensor::DimOp::create(builder, loc, body.getArgument(0), axis);
    return body.addArgument(builder.getIndexType(), loc);
  });
}

} // namespace

core::Request as_tensor_request(const core::Request &request) {
  core::ElementType element = request.input().element;
  if (!element.is_opaque())
    return request.reading(std::nullopt);
  const int64_t bytes = element.bytes;
  const bool adds_axis = bytes > 8 || !std::has_single_bit(size_t(bytes));
  element = {core::ElementType::Kind::signed_int, adds_axis ? 1 : bytes};
  const auto extend = [&](auto &list, int64_t last) {
    if (adds_axis)
      list.push_back(last);
  };

  core::Shape shape = request.input().shape;
  extend(shape, bytes);
  core::Request result({element, shape});
  for (core::Step step : request.steps()) {
    core::match(
        step, [&](core::Permute &permute) { extend(permute.axes, -1); }, [](core::Flip &) {},
        [&](core::Reshape &reshape) { extend(reshape.shape, bytes); },
        [](const core::Arithmetic &) {}, [](const core::Summation &) {},
        [&](const core::Cut &) {
          if (adds_axis)
            core::fail(core::Fault::type, "the dialect has no ", name_of(step), " of ",
                       to_string(request.input().element));
        });
    result.append(std::move(step));
  }
  return result;
}

std::string write_tensor_function(const core::Request &request) {
  namespace dialect = mlir::reaxis;
  const core::Request dense = as_tensor_request(request);
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<dialect::ReaxisDialect, mlir::complex::ComplexDialect,
                      mlir::func::FuncDialect, mlir::tensor::TensorDialect>();
  mlir::OpBuilder builder(&context);
  const mlir::Location loc = builder.getUnknownLoc();

  const auto tensor_of = [&](const core::TensorType &type) -> mlir::Type {
    return mlir::RankedTensorType::get(dialect::toStaticShape(type.shape),
                                       dialect::fromElementType(&context, type.element));
  };
  const mlir::Type input = tensor_of(dense.input());
  mlir::OwningOpRef<mlir::func::FuncOp> function =
      mlir::func::FuncOp::create(builder, loc, "request", builder.getFunctionType(input, {}));
  mlir::Block &body = *function->addEntryBlock();
  builder.setInsertionPointToStart(&body);
  const llvm::SmallVector<mlir::Value> symbols = dialect::buildSymbols(
      builder, loc, dense, mlir::ValueRange(build_symbols(builder, body, dense)));
  llvm::SmallVector<mlir::Value> operands;
  for (const core::Operand &operand : core::list_operands(dense))
    operands.push_back(body.addArgument(tensor_of(operand.type), loc));
  const mlir::Value result =
      dialect::buildSteps(builder, loc, dense, body.getArgument(0), symbols, operands);
  mlir::func::ReturnOp::create(builder, loc, result);
  function->setType(builder.getFunctionType(body.getArgumentTypes(), result.getType()));

  for (mlir::Operation &op : llvm::make_early_inc_range(llvm::reverse(body)))
    if (mlir::isOpTriviallyDead(&op))
      op.erase();

  std::string text;
  llvm::raw_string_ostream(text) << *function << '\n';
  return text;
}

} // namespace reaxis::compiler
