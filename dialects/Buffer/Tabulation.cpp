#include "dialects/Buffer/Tabulation.h"

#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::reaxis {

namespace {

constexpr int64_t codeCount = 16;

int64_t countLanes(Value vector) { return cast<VectorType>(vector.getType()).getNumElements(); }

/// `count` lanes of two vectors, each the one that `laneOf` names.
Value pick(Emitter &emitter, Value left, Value right, int64_t count,
           function_ref<int64_t(int64_t)> laneOf) {
  return vector::ShuffleOp::create(emitter, left, right,
                                   llvm::map_to_vector(llvm::seq(count), laneOf));
}

/// One byte of each of `columns` in turn, which are a power of two in number.
Value zipBytes(Emitter &emitter, ArrayRef<Value> columns) {
  if (columns.size() == 1)
    return columns.front();
  const size_t half = columns.size() / 2;
  const auto zipAsWords = [&](ArrayRef<Value> some) {
    return reinterpret(emitter, zipBytes(emitter, some), emitter.getIntegerType(8 * half));
  };
  const Value low = zipAsWords(columns.take_front(half));
  const int64_t count = countLanes(low);
  return pick(emitter, low, zipAsWords(columns.drop_front(half)), 2 * count,
              [&](int64_t i) { return i / 2 + i % 2 * count; });
}

} // namespace

bool Tabulator::suits(const core::Problem &problem, const core::Target &target) {
  if (!problem.epilogue || problem.accumulates() || !target.looks_up_bytes())
    return false;
  const std::vector<core::Primitive> primitives = core::lower_epilogue(*problem.epilogue);
  const auto widens = [](const core::Primitive &primitive) { return primitive.to.bytes >= 4; };
  if (llvm::none_of(primitives, widens) || problem.epilogue->result().bytes > 4 ||
      primitives.front().kind != core::Primitive::Kind::take_half)
    return false;
  int64_t sharers = 1;
  for (const core::Loop &loop : problem.loops)
    if (llvm::all_of(llvm::drop_begin(loop.operand_strides_bytes),
                     [](core::Size stride) { return stride == 0; }))
      sharers *= loop.extent.factor;
  return sharers >= 2 * codeCount;
}

Tabulator::Tabulator(Emitter &emitter, const core::Problem &problem, ValueRange factors,
                     OperandReader &operands, const core::Target &target)
    : emitter(emitter), primitives(core::lower_epilogue(*problem.epilogue)),
      operandCount(static_cast<int>(problem.operand_count())), factors(factors), operands(operands),
      target(target) {}

Value Tabulator::convert(Value source, ArrayRef<OperandReader::Stretch> stretches, int half) {
  source = reinterpret(emitter, source, emitter.getI8Type());
  const auto others = llvm::seq(1, operandCount);
  if (!llvm::is_contained({16, 32, 64}, countLanes(source)) ||
      !llvm::all_of(others, [&](int other) { return operands.isUniform(other, stretches, half); }))
    return {};

  const auto read = [&](int operand) { return operands.read(operand, stretches, half); };
  const SmallVector<Value> values = llvm::map_to_vector(others, read);
  Table &table = tables[values];
  if (table.empty())
    table = tabulate(values);
  // Lanes that hold no element are poison, which an intrinsic might spread to the others.
  const Value codes = LLVM::FreezeOp::create(
      emitter, applyPrimitives(emitter, primitives.front(), false, source, {{}, {}, read}, target));
  return zipBytes(emitter, llvm::map_to_vector(table, [&](Value column) -> Value {
                    return LookUpOp::create(emitter, codes.getType(), column, codes);
                  }));
}

Tabulator::Table Tabulator::tabulate(ArrayRef<Value> values) {
  const Value codes = emitter.constant(
      DenseElementsAttr::get(VectorType::get({codeCount}, emitter.getI8Type()),
                             ArrayRef(llvm::to_vector(llvm::seq<int8_t>(codeCount)))));
  const auto spread = [&](int operand) {
    return pick(emitter, values[operand - 1], values[operand - 1], codeCount,
                [](int64_t) { return 0; });
  };
  const Value results = reinterpret(emitter,
                                    applyPrimitives(emitter, ArrayRef(primitives).drop_front(),
                                                    false, codes, {{}, factors, spread}, target),
                                    emitter.getI8Type());
  const int64_t width = countLanes(results) / codeCount;
  return llvm::map_to_vector(llvm::seq(width), [&](int64_t byte) {
    return pick(emitter, results, results, codeCount, [&](int64_t i) { return i * width + byte; });
  });
}

} // namespace mlir::reaxis
