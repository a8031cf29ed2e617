#include "dialects/Buffer/Operands.h"

#include "dialects/Buffer/Arithmetic.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::reaxis {

OperandReader::OperandReader(Emitter &emitter, CopyOp copy, const core::Problem &problem,
                             core::Side side, core::Footprint shape)
    : emitter(emitter), copy(copy), problem(problem), side(side), shape(std::move(shape)) {
  const auto hasOtherEffect = [&](Operation *op) {
    return WalkResult(success(op == copy || isa<scf::ForOp, scf::IfOp, memref::PrefetchOp>(op) ||
                              isMemoryEffectFree(op)));
  };
  // The outermost counts tasks, and a call that runs none need not give operands.
  for (Operation *loop = copy->getParentOp();
       problem.operand_count() > 0 && isa<scf::ForOp>(loop) &&
       loop->getParentOfType<scf::ForOp>() && !loop->walk(hasOtherEffect).wasInterrupted();
       loop = loop->getParentOp())
    ownLoops.push_back(loop);
}

/// The op before which a load from `place` may go. LLVM cannot tell that the tile's stores leave an
/// operand alone, and so would load it, and compute on it, for each tile anew.
Operation *OperandReader::placeLoad(ValueRange place) const {
  Operation *before = copy;
  for (Operation *loop : ownLoops) {
    if (llvm::any_of(place, [&](Value value) {
          return loop->isAncestor(value.getParentBlock()->getParentOp());
        }))
      break;
    before = loop;
  }
  return before;
}

/// Absent in a gap.
std::optional<core::Box> OperandReader::findPoint(int64_t row, int64_t offsetBytes) const {
  core::Box point(problem.loops.size(), 0);
  const auto extentOf = [&](size_t loop) { return problem.loops[loop].extent.factor; };
  const auto strideOf = [&](size_t loop) {
    return core::stride_bytes(problem.loops[loop], side).factor;
  };
  for (const size_t loop : shape.row_loops)
    point[loop] = std::exchange(row, row / extentOf(loop)) % extentOf(loop);
  for (const size_t loop : llvm::reverse(shape.run_loops)) {
    point[loop] = offsetBytes / std::abs(strideOf(loop));
    offsetBytes %= std::abs(strideOf(loop));
  }
  for (size_t loop = 0; loop < point.size(); ++loop) {
    if (point[loop] >= extentOf(loop))
      return std::nullopt;
    if (strideOf(loop) < 0)
      point[loop] = extentOf(loop) - 1 - point[loop];
  }
  return offsetBytes < core::element_bytes(problem, side) ? std::optional(point) : std::nullopt;
}

OperandReader::Distance OperandReader::locate(int operand, const core::Box &point, int half) const {
  Distance distance;
  const auto add = [&](const core::Loop &loop, int64_t index) {
    const core::Size part =
        distanceTo(index, loop.extent.factor, loop.operand_strides_bytes[operand]);
    if (part.is_constant())
      distance.second += part.factor;
    else
      distance.first.push_back(part);
  };
  for (auto [loop, index] : llvm::zip(problem.loops, point))
    add(loop, index);
  if (problem.halves)
    add(*problem.halves, half);
  return distance;
}

OperandReader::Lanes OperandReader::locate(int operand, ArrayRef<Stretch> stretches,
                                           int half) const {
  const core::Epilogue &epilogue = *problem.epilogue;
  const int64_t numberBytes =
      core::part_type(side == core::Side::src ? epilogue.source : epilogue.result()).bytes;
  Lanes lanes;
  for (const Stretch &stretch : stretches) {
    for (int64_t byte = 0; byte < stretch.vectorBytes; byte += numberBytes) {
      const auto point = byte < stretch.lengthBytes
                             ? findPoint(stretch.row, stretch.offsetBytes + byte)
                             : std::nullopt;
      lanes.push_back(point ? std::optional(locate(operand, *point, half)) : std::nullopt);
    }
  }
  return lanes;
}

bool OperandReader::isUniform(int operand, ArrayRef<Stretch> stretches, int half) const {
  Lanes lanes = locate(operand, stretches, half);
  std::erase(lanes, std::nullopt);
  return llvm::all_equal(lanes);
}

Value OperandReader::read(int operand, ArrayRef<Stretch> stretches, int half) {
  Lanes lanes = locate(operand, stretches, half);
  Value &value = gathered[{operand, lanes}];
  if (!value)
    value = gather(operand, std::move(lanes));
  return value;
}

/// Each turn loads the lowest value that is missing, and those within a vector's length of it.
Value OperandReader::gather(int operand, Lanes lanes) {
  const int64_t count = std::ssize(lanes), bytes = problem.epilogue->operand_types()[operand].bytes;
  const ValueRange place = copy.getPlaces().slice(size_t{2} * operand, 2);
  Value result;
  while (llvm::any_of(lanes, [](const auto &lane) { return lane.has_value(); }) || !result) {
    const Distance lowest = std::ranges::min(lanes, {}, [](const auto &lane) {
                              return std::pair(!lane, lane);
                            }).value_or(Distance());
    SmallVector<int64_t> picks(count, 0), blend = llvm::to_vector(llvm::seq(count));
    for (int64_t lane = 0; lane < count; ++lane) {
      std::optional<Distance> &wanted = lanes[lane];
      if (!wanted || wanted->first != lowest.first ||
          wanted->second - lowest.second >= count * bytes)
        continue;
      picks[lane] = (std::exchange(wanted, std::nullopt)->second - lowest.second) / bytes;
      blend[lane] = count + lane;
    }
    const OpBuilder::InsertPoint inTile = emitter.saveInsertionPoint();
    if (lowest.first.empty())
      emitter.setInsertionPoint(placeLoad(place));
    Index offset = emitter.index(place[1]) + lowest.second;
    for (const core::Size part : lowest.first)
      offset = offset + emitter.evaluate(part);
    const int64_t length = *llvm::max_element(picks) + 1;
    const Value window = reinterpret(
        emitter,
        vector::LoadOp::create(emitter, VectorType::get({length * bytes}, emitter.getI8Type()),
                               place[0], emitter.materialise(offset)),
        emitter.getIntegerType(8 * bytes));
    emitter.restoreInsertionPoint(inTile);
    const Value spread = vector::ShuffleOp::create(emitter, window, window, picks);
    result = result ? vector::ShuffleOp::create(emitter, result, spread, blend) : spread;
  }
  return result;
}

} // namespace mlir::reaxis
