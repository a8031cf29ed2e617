#include "dialects/Buffer/Emitter.h"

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

Index operator>>(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset >> right.offset;
  return right.constant() == 0 ? left : Index::emit<arith::ShRUIOp>(left, right);
}

Index operator&(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset & right.offset;
  return right.constant() == 0 ? right : Index::emit<arith::AndIOp>(left, right);
}

Index operator|(Index left, Index right) {
  if (!left.base && !right.base)
    return left.offset | right.offset;
  if (!left.base)
    std::swap(left, right);
  return right.constant() == 0 ? left : Index::emit<arith::OrIOp>(left, right);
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

Emitter::~Emitter() {
  if (!table)
    return;
  const auto type = MemRefType::get({std::ssize(tableEntries)}, getIndexType());
  OpBuilder detached(getContext());
  auto global = memref::GlobalOp::create(
      detached, getLoc(), table.getName(), getStringAttr("private"), type,
      getIndexTensorAttr(tableEntries), /*constant=*/true, /*alignment=*/IntegerAttr());
  SymbolTable symbols(SymbolTable::getNearestSymbolTable(entry->getParentOp()));
  table.setName(symbols.insert(global).getValue());
  table.getResult().setType(type);
}

Index Emitter::evaluate(core::Size size) {
  Index product = size.factor;
  for (auto [symbol, extent] : llvm::enumerate(extents))
    if (symbol < 64 && (size.symbols >> symbol & 1) != 0)
      product = product * index(extent);
  return product;
}

SmallVector<Index> Emitter::evaluate(ArrayRef<core::Size> sizes) {
  return llvm::map_to_vector(sizes, [&](core::Size size) { return evaluate(size); });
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

Value Emitter::compare(arith::CmpIPredicate predicate, Index left, Index right) {
  if (!left.base && !right.base)
    return constant(getBoolAttr(arith::applyCmpPredicate(predicate, APInt(64, left.offset, true),
                                                         APInt(64, right.offset, true))));
  const Value leftValue = materialise(left);
  return arith::CmpIOp::create(*this, predicate, leftValue, materialise(right));
}

Value Emitter::equal(Index left, Index right) {
  return compare(arith::CmpIPredicate::eq, left, right);
}

Value Emitter::less(Index left, Index right) {
  return compare(arith::CmpIPredicate::slt, left, right);
}

Index Emitter::select(Value condition, Index ifTrue, Index ifFalse) {
  if (const auto known = getConstantIntValue(condition))
    return *known != 0 ? ifTrue : ifFalse;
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

Index Emitter::lookUp(ArrayRef<int64_t> entries, Index position) {
  if (llvm::all_equal(entries))
    return entries.front();
  if (const auto known = position.constant())
    return entries[*known];
  if (!table) {
    const InsertionGuard guard(*this);
    setInsertionPointToStart(entry);
    table =
        memref::GetGlobalOp::create(*this, MemRefType::get({0}, getIndexType()), "reaxis_table");
  }
  const int64_t start = std::ranges::search(tableEntries, entries).begin() - tableEntries.begin();
  if (start == std::ssize(tableEntries))
    llvm::append_range(tableEntries, entries);
  return index(memref::LoadOp::create(*this, table, materialise(position + start)));
}

Value Emitter::reserve(MemRefType type) {
  const InsertionGuard guard(*this);
  setInsertionPointToStart(entry);
  const int64_t alignment = type.getElementType().isIndex() ? 8 : core::cache_line_bytes;
  return memref::AllocaOp::create(*this, type, getI64IntegerAttr(alignment));
}

Value Emitter::reserveArray(StringRef purpose, int64_t count, Type element) {
  const auto type = MemRefType::get({count}, element);
  Value &array = arrays[purpose];
  if (!array)
    array = reserve(type);
  else if (cast<MemRefType>(array.getType()).getNumElements() < count)
    array.setType(type);
  return memref::CastOp::create(*this, MemRefType::get({ShapedType::kDynamic}, element), array);
}

void Emitter::forEach(Index begin, Index end, Index step, function_ref<void(Index)> body) {
  if (!begin.base && !end.base && !step.base && end.offset - begin.offset <= step.offset) {
    if (begin.offset < end.offset)
      body(begin);
    return;
  }
  const Value beginValue = materialise(begin);
  const Value endValue = materialise(end);
  auto loop = scf::ForOp::create(*this, beginValue, endValue, materialise(step));
  const InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  body(index(loop.getInductionVar()));
}

void Emitter::branch(Value condition, function_ref<void()> ifTrue, function_ref<void()> ifFalse) {
  if (const auto known = getConstantIntValue(condition)) {
    if (const function_ref<void()> taken = *known != 0 ? ifTrue : ifFalse)
      taken();
    return;
  }
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/bool(ifFalse));
  const InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  ifTrue();
  if (!ifFalse)
    return;
  setInsertionPointToStart(op.elseBlock());
  ifFalse();
}

Variables::Variables(Emitter &emitter, int64_t count)
    : emitter(emitter), memory(emitter.reserve(MemRefType::get({count}, emitter.getIndexType()))) {}

Index Variables::get(Index position) const {
  return emitter.index(memref::LoadOp::create(emitter, memory, emitter.materialise(position)));
}

void Variables::set(Index position, Index value) const {
  const Value stored = emitter.materialise(value);
  memref::StoreOp::create(emitter, stored, memory, emitter.materialise(position));
}

} // namespace mlir::reaxis
