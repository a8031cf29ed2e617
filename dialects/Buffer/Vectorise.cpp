// reaxis-vectorise: a copy of one tile becomes its shuffle network.
//
//     reaxis.copy "bytes8 [2:8:64, 2:32:8]" from %src[%i] to %dst[%j] {vector_bytes = 16}
//
// becomes, but for bit casts and offsets,
//
//     %a = vector.load %src[%i]
//     %b = vector.load %src[%i + 32]
//     %low = vector.shuffle %a, %b [0, 2]
//     vector.store %low, %dst[%j]
//     %high = vector.shuffle %a, %b [1, 3]
//     vector.store %high, %dst[%j + 64]

#include "dialects/Buffer/Arithmetic.h"
#include "dialects/Buffer/Operands.h"
#include "dialects/Buffer/Passes.h"
#include "dialects/Buffer/Sums.h"
#include "dialects/Buffer/Tabulation.h"
#include "dialects/Shuffle/Network.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <map>

namespace mlir::reaxis {

#define GEN_PASS_DEF_VECTORISEPASS
#include "dialects/Buffer/Passes.h.inc"

namespace {

using shuffle::Piece;

constexpr int64_t poison = vector::ShuffleOp::kPoisonIndex;

int64_t lengthOf(Value vector) { return cast<VectorType>(vector.getType()).getNumElements(); }

core::Box extentsOf(const core::Problem &problem) {
  core::Box extents;
  for (const core::Loop &loop : problem.loops)
    extents.push_back(loop.extent.factor);
  return extents;
}

/// The bytes of a buffer that one load or store touches.
struct Access {
  Value buffer;
  Value offset;
  int64_t length; ///< Of the vector.
  Value mask;     ///< Absent if it touches them all.
};

class Vectoriser {
public:
  Vectoriser(CopyOp copy, const core::Target &target)
      : copy(copy), emitter(copy), problem(copy.parseProblem()), target(target),
        tile(extentsOf(problem)),
        network(shuffle::buildNetwork(problem, tile, shuffle::Isa(target, *copy.getVectorBytes()),
                                      copy.getNontemporal() ? shuffle::Stores::whole
                                                            : shuffle::Stores::any)),
        operands(emitter, copy, problem, network.convertsFirst ? core::Side::src : core::Side::dst,
                 network.convertsFirst ? network.src : network.dst),
        halfCount(problem.halves ? 2 : 1),
        runs(network.convertsFirst ? 1 : halfCount, PackValues(network.packs.size())) {
    srcRows = emitRowOffsets(copy.getSrcOffset(), network.src, core::Side::src);
    dstRows = emitRowOffsets(copy.getDstOffset(), network.dst, core::Side::dst);
    if (Tabulator::suits(problem, target))
      tabulator.emplace(emitter, problem, copy.getFactors(), operands, this->target);
  }

  void replaceCopy() {
    int packsRun = 0;
    for (const shuffle::Store &store : network.stores) {
      if (network.followsSource && network.packs.size() > 1)
        for (const shuffle::OutputLane &lane : store.lanes)
          for (; packsRun <= lane.pack; ++packsRun)
            for (int output : network.sequences[network.packs[packsRun].sequence].outputs)
              for (run = 0; run < std::ssize(runs); ++run)
                evaluate(packsRun, output);
      emitStore(store);
    }
    copy.erase();
  }

private:
  /// The results of each pack's shuffles so far.
  using PackValues = std::vector<SmallVector<Value>>;

  /// Of `valueOf(half)` for each of a Problem's halves, if it has any.
  Value joinAll(int count, function_ref<Value(int)> valueOf) {
    const auto bytesOf = [&](int half) {
      return reinterpret(emitter, valueOf(half), emitter.getI8Type());
    };
    const Value low = bytesOf(0);
    return count == 1 ? low : joinHalves(emitter, low, bytesOf(1));
  }

  /// The first row of the source that has the same bytes as `row`, since a loop may not move there.
  int firstAlike(int row) const {
    int first = row;
    for (int unit = 1; const size_t loop : network.src.row_loops) {
      if (problem.loops[loop].src_stride_bytes == 0)
        first -= static_cast<int>(row / unit % tile[loop] * unit);
      unit *= static_cast<int>(tile[loop]);
    }
    return first;
  }

  SmallVector<Index> emitRowOffsets(Value origin, const core::Footprint &shape, core::Side side) {
    SmallVector<Index> rows = {emitter.index(origin)};
    for (size_t loop : shape.row_loops) {
      const core::Size stride = core::stride_bytes(problem.loops[loop], side);
      const size_t known = rows.size();
      for (int64_t step = 1; step < tile[loop]; ++step) {
        const Index distance =
            emitter.evaluate(core::Size{step * std::abs(stride.factor), stride.symbols});
        for (size_t row = 0; row < known; ++row)
          rows.push_back(rows[row] + distance);
      }
    }
    return rows;
  }

  Value emitShuffle(Value left, Value right, ArrayRef<int64_t> mask) {
    const bool isLeft = std::ssize(mask) == lengthOf(left) &&
                        llvm::equal(mask, llvm::seq<int64_t>(std::ssize(mask)));
    return isLeft ? left : vector::ShuffleOp::create(emitter, left, right, mask);
  }

  Value concatenate(Value left, Value right) {
    return emitShuffle(left, right, llvm::to_vector(llvm::seq(2 * lengthOf(left))));
  }

  Value resize(Value vector, int64_t length) {
    SmallVector<int64_t> mask(length, poison);
    llvm::copy(llvm::seq(std::min(length, lengthOf(vector))), mask.begin());
    return emitShuffle(vector, vector, mask);
  }

  /// Of `piece`, or of those of its units that `written` marks.
  Access locate(core::Side side, const Piece &piece, int half,
                const std::vector<bool> &written = {}) {
    const bool isSrc = side == core::Side::src;
    const int64_t unitBytes = isSrc ? network.srcUnitBytes : network.dstUnitBytes;
    Index row = (isSrc ? srcRows : dstRows)[piece.row];
    if (isSrc && problem.halves)
      row = row + emitter.evaluate(distanceTo(half, 2, problem.halves->src_stride_bytes));
    Access access{isSrc ? copy.getSrc() : copy.getDst(),
                  emitter.materialise(row + piece.offset * unitBytes), piece.count * unitBytes};
    if (written.empty() && !network.isa.needsMask(access.length))
      return access;
    SmallVector<bool> mask(llvm::bit_ceil<uint64_t>(access.length));
    for (int64_t byte = 0; byte < access.length; ++byte)
      mask[byte] = written.empty() || written[byte / unitBytes];
    access.length = std::ssize(mask);
    access.mask = emitter.constant(DenseElementsAttr::get(
        VectorType::get({access.length}, emitter.getI1Type()), ArrayRef(mask)));
    return access;
  }

  Value read(const Access &access) {
    const auto type = VectorType::get({access.length}, emitter.getI8Type());
    if (!access.mask)
      return vector::LoadOp::create(emitter, type, access.buffer, access.offset);
    return vector::MaskedLoadOp::create(emitter, type, access.buffer, access.offset, access.mask,
                                        emitter.constant(emitter.getZeroAttr(type)));
  }

  Value readSource(const Piece &piece, int half) {
    const Access lowest = locate(core::Side::src, piece, half);
    if (problem.summed.empty())
      return read(lowest);
    return emitSum(emitter, problem, target, lowest.length, [&](Index distance) {
      Access term = lowest;
      term.offset = emitter.materialise(emitter.index(lowest.offset) + distance);
      return read(term);
    });
  }

  /// What the source holds for `lanes`.
  Value readLanes(std::vector<Piece> lanes, int half) {
    for (Piece &piece : lanes)
      piece.row = firstAlike(piece.row);
    auto &reads = readsOfHalves[half];
    if (const auto found = reads.find(lanes); found != reads.end())
      return found->second;
    if (!shuffle::areConsecutive(lanes, network.valueUnits())) {
      const auto middle = lanes.begin() + std::ssize(lanes) / 2;
      const Value low = readLanes({lanes.begin(), middle}, half);
      return reads[lanes] = concatenate(low, readLanes({middle, lanes.end()}, half));
    }
    Piece all = lanes.front();
    all.count *= std::ssize(lanes);
    const int wordBytes = std::min(network.srcUnitBytes, 8);
    const Value words =
        reinterpret(emitter, readSource(all, half), emitter.getIntegerType(8 * wordBytes));
    return reads[lanes] = resize(words, std::ssize(lanes) * network.valueUnits() *
                                            network.srcUnitBytes / wordBytes);
  }

  Value load(const std::vector<Piece> &lanes) {
    if (!network.convertsFirst)
      return readLanes(lanes, run);
    Value &converted = conversions[lanes];
    if (converted)
      return converted;
    const auto stretches = llvm::map_to_vector(lanes, [&](const Piece &piece) {
      return stretchOf(piece, network.srcUnitBytes,
                       int64_t{network.valueUnits()} * network.srcUnitBytes);
    });
    const Value joined = joinAll(halfCount, [&](int half) {
      return convert(readLanes(lanes, half), Value(), stretches, half);
    });
    return converted = reinterpret(emitter, joined, emitter.getIntegerType(8 * network.unitBytes));
  }

  static OperandReader::Stretch stretchOf(const Piece &piece, int64_t unitBytes,
                                          int64_t vectorBytes) {
    return {piece.row, piece.offset * unitBytes, piece.count * unitBytes, vectorBytes};
  }

  Value convert(Value source, Value old, ArrayRef<OperandReader::Stretch> stretches, int half) {
    if (const Value found = tabulator ? tabulator->convert(source, stretches, half) : Value())
      return found;
    const auto operand = [&](int number) { return operands.read(number, stretches, half); };
    return applyPrimitives(emitter, core::lower_epilogue(*problem.epilogue),
                           problem.epilogue->source.is_complex(), source,
                           {old, copy.getFactors(), operand}, target);
  }

  /// The value numbered `number` in a pack's sequence, running the sequence as far as that.
  Value evaluate(int packIndex, int number) {
    const shuffle::Pack &pack = network.packs[packIndex];
    const shuffle::Sequence &sequence = network.sequences[pack.sequence];
    if (number < sequence.inputCount)
      return load(pack.inputs[number]);

    const int units = network.valueUnits();
    SmallVector<Value> &results = runs[run][packIndex];
    while (sequence.inputCount + std::ssize(results) <= number) {
      const shuffle::Shuffle &step = sequence.shuffles[results.size()];
      SmallVector<int64_t> mask;
      for (int lane = 0; lane < pack.laneCount(); ++lane)
        for (int pick : step.mask)
          mask.push_back(pick == shuffle::anyUnit
                             ? poison
                             : (pick / units * pack.laneCount() + lane) * units + pick % units);
      const Value left = evaluate(packIndex, step.left);
      results.push_back(emitShuffle(left, evaluate(packIndex, step.right), mask));
    }
    return results[number - sequence.inputCount];
  }

  /// `units` of each lane, end to end: one shuffle if they come from two vectors of one type, else
  /// by halves.
  Value assemble(ArrayRef<shuffle::OutputLane> lanes, int64_t units) {
    SmallVector<Value, 2> sources;
    SmallVector<int64_t> mask;
    for (const shuffle::OutputLane &lane : lanes) {
      const shuffle::Sequence &sequence = network.sequences[network.packs[lane.pack].sequence];
      const Value source = evaluate(lane.pack, sequence.outputs[lane.output]);
      if (!llvm::is_contained(sources, source))
        sources.push_back(source);
      const int64_t first =
          (source == sources.front() ? 0 : lengthOf(source)) + lane.lane * network.valueUnits();
      llvm::append_range(mask, llvm::seq(first, first + units));
    }
    mask.resize(lanes.size() * network.valueUnits(), poison);
    if (sources.size() <= 2 && sources.front().getType() == sources.back().getType())
      return emitShuffle(sources.front(), sources.back(), mask);
    const Value low = assemble(lanes.take_front(lanes.size() / 2), units);
    return concatenate(low, assemble(lanes.drop_front(lanes.size() / 2), units));
  }

  void emitStore(const shuffle::Store &store) {
    const Access access = locate(core::Side::dst, store.piece, 0, store.mask);
    const int units = store.lanes.size() == 1 ? network.valueUnits() : store.unitsFromEach;
    const Value value = joinAll(int(runs.size()), [&](int half) {
      run = half;
      const Value part = resize(assemble(store.lanes, units), access.length / network.dstUnitBytes);
      if (!problem.epilogue || network.convertsFirst)
        return part;
      return convert(part, problem.accumulates() ? read(access) : Value(),
                     stretchOf(store.piece, network.dstUnitBytes, access.length), half);
    });
    if (access.mask) {
      vector::MaskedStoreOp::create(emitter, access.buffer, access.offset, access.mask, value);
      return;
    }
    auto op = vector::StoreOp::create(emitter, value, access.buffer, access.offset);
    if (copy.getNontemporal()) {
      op.setNontemporal(true);
      op.setAlignment(llvm::MinAlign(int64_t{store.piece.offset} * network.dstUnitBytes,
                                     core::cache_line_bytes));
    }
  }

  CopyOp copy;
  Emitter emitter;
  core::Problem problem;
  core::Target target;
  core::Box tile;
  shuffle::Network network;
  OperandReader operands;
  std::optional<Tabulator> tabulator;
  int halfCount;
  std::array<std::map<std::vector<Piece>, Value>, 2> readsOfHalves;
  std::map<std::vector<Piece>, Value> conversions;
  std::vector<PackValues> runs; ///< The network runs for each half, unless those are joined first.
  int run = 0;                  ///< Whose values are being built.
  SmallVector<Index> srcRows;
  SmallVector<Index> dstRows;
};

struct VectorisePass : impl::VectorisePassBase<VectorisePass> {
  void runOnOperation() override {
    const WalkResult result = getOperation().walk([&](CopyOp copy) {
      const FailureOr<core::Target> target = lookupTarget(copy);
      if (failed(target))
        return WalkResult::interrupt();
      if (copy.isTile())
        Vectoriser(copy, *target).replaceCopy();
      return WalkResult::advance();
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};

} // namespace

} // namespace mlir::reaxis
