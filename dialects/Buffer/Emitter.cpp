#include "dialects/Buffer/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

namespace mlir::reaxis {

Index::Index(Emitter &emitter, Value value) {
  if (const auto known = getConstantIntValue(value)) {
    offset = *known;
  } else {
    this->emitter = &emitter;
    base = value;
  }
}

template <typename Op>
Index Index::emit(Index left, Index right) {
  Emitter &emitter = left.emitter ? *left.emitter : *right.emitter;
  const Value leftValue = emitter.materialise(left);
  return {emitter, Op::create(emitter, leftValue, emitter.materialise(right))};
}

Index operator+(Index left, Index right) {
  const int64_t offset = std::exchange(left.offset, 0) + std::exchange(right.offset, 0);
  Index sum = !left.base ? right : !right.base ? left : Index::emit<arith::AddIOp>(left, right);
  sum.offset = offset;
  return sum;
}

Index operator-(Index left, Index right) {
  return right.base ? Index::emit<arith::SubIOp>(left, right) : left + Index(-right.offset);
}

Index operator*(Index left, Index right) {
  if (!left.base)
    std::swap(left, right);
  if (!left.base || right.constant() == 0)
    return left.offset * right.offset;
  return right.constant() == 1 ? left : Index::emit<arith::MulIOp>(left, right);
}

Index operator/(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset / right.offset;
  return right.constant() == 1 ? left : Index::emit<arith::DivUIOp>(left, right);
}

Index operator%(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset % right.offset;
  return right.constant() == 1 ? 0 : Index::emit<arith::RemUIOp>(left, right);
}

Index operator|(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset | right.offset;
  return left.constant() == 0 ? right : Index::emit<arith::OrIOp>(left, right);
}

Index min(Index left, Index right) {
  if (!left.base && !right.base)
    return std::min(left.offset, right.offset);
  return Index::emit<arith::MinSIOp>(left, right);
}

Index max(Index left, Index right) {
  if (!left.base && !right.base)
    return std::max(left.offset, right.offset);
  return Index::emit<arith::MaxSIOp>(left, right);
}

static Block *findEntryBlock(Operation *op) {
  Region *region = op->getParentRegion();
  while (!region->getParentOp()->hasTrait<OpTrait::IsIsolatedFromAbove>())
    region = region->getParentRegion();
  return &region->front();
}

Emitter::Emitter(CopyOp copy)
    : ImplicitLocOpBuilder(copy.getLoc(), copy), extents(copy.getExtents()),
      entry(findEntryBlock(copy)) {}

Index Emitter::evaluate(core::Size size) {
  Index product = size.factor;
  for (auto [symbol, extent] : llvm::enumerate(extents))
    if (symbol < 64 && (size.symbols >> symbol & 1) != 0)
      product = product * index(extent);
  return product;
}

Index Emitter::addressOf(Value buffer) {
  return index(memref::ExtractAlignedPointerAsIndexOp::create(*this, buffer));
}

Value Emitter::materialise(Index index) {
  if (index.base && index.offset == 0)
    return index.base;
  const Value offset = constant(getIndexAttr(index.offset));
  return index.base ? arith::AddIOp::create(*this, index.base, offset) : offset;
}

Value Emitter::equal(Index left, Index right) {
  const Value leftValue = materialise(left);
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::eq, leftValue, materialise(right));
}

Value Emitter::less(Index left, Index right) {
  const Value leftValue = materialise(left);
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, leftValue, materialise(right));
}

Index Emitter::select(Value condition, Index ifTrue, Index ifFalse) {
  const Value trueValue = materialise(ifTrue);
  return index(arith::SelectOp::create(*this, condition, trueValue, materialise(ifFalse)));
}

Value Emitter::constant(TypedAttr value) {
  Value &cached = constants[value];
  if (!cached) {
    const InsertionGuard guard(*this);
    setInsertionPointToStart(entry);
    cached = arith::ConstantOp::create(*this, value);
  }
  return cached;
}

Value Emitter::table(StringRef name, ArrayRef<int64_t> entries) {
  const auto type = MemRefType::get({std::ssize(entries)}, getIndexType());
  OpBuilder detached(getContext());
  auto global = memref::GlobalOp::create(detached, getLoc(), name, getStringAttr("private"), type,
                                         getIndexTensorAttr(entries), /*constant=*/true,
                                         /*alignment=*/IntegerAttr());
  SymbolTable symbols(SymbolTable::getNearestSymbolTable(entry->getParentOp()));
  return memref::GetGlobalOp::create(*this, type, symbols.insert(global).getValue());
}

Value Emitter::reserve(MemRefType type) {
  const InsertionGuard guard(*this);
  setInsertionPointToStart(entry);
  return memref::AllocaOp::create(*this, type, getI64IntegerAttr(core::cache_line_bytes));
}

void Emitter::forEach(Index begin, Index end, function_ref<void(Index)> body) {
  if (begin.constant() && end.constant() == *begin.constant() + 1)
    return body(begin);
  const Value beginValue = materialise(begin);
  const Value endValue = materialise(end);
  auto loop = scf::ForOp::create(*this, beginValue, endValue, materialise(1));
  const InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(index(loop.getInductionVar()));
}

void Emitter::branch(Value condition, function_ref<void()> ifTrue, function_ref<void()> ifFalse) {
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  const InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  ifTrue();
  setInsertionPointToStart(op.elseBlock());
  ifFalse();
}

} // namespace mlir::reaxis
