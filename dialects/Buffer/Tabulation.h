// Looks up what the arithmetic makes of a 4-bit number, where many meet the same operands.
//
// Quantised weights have one scale for a group of 32 or more, and only 16 values. So the arithmetic
// runs on those 16, which gives the same bits by construction, and each byte of a result is then
// one shuffle of a register.

#pragma once

#include "dialects/Buffer/Operands.h"
#include "runtime/core/kernel/lower_epilogue.h"

namespace mlir::reaxis {

class Tabulator {
public:
  /// Whether tables may pay for the tile `problem`.
  static bool suits(const core::Problem &problem, const core::Target &target);

  Tabulator(Emitter &emitter, const core::Problem &problem, ValueRange factors,
            OperandReader &operands, const core::Target &target);

  /// The results for the bytes `source` of `stretches`. Absent unless they fill whole registers,
  /// and meet one value of each operand.
  Value convert(Value source, ArrayRef<OperandReader::Stretch> stretches, int half);

private:
  /// For each byte of a result, its 16 values.
  using Table = SmallVector<Value>;

  Table tabulate(ArrayRef<Value> values);

  Emitter &emitter;
  std::vector<core::Primitive> primitives; ///< The first takes a half, by the first operand.
  int operandCount;
  ValueRange factors;
  OperandReader &operands;
  const core::Target &target;
  DenseMap<SmallVector<Value>, Table> tables; ///< By the values of the other operands.
};

} // namespace mlir::reaxis
