// The code of one thread: it finds its block's tile, and then does its part of each Sweep.
//
//     for each batch of rounds
//       for each round   decode the slot; if its cell exists, load it
//       for each round   if its cell exists, shuffle, compute and store it

#include "dialects/Gpu/Block.h"

#include "dialects/Buffer/Arithmetic.h"
#include "dialects/Buffer/Sums.h"
#include "dialects/Gpu/Registers.h"
#include "runtime/core/kernel/gpu/sweep.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::reaxis {
namespace {

using core::gpu::Digit;
using core::gpu::Stream;
using core::gpu::Sweep;
using core::gpu::warp_lanes;
using Memory = Stream::Memory;

/// Where the cell of one slot lies.
struct Cell {
  SmallVector<Index> offsets; ///< For each Stream.
  Value exists;               ///< Absent if every slot has a cell.
  SmallVector<Value> loaded;
};

class ThreadCode {
public:
  ThreadCode(CopyOp copy, const core::gpu::Schedule &schedule, const core::Target &target,
             Value shared)
      : copy(copy), emitter(copy), problem(copy.parseProblem()), schedule(schedule), target(target),
        shared(shared) {}

  void emit() {
    findTile();
    const Value thread = narrow(gpu::ThreadIdOp::create(emitter, gpu::Dimension::x));
    std::tie(warp, lane) = divide(thread, warp_lanes);
    for (const Sweep &each : list_sweeps(problem, schedule, target.alignment)) {
      if (each.from().memory == Memory::shared)
        gpu::BarrierOp::create(emitter);
      sweep = &each;
      emitSweep();
    }
    copy.erase();
  }

private:
  // Within a tile, arithmetic has 32 bits, which a GPU does in one instruction.

  Value word(int64_t value) { return emitter.constant(emitter.getI32IntegerAttr(int32_t(value))); }
  Value narrow(Value index) {
    return arith::IndexCastOp::create(emitter, emitter.getI32Type(), index);
  }
  Index widen(Value value) {
    return emitter.index(arith::IndexCastOp::create(emitter, emitter.getIndexType(), value));
  }
  /// `sum + value * factor`, where `sum` may be absent.
  Value addProduct(Value sum, Value value, int64_t factor) {
    if (factor == 0)
      return sum;
    const Value product = factor == 1 ? value : arith::MulIOp::create(emitter, value, word(factor));
    return sum ? arith::AddIOp::create(emitter, sum, product) : product;
  }
  /// The quotient and the remainder.
  std::pair<Value, Value> divide(Value value, int64_t divisor) {
    if (llvm::isPowerOf2_64(divisor))
      return {arith::ShRUIOp::create(emitter, value, word(llvm::Log2_64(divisor))),
              arith::AndIOp::create(emitter, value, word(divisor - 1))};
    const Value quotient = arith::DivUIOp::create(emitter, value, word(divisor));
    return {quotient, addProduct(value, quotient, -divisor)};
  }
  void requireBelow(Cell &cell, Value value, Value limit) {
    const Value holds = arith::CmpIOp::create(emitter, arith::CmpIPredicate::ult, value, limit);
    cell.exists = cell.exists ? arith::AndIOp::create(emitter, cell.exists, holds) : holds;
  }

  void findTile() {
    origin.resize(problem.loops.size());
    SmallVector<std::pair<size_t, Index>> counted;
    for (size_t loop = 0; loop < problem.loops.size(); ++loop)
      if (const Index count = (extent(loop) + (schedule.tile[loop] - 1)) / schedule.tile[loop];
          count.constant() != 1)
        counted.emplace_back(loop, count);
    Value rest = narrow(gpu::BlockIdOp::create(emitter, gpu::Dimension::x));
    for (const auto &[loop, count] : llvm::reverse(counted)) {
      Value index = rest;
      if (loop != counted.front().first && count.constant()) {
        std::tie(rest, index) = divide(rest, *count.constant());
      } else if (loop != counted.front().first) {
        const Value divisor = narrow(emitter.materialise(count));
        rest = arith::DivUIOp::create(emitter, index, divisor);
        index =
            arith::SubIOp::create(emitter, index, arith::MulIOp::create(emitter, rest, divisor));
      }
      origin[loop] = widen(index) * schedule.tile[loop];
    }
  }

  Index extent(size_t loop) { return emitter.evaluate(problem.loops[loop].extent); }

  Value bufferOf(size_t stream) {
    const Memory memory = sweep->streams[stream].memory;
    return memory == Memory::shared    ? shared
           : memory == Memory::operand ? copy.getPlaces()[2 * (stream - 2)]
           : memory == Memory::src     ? Value(copy.getSrc())
                                       : copy.getDst();
  }

  /// The lowest byte of the tile's first cell.
  Index findBase(size_t index) {
    const Stream &stream = sweep->streams[index];
    if (stream.memory == Memory::shared)
      return 0;
    Index base = emitter.index(stream.memory == Memory::src   ? Value(copy.getSrcOffset())
                               : stream.memory == Memory::dst ? Value(copy.getDstOffset())
                                                              : copy.getPlaces()[2 * index - 3]);
    for (const auto [loop, stride] : llvm::enumerate(stream.strides_bytes)) {
      base = base + origin[loop] * emitter.evaluate(stride);
      if (stride.factor < 0)
        base = base + (extent(loop) - sweep->cell[loop]) * emitter.evaluate(-stride);
    }
    return emitter.index(emitter.materialise(base));
  }

  void emitSweep() {
    bases = llvm::map_to_vector(llvm::seq(sweep->streams.size()),
                                [&](size_t stream) { return findBase(stream); });
    limits = llvm::map_to_vector(sweep->digits, [&](const Digit &digit) {
      if (!digit.cut_loop)
        return Value();
      const size_t loop = *digit.cut_loop;
      const Index left = min(extent(loop) - origin[loop], schedule.tile[loop]);
      return addProduct({}, divide(narrow(emitter.materialise(left)), digit.step).first,
                        digit.weight);
    });
    const Value first = addProduct(lane, warp, sweep->rounds * warp_lanes);
    if (sweep->rounds == sweep->batch_rounds)
      return emitBatch(first);
    auto loop = scf::ForOp::create(emitter, word(0), word(sweep->rounds * warp_lanes),
                                   word(sweep->batch_rounds * warp_lanes));
    const OpBuilder::InsertionGuard guard(emitter);
    emitter.setInsertionPointToStart(loop.getBody());
    emitBatch(addProduct(first, loop.getInductionVar(), 1));
  }

  void emitBatch(Value first) {
    if (sweep->batch_rounds == 1) {
      Cell cell = decode(first);
      return guard(cell, [&] {
        cell.loaded = load(cell);
        store(cell);
      });
    }
    SmallVector<Cell> cells;
    for (int64_t round = 0; round < sweep->batch_rounds; ++round) {
      cells.push_back(decode(round == 0 ? first : addProduct(first, word(round * warp_lanes), 1)));
      loadIfItExists(cells.back());
    }
    for (const Cell &cell : cells)
      guard(cell, [&] { store(cell); });
  }

  void guard(const Cell &cell, function_ref<void()> body) {
    cell.exists ? emitter.branch(cell.exists, body) : body();
  }

  void loadIfItExists(Cell &cell) {
    if (!cell.exists) {
      cell.loaded = load(cell);
      return;
    }
    const auto yield = [&](OpBuilder &builder, ValueRange values) {
      scf::YieldOp::create(builder, emitter.getLoc(), values);
    };
    const auto loadAll = [&](OpBuilder &builder, Location) {
      cell.loaded = load(cell);
      yield(builder, cell.loaded);
    };
    const auto loadNothing = [&](OpBuilder &builder, Location) {
      yield(builder, llvm::map_to_vector(cell.loaded, [&](Value like) -> Value {
              return LLVM::PoisonOp::create(emitter, like.getType());
            }));
    };
    cell.loaded = scf::IfOp::create(emitter, cell.exists, loadAll, loadNothing).getResults();
  }

  Cell decode(Value slot) {
    Cell cell;
    if (sweep->rounds * schedule.threads > sweep->slot_count)
      requireBelow(cell, slot, word(sweep->slot_count));
    SmallVector<Value> values;
    const auto split = [&](Value rest, ArrayRef<Digit> digits) {
      for (const Digit &digit : digits) {
        values.push_back(rest);
        if (&digit != &digits.back())
          std::tie(rest, values.back()) = divide(rest, digit.count);
      }
    };
    const ArrayRef<Digit> digits = sweep->digits;
    if (sweep->idle_lanes > 0) {
      const auto [row, place] = divide(slot, sweep->run_slots + sweep->idle_lanes);
      requireBelow(cell, place, word(sweep->run_slots));
      split(place, digits.take_front(sweep->run_digit_count));
      slot = row;
    }
    split(slot, digits.drop_front(sweep->run_digit_count));
    for (const auto [value, limit] : llvm::zip(values, limits))
      if (limit)
        requireBelow(cell, value, limit);
    for (size_t stream = 0; stream < bases.size(); ++stream)
      cell.offsets.push_back(locate(stream, values));
    return cell;
  }

  Index locate(size_t stream, ArrayRef<Value> values) {
    Index far = bases[stream];
    Value near;
    double room = INT32_MAX;
    for (const auto [digit, value] : llvm::zip(sweep->digits, values)) {
      const core::Size stride = digit.strides_bytes[stream];
      const double reach = double(digit.count) * estimate(stride);
      if (stride.is_constant() && reach < room) {
        room -= reach;
        near = addProduct(near, value, stride.factor);
      } else {
        far = far + widen(value) * emitter.evaluate(stride);
      }
    }
    return near ? far + widen(near) : far;
  }

  Value locate(const core::gpu::Access &access, Index offset) {
    for (const core::Size distance : access.symbolic_bytes)
      offset = offset + emitter.evaluate(distance);
    return emitter.materialise(offset + access.offset_bytes);
  }

  /// A vector for each access of the stream.
  SmallVector<Value> read(size_t stream, Index offset) {
    return llvm::map_to_vector(sweep->streams[stream].cell.accesses, [&](const auto &access) {
      auto bytes =
          vector::LoadOp::create(emitter, VectorType::get({access.bytes}, emitter.getI8Type()),
                                 bufferOf(stream), locate(access, offset));
      bytes.setAlignment(access.bytes);
      return reinterpret(emitter, bytes,
                         emitter.getIntegerType(8 * std::min<int64_t>(access.bytes, 4)));
    });
  }

  Registers gather(size_t stream, ArrayRef<Value> vectors) {
    const auto pieces =
        llvm::map_to_vector(vectors, [&](Value vector) { return Registers(emitter, vector); });
    Registers cell;
    for (const auto [access, offset] : sweep->streams[stream].cell.spots)
      cell.bytes.push_back(pieces[access].bytes[offset]);
    return cell;
  }

  bool sums() const { return !problem.summed.empty() && sweep->from().memory == Memory::src; }
  bool accumulates() const { return sweep->converts && problem.accumulates(); }

  /// What the source holds, or its sum, and then any old value of the destination.
  SmallVector<Value> load(const Cell &cell) {
    const auto term = [&](Index distance) {
      return gather(0, read(0, cell.offsets[0] + distance)).toVector(emitter);
    };
    SmallVector<Value> loaded =
        sums() ? SmallVector<Value>{emitSum(emitter, problem, target,
                                            std::ssize(sweep->from().cell.spots), term)}
               : read(0, cell.offsets[0]);
    if (accumulates())
      llvm::append_range(loaded, read(1, cell.offsets[1]));
    return loaded;
  }

  Registers convert(const Cell &cell, const Registers &source, ArrayRef<Value> old) {
    const core::Epilogue &epilogue = *problem.epilogue;
    const bool isComplex = epilogue.source.is_complex();
    const auto operand = [&](int number) {
      const size_t stream = 2 + number;
      const Registers values = gather(stream, read(stream, cell.offsets[stream]));
      const int64_t bytes = epilogue.operand_types()[number].bytes;
      Registers forEachPart;
      for (ArrayRef<Registers::Byte> rest = values.bytes; !rest.empty();
           rest = rest.drop_front(bytes))
        for (int part = 0; part < (isComplex ? 2 : 1); ++part)
          llvm::append_range(forEachPart.bytes, rest.take_front(bytes));
      return forEachPart.toVector(emitter);
    };
    const Value before = old.empty() ? Value() : gather(1, old).toVector(emitter);
    Registers result(emitter, applyPrimitives(emitter, core::lower_epilogue(epilogue), isComplex,
                                              source.toVector(emitter),
                                              {before, copy.getFactors(), operand}, target));
    if (!problem.halves)
      return result;
    Registers high;
    high.bytes.assign(result.bytes.begin() + std::ssize(result.bytes) / 2, result.bytes.end());
    result.bytes.truncate(high.bytes.size());
    // No half has a bit that a shift would carry into the next byte.
    const Value low = result.toVector(emitter);
    return {emitter, joinHalves(emitter, low, high.toVector(emitter))};
  }

  void store(const Cell &cell) {
    const core::gpu::CellAccesses &written = sweep->to().cell;
    const ArrayRef<Value> loaded = cell.loaded;
    const size_t oldCount = accumulates() ? written.accesses.size() : 0;
    Registers values =
        sums() ? Registers(emitter, loaded.front()) : gather(0, loaded.drop_back(oldCount));
    if (sweep->converts)
      values = convert(cell, values, loaded.take_back(oldCount));

    SmallVector<Registers> pieces(written.accesses.size());
    for (const auto [spot, byte] : llvm::zip_equal(written.spots, values.bytes)) {
      pieces[spot.access].bytes.resize(written.accesses[spot.access].bytes);
      pieces[spot.access].bytes[spot.offset_bytes] = byte;
    }
    for (const auto [access, piece] : llvm::zip(written.accesses, pieces)) {
      const Value bytes = reinterpret(emitter, piece.toVector(emitter), emitter.getI8Type());
      vector::StoreOp::create(emitter, bytes, bufferOf(1), locate(access, cell.offsets[1]))
          .setAlignment(access.bytes);
    }
  }

  CopyOp copy;
  Emitter emitter;
  core::Problem problem;
  const core::gpu::Schedule &schedule;
  const core::Target &target;
  Value shared;
  SmallVector<Index> origin; ///< Of the tile, along each loop.
  Value warp, lane;

  // Of the sweep that is being emitted.
  const Sweep *sweep = nullptr;
  SmallVector<Index> bases;
  SmallVector<Value> limits; ///< For each digit that has one.
};

} // namespace

void replaceByThreadCode(CopyOp copy, const core::gpu::Schedule &schedule,
                         const core::Target &target, Value shared) {
  ThreadCode(copy, schedule, target, shared).emit();
}

} // namespace mlir::reaxis
