#include "dialects/IR/BufferOps.h"

#include "runtime/core/kernel/gpu/schedule.h"
#include "runtime/core/support/error.h"

namespace mlir::reaxis {

/// `factors(%a, %b) with(%buffer[%offset])`, either of which may be missing.
static ParseResult parseValues(OpAsmParser &parser,
                               SmallVectorImpl<OpAsmParser::UnresolvedOperand> &values,
                               SmallVectorImpl<Type> &types) {
  Builder &builder = parser.getBuilder();
  const auto take = [&](Type type) {
    types.push_back(type);
    return parser.parseOperand(values.emplace_back());
  };
  const auto list = [&](StringRef keyword, function_ref<ParseResult()> item) {
    return succeeded(parser.parseOptionalKeyword(keyword)) &&
           parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, item);
  };
  return failure(list("factors", [&] { return take(builder.getF64Type()); }) || list("with", [&] {
                   return failure(
                       take(MemRefType::get({ShapedType::kDynamic}, builder.getI8Type())) ||
                       parser.parseLSquare() || take(builder.getIndexType()) ||
                       parser.parseRSquare());
                 }));
}

static void printValues(OpAsmPrinter &printer, CopyOp op, OperandRange, TypeRange) {
  const OperandRange places = op.getPlaces();
  if (!op.getFactors().empty())
    printer << " factors(" << op.getFactors() << ")";
  for (size_t index = 0; index < places.size(); index += 2)
    printer << (index == 0 ? " with(" : ", ") << places[index] << "[" << places[index + 1] << "]";
  printer << (places.empty() ? "" : ")");
}

} // namespace mlir::reaxis

#define GET_OP_CLASSES
#include "dialects/IR/BufferOps.cpp.inc"

namespace mlir::reaxis {

void ReaxisDialect::registerBufferOps() {
  addOperations<
#define GET_OP_LIST
#include "dialects/IR/BufferOps.cpp.inc"
      >();
}

/// The nearest op around `op` that names a target, or null.
static Operation *findTargetHolder(Operation *op) {
  while (op && !op->hasAttrOfType<StringAttr>(targetAttrName))
    op = op->getParentOp();
  return op;
}

static StringRef targetText(Operation *holder) {
  return holder->getAttrOfType<StringAttr>(targetAttrName);
}

FailureOr<core::Target> lookupTarget(Operation *op) {
  Operation *holder = findTargetHolder(op);
  try {
    return holder ? core::parse_target(targetText(holder)) : core::Target{};
  } catch (const core::Error &error) {
    return emitError(holder->getLoc(), error.what());
  }
}

bool isForGpu(Operation *op) {
  Operation *holder = findTargetHolder(op);
  return holder && targetText(holder).ltrim().starts_with_insensitive("sm");
}

void CopyOp::build(OpBuilder &builder, OperationState &state, const core::Problem &problem,
                   Value src, Value srcOffset, Value dst, Value dstOffset, ValueRange extents,
                   ValueRange values, ValueRange tasks) {
  build(builder, state, tasks.empty() ? Type() : builder.getIndexType(),
        builder.getStringAttr(core::to_string(problem)), src, srcOffset, dst, dstOffset, extents,
        values, tasks, /*schedule=*/StringAttr(), /*vector_bytes=*/IntegerAttr(),
        /*nontemporal=*/UnitAttr(), /*alternatives=*/ArrayAttr());
}

void CopyOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  for (OpOperand &operand : getOperation()->getOpOperands())
    if (isa<MemRefType>(operand.get().getType()))
      effects.emplace_back(MemoryEffects::Read::get(), &operand);
  effects.emplace_back(MemoryEffects::Write::get(), &getDstMutable());
}

OperandRange CopyOp::getFactors() {
  const auto isFactor = [](Value value) { return value.getType().isF64(); };
  return {getValues().begin(), llvm::find_if_not(getValues(), isFactor)};
}

core::Problem CopyOp::parseProblem() { return core::parse_problem(getProblem()); }

std::vector<core::Schedule> CopyOp::parseSchedules() {
  const core::Problem problem = parseProblem();
  std::vector schedules = {getSchedule() ? core::parse_schedule(*getSchedule(), problem)
                                         : core::scalar_schedule(problem)};
  if (const ArrayAttr alternatives = getAlternativesAttr())
    for (const StringRef text : alternatives.getAsValueRange<StringAttr>())
      schedules.push_back(core::parse_schedule(text, problem));
  return schedules;
}

static LogicalResult verifyNest(CopyOp op, const core::Problem &problem) {
  if (problem.src_element_bytes > 16 || !llvm::isPowerOf2_64(problem.src_element_bytes))
    return op.emitOpError("moves elements of ")
           << problem.src_element_bytes
           << " bytes (valid: 1, 2, 4, 8, 16); write the rest as an innermost loop";
  for (auto [index, loop] : llvm::enumerate(problem.loops))
    if (loop.extent.factor <= 0 || loop.dst_stride_bytes.factor <= 0)
      return op.emitOpError("needs a positive extent and destination stride in loop ") << index;

  if (op.getExtents().size() < static_cast<size_t>(problem.symbol_count()))
    return op.emitOpError("uses ") << problem.symbol_count() << " symbols but is given "
                                   << op.getExtents().size() << " extents";
  const size_t factorParts = problem.epilogue ? 2 * problem.epilogue->factor_count() : 0;
  if (op.getFactors().size() != factorParts)
    return op.emitOpError("needs ")
           << factorParts << " factor operands but is given " << op.getFactors().size();
  const auto isPlace = [&](size_t index) {
    return op.getPlaces()[2 * index].getType() ==
               MemRefType::get({ShapedType::kDynamic}, op.getSrc().getType().getElementType()) &&
           op.getPlaces()[2 * index + 1].getType().isIndex();
  };
  if (op.getPlaces().size() != 2 * problem.operand_count() ||
      !llvm::all_of(llvm::seq(problem.operand_count()), isPlace))
    return op.emitOpError("needs a buffer and an offset for each of ")
           << problem.operand_count() << " operands";
  return success();
}

static LogicalResult verifyTile(CopyOp op, const core::Problem &problem) {
  if (op.getSchedule() || !op.getTasks().empty())
    return op.emitOpError("is one tile, so it can have no schedule and no tasks");
  if (!problem.element_count().is_constant())
    return op.emitOpError("is one tile, so its extents must be constant");

  core::Schedule whole = core::scalar_schedule(problem);
  whole.vector_bytes = *op.getVectorBytes();
  for (auto [size, loop] : llvm::zip(whole.tile, problem.loops))
    size = loop.extent.factor;
  whole.panel = whole.block = whole.tile;
  if (auto flaw = core::find_flaw(whole, problem))
    return op.emitOpError(*flaw);

  const int64_t runBytes = core::footprint(problem, whole.tile, core::Side::dst).run_bytes;
  if (op.getNontemporal() && runBytes % core::cache_line_bytes != 0)
    return op.emitOpError("is nontemporal but writes runs of ")
           << runBytes << " bytes, which are not whole cache lines";
  return success();
}

static LogicalResult verifyForGpu(CopyOp op, const core::Problem &problem) {
  if (op.isTile() || !op.getTasks().empty())
    return op.emitOpError("is for a GPU, so it can have no tasks and cannot be one tile");
  if (op.getSchedule())
    core::gpu::parse_schedule(*op.getSchedule(), problem);
  return success();
}

LogicalResult CopyOp::verify() {
  if (!getSrc().getType().getLayout().isIdentity() || !getDst().getType().getLayout().isIdentity())
    return emitOpError("needs buffers with the identity layout");
  if ((getTasks().size() == 3) != getAlternatives().has_value() ||
      (getAlternatives() && !getSchedule()))
    return emitOpError("takes a third operand of tasks exactly when it has a schedule and "
                       "alternatives");
  if (std::ssize(getTasks()) - (getAlternatives() ? 1 : 0) != (getTaskCount() ? 2 : 0))
    return emitOpError("takes a first and an end task exactly when it returns the task count");
  if (getNontemporal() && !isTile())
    return emitOpError("can be nontemporal only as a tile; otherwise its schedule decides");
  try {
    const core::Problem problem = parseProblem();
    if (failed(verifyNest(*this, problem)))
      return failure();
    if (isForGpu(*this))
      return verifyForGpu(*this, problem);
    if (isTile())
      return verifyTile(*this, problem);
    parseSchedules();
    return success();
  } catch (const core::Error &error) {
    return emitOpError(error.what());
  }
}

} // namespace mlir::reaxis
