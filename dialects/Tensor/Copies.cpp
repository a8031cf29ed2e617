// A Request as the `reaxis.copy` ops of its Program.

#include "dialects/IR/BufferOps.h"
#include "dialects/IR/Chain.h"
#include "dialects/Tensor/Buffers.h"
#include "runtime/core/request/normalise.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <map>

namespace mlir::reaxis {
namespace {

/// The values of core::bind.
struct BufferValues {
  using Condition = Value; ///< Null if it always holds.
  struct Address {
    Value buffer, offset;
  };
  using ExtentList = SmallVector<Value>;
  using FactorList = SmallVector<Value>;
  using AddressList = SmallVector<Value>;

  Value valueOf(const core::Formula &formula) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(),
                                           buildFormula(b, b.getLoc(), formula, symbols));
  }

  Condition are_positive(std::span<const core::Formula> formulas) {
    Value all;
    for (const core::Formula &formula : formulas) {
      const Value count = valueOf(formula);
      const Value holds = arith::CmpIOp::create(b, arith::CmpIPredicate::sgt, count, valueOf(0));
      all = all ? arith::AndIOp::create(b, all, holds) : holds;
    }
    return all;
  }
  Address source() { return {BytesOp::create(b, sourceBuffer)}; }
  Address destination() { return {BytesOp::create(b, resultBuffer)}; }
  Address workspace(core::BufferId id) const { return {workspaces.at(id)}; }
  Address constant(core::BufferId id) {
    const std::vector<std::byte> &bytes = program.buffers[id].contents;
    const auto type = MemRefType::get({std::ssize(bytes)}, b.getI8Type());
    const auto contents = DenseElementsAttr::getFromRawBuffer(
        RankedTensorType::get(type.getShape(), b.getI8Type()),
        {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
    OpBuilder detached(b.getContext());
    auto global =
        memref::GlobalOp::create(detached, b.getLoc(), "reaxis_values", b.getStringAttr("private"),
                                 type, contents, /*constant=*/true, /*alignment=*/IntegerAttr());
    SymbolTable table(SymbolTable::getNearestSymbolTable(b.getInsertionBlock()->getParentOp()));
    return {
        BytesOp::create(b, memref::GetGlobalOp::create(b, type, table.insert(global).getValue()))};
  }
  Address operand(size_t index) { return {BytesOp::create(b, operandBuffers[index])}; }
  Address advance(Address address, const core::Formula &bytes) {
    return {address.buffer, valueOf(bytes)};
  }
  ExtentList extents(const core::Stage &stage) {
    if (stage.extents.empty())
      return stage.problem.symbol_count() > 0 ? symbols : ExtentList();
    return llvm::map_to_vector(stage.extents,
                               [&](const core::Formula &extent) { return valueOf(extent); });
  }
  FactorList factors(const core::Stage &stage) {
    std::vector<std::complex<double>> factors = stage.factors.values;
    if (stage.problem.accumulates())
      factors.emplace_back(1);
    FactorList parts;
    for (const std::complex<double> factor : factors)
      for (const double part : {factor.real(), factor.imag()})
        parts.push_back(arith::ConstantOp::create(b, b.getF64FloatAttr(part)));
    return parts;
  }
  static AddressList addresses(std::span<const core::Place> places, const auto &addressOf) {
    AddressList all;
    for (const core::Place &place : places) {
      const Address address = addressOf(place);
      all.append({address.buffer, address.offset});
    }
    return all;
  }

  ImplicitLocOpBuilder b;
  const core::Program &program;
  Value sourceBuffer, resultBuffer;
  ValueRange operandBuffers;
  SmallVector<Value> symbols;
  std::map<core::BufferId, Value> workspaces;
};

} // namespace

LogicalResult buildCopies(OpBuilder &builder, Location loc, const core::Request &request,
                          Value source, Value result,
                          const bufferization::BufferizationOptions &options,
                          ValueRange operandBuffers) {
  const core::Program program = core::normalise(request);
  BufferValues values{{loc, builder}, program,        source,
                      result,         operandBuffers, buildSymbols(builder, loc, request, source)};
  for (auto [id, buffer] : llvm::enumerate(program.buffers)) {
    if (buffer.role != core::Buffer::Role::workspace)
      continue;
    const FailureOr<Value> workspace = options.createAlloc(
        builder, loc, getBytesType(builder.getContext()), values.valueOf(buffer.bytes));
    if (failed(workspace))
      return failure();
    values.workspaces[id] = *workspace;
  }
  for (auto [index, stage] : llvm::enumerate(program.stages)) {
    auto [hasElements, src, dst, extents, factors, operands] = core::bind(program, index, values);
    const OpBuilder::InsertionGuard guard(builder);
    if (hasElements)
      builder.setInsertionPointToStart(
          scf::IfOp::create(builder, loc, hasElements, false).thenBlock());
    factors.append(operands);
    CopyOp::create(builder, loc, stage.problem, src.buffer, src.offset, dst.buffer, dst.offset,
                   extents, factors);
  }
  return success();
}

} // namespace mlir::reaxis
