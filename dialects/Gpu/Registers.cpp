#include "dialects/Gpu/Registers.h"

#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <numeric>

namespace mlir::reaxis {
namespace {

constexpr int64_t wordBytes = 4;

/// A word that starts with `bytes`. One `prmt` picks any of the bytes of two words.
Value joinBytes(Emitter &emitter, ArrayRef<Registers::Byte> bytes) {
  SmallVector<Value, 4> sources;
  int32_t selector = 0;
  for (const auto [place, byte] : llvm::enumerate(bytes)) {
    if (!llvm::is_contained(sources, byte.word))
      sources.push_back(byte.word);
    selector |= int32_t(byte.position + (byte.word == sources.front() ? 0 : wordBytes))
                << 4 * place;
  }
  if (sources.size() > 2) {
    const Value low = joinBytes(emitter, bytes.take_front(2));
    sources = {low, joinBytes(emitter, bytes.drop_front(2))};
    selector = 0x5410;
  }
  if (selector == (0x3210 & ((1 << 4 * bytes.size()) - 1)))
    return sources.front();
  const Value picks = emitter.constant(emitter.getI32IntegerAttr(selector));
  return LLVM::CallIntrinsicOp::create(emitter, emitter.getI32Type(),
                                       emitter.getStringAttr("llvm.nvvm.prmt"),
                                       ValueRange{sources.front(), sources.back(), picks})
      .getResult(0);
}

} // namespace

Registers::Registers(Emitter &emitter, Value vector) {
  const auto type = cast<VectorType>(vector.getType());
  const int64_t total = type.getNumElements() * type.getElementTypeBitWidth() / 8;
  const int64_t each = std::gcd(total, wordBytes);
  const Value parts = reinterpret(emitter, vector, emitter.getIntegerType(8 * each));
  for (int64_t index = 0; index < total / each; ++index) {
    Value word = vector::ExtractOp::create(emitter, parts, index);
    if (each < wordBytes)
      word = arith::ExtUIOp::create(emitter, emitter.getI32Type(), word);
    for (int64_t position = 0; position < each; ++position)
      bytes.push_back({word, position});
  }
}

Value Registers::toVector(Emitter &emitter) const {
  const int64_t each = std::gcd(std::ssize(bytes), wordBytes);
  const Type type = emitter.getIntegerType(8 * each);
  SmallVector<Value> parts;
  for (ArrayRef<Byte> rest = bytes; !rest.empty(); rest = rest.drop_front(each)) {
    const Value word = joinBytes(emitter, rest.take_front(each));
    parts.push_back(each < wordBytes ? arith::TruncIOp::create(emitter, type, word) : word);
  }
  return vector::FromElementsOp::create(emitter, VectorType::get({std::ssize(parts)}, type), parts);
}

} // namespace mlir::reaxis
