#include "dialects/Buffer/Staging.h"

#include "dialects/Buffer/Shares.h"
#include "runtime/core/support/scanner.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Parser/Parser.h"

namespace mlir::reaxis {

namespace {

constexpr int64_t lineBytes = core::cache_line_bytes;
/// How many rows ahead the lines that take ordinary stores are fetched.
constexpr int64_t rowsAhead = 8;

/// A slot holds the 64 bytes that lead up to an offset of the destination, its end; those of them
/// that lie in the end's own line have yet to be written. Lines move as one vector, which LLVM
/// splits to the Target's width.
constexpr StringLiteral stagingFunctions = R"mlir(
// Copies fewer than 64 bytes with ordinary stores.
func.func private @reaxis_copy_short(%from: memref<?xi8>, %from_offset: index,
    %to: memref<?xi8>, %to_offset: index, %length: index) attributes {passthrough = ["noinline"]} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %sixteens = arith.constant 48 : index
  %fours = arith.constant 60 : index
  %after_sixteens = arith.andi %length, %sixteens : index
  %after_fours = arith.andi %length, %fours : index
  scf.for %i = %c0 to %after_sixteens step %c16 {
    %read = arith.addi %from_offset, %i : index
    %write = arith.addi %to_offset, %i : index
    %bytes = vector.load %from[%read] : memref<?xi8>, vector<16xi8>
    vector.store %bytes, %to[%write] : memref<?xi8>, vector<16xi8>
  }
  scf.for %i = %after_sixteens to %after_fours step %c4 {
    %read = arith.addi %from_offset, %i : index
    %write = arith.addi %to_offset, %i : index
    %bytes = vector.load %from[%read] : memref<?xi8>, vector<4xi8>
    vector.store %bytes, %to[%write] : memref<?xi8>, vector<4xi8>
  }
  scf.for %i = %after_fours to %length step %c1 {
    %read = arith.addi %from_offset, %i : index
    %write = arith.addi %to_offset, %i : index
    %byte = memref.load %from[%read] : memref<?xi8>
    memref.store %byte, %to[%write] : memref<?xi8>
  }
  return
}

// How far into its line the byte at %offset lies.
func.func private @reaxis_phase(%dst: memref<?xi8>, %offset: index) -> index
    attributes {passthrough = ["alwaysinline"]} {
  %c63 = arith.constant 63 : index
  %base = memref.extract_aligned_pointer_as_index %dst : memref<?xi8> -> index
  %address = arith.addi %base, %offset : index
  %phase = arith.andi %address, %c63 : index
  return %phase : index
}

// Writes the bytes that wait in a slot.
func.func private @reaxis_evict(%dst: memref<?xi8>, %slot_bytes: memref<?xi8>,
    %slot_ends: memref<?xindex>, %slot: index) attributes {passthrough = ["alwaysinline"]} {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %end = memref.load %slot_ends[%slot] : memref<?xindex>
  %waiting = func.call @reaxis_phase(%dst, %end) : (memref<?xi8>, index) -> index
  %next = arith.addi %slot, %c1 : index
  %slot_end = arith.muli %next, %c64 : index
  %from = arith.subi %slot_end, %waiting : index
  %to = arith.subi %end, %waiting : index
  func.call @reaxis_copy_short(%slot_bytes, %from, %dst, %to, %waiting)
      : (memref<?xi8>, index, memref<?xi8>, index, index) -> ()
  return
}

// Moves %length bytes of the scratch panel to the destination. %ahead leads to a row soon to come.
func.func private @reaxis_stream_row(%scratch: memref<?xi8>, %from: index, %dst: memref<?xi8>,
    %to: index, %length: index, %ahead: index, %slot_bytes: memref<?xi8>,
    %slot_ends: memref<?xindex>, %slot: index) attributes {passthrough = ["alwaysinline"]} {
  %c0 = arith.constant 0 : index
  %c63 = arith.constant 63 : index
  %c64 = arith.constant 64 : index
  %short = arith.cmpi ult, %length, %c64 : index
  scf.if %short {
    func.call @reaxis_copy_short(%scratch, %from, %dst, %to, %length)
        : (memref<?xi8>, index, memref<?xi8>, index, index) -> ()
  } else {
    %phase = func.call @reaxis_phase(%dst, %to) : (memref<?xi8>, index) -> index
    %head = arith.subi %c64, %phase : index
    %slot_start = arith.muli %slot, %c64 : index
    %end = memref.load %slot_ends[%slot] : memref<?xindex>
    %carries_on = arith.cmpi eq, %end, %to : index
    %first = scf.if %carries_on -> index {
      %waiting_at = arith.addi %slot_start, %head : index
      %fresh_at = arith.subi %from, %phase : index
      %line_at = arith.subi %to, %phase : index
      %waiting = vector.load %slot_bytes[%waiting_at] : memref<?xi8>, vector<64xi8>
      %fresh = vector.load %scratch[%fresh_at] : memref<?xi8>, vector<64xi8>
      %positions = arith.constant dense<[{POSITIONS}]> : vector<64xi8>
      %phase_byte = arith.index_cast %phase : index to i8
      %phases = vector.broadcast %phase_byte : i8 to vector<64xi8>
      %was_waiting = arith.cmpi slt, %positions, %phases : vector<64xi8>
      %line = arith.select %was_waiting, %waiting, %fresh : vector<64xi1>, vector<64xi8>
      vector.store %line, %dst[%line_at] {alignment = 64, nontemporal = true}
          : memref<?xi8>, vector<64xi8>
      scf.yield %head : index
    } else {
      // An ordinary store that misses the cache holds up the streaming stores behind it.
      %rows_ahead = arith.constant {AHEAD} : index
      %later_slot = arith.addi %slot, %rows_ahead : index
      %later_end = memref.load %slot_ends[%later_slot] : memref<?xindex>
      %later_head = arith.addi %to, %ahead : index
      memref.prefetch %dst[%later_end], read, locality<3>, data : memref<?xi8>
      memref.prefetch %dst[%later_head], read, locality<3>, data : memref<?xi8>
      func.call @reaxis_evict(%dst, %slot_bytes, %slot_ends, %slot)
          : (memref<?xi8>, memref<?xi8>, memref<?xindex>, index) -> ()
      %partial = arith.andi %head, %c63 : index
      func.call @reaxis_copy_short(%scratch, %from, %dst, %to, %partial)
          : (memref<?xi8>, index, memref<?xi8>, index, index) -> ()
      scf.yield %partial : index
    }
    %last_start = arith.subi %length, %c63 : index
    scf.for %i = %first to %last_start step %c64 {
      %read = arith.addi %from, %i : index
      %write = arith.addi %to, %i : index
      %line = vector.load %scratch[%read] : memref<?xi8>, vector<64xi8>
      vector.store %line, %dst[%write] {alignment = 64, nontemporal = true}
          : memref<?xi8>, vector<64xi8>
    }
    %from_end = arith.addi %from, %length : index
    %tail_at = arith.subi %from_end, %c64 : index
    %tail = vector.load %scratch[%tail_at] : memref<?xi8>, vector<64xi8>
    vector.store %tail, %slot_bytes[%slot_start] : memref<?xi8>, vector<64xi8>
    %new_end = arith.addi %to, %length : index
    memref.store %new_end, %slot_ends[%slot] : memref<?xindex>
  }
  return
}
)mlir";

void replaceAll(std::string &text, StringRef hole, const std::string &filling) {
  for (size_t at = text.find(hole); at != std::string::npos; at = text.find(hole, at))
    text.replace(at, hole.size(), filling);
}

Value reserveArray(Emitter &emitter, int64_t count, Type element) {
  const Value array = emitter.reserve(MemRefType::get({count}, element));
  return memref::CastOp::create(emitter, MemRefType::get({ShapedType::kDynamic}, element), array);
}

} // namespace

LogicalResult defineStagingFunctions(Operation *module) {
  if (SymbolTable::lookupSymbolIn(module, "reaxis_stream_row"))
    return success();
  std::string text(stagingFunctions);
  replaceAll(text, "{AHEAD}", std::to_string(rowsAhead));
  replaceAll(text, "{POSITIONS}", core::join(llvm::seq(lineBytes)));
  return parseSourceString(text, &module->getRegion(0).front(),
                           ParserConfig(module->getContext(), /*verifyAfterParse=*/false));
}

Stager::Stager(const Walker &walker, Choice choice, Value dst)
    : walker(walker), choice(std::move(choice)), emitter(walker.emitter), dst(dst) {
  const core::Schedule &schedule = this->choice.any();
  const core::Box panel = core::largest_box(walker.problem, schedule, schedule.panel);
  shape = core::footprint(walker.problem, panel, core::Side::dst);

  const int64_t tileBytes = core::volume(schedule.tile) * walker.problem.dst_element_bytes();
  stepsPerRow = std::max<int64_t>(1, shape.run_bytes / tileBytes);
  if (!shape.row_loops.empty())
    rowsPerStep = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(tileBytes / shape.run_bytes, 1, panel[shape.row_loops.front()]));

  strides.resize(panel.size(), 0);
  for (size_t loop : shape.run_loops)
    strides[loop] = walker.problem.loops[loop].dst_stride_bytes;
  // Rows of a line or more start on a line, which at most doubles the panel.
  int64_t bytes =
      shape.run_bytes < lineBytes ? shape.run_bytes : llvm::alignTo(shape.run_bytes, lineBytes);
  for (size_t loop : shape.row_loops)
    strides[loop] = std::exchange(bytes, bytes * panel[loop]);

  const int64_t slots =
      this->choice.most([&](const core::Schedule &other) { return layOutSlots(other).back(); });
  scratch = reserveArray(emitter, origin + bytes, emitter.getI8Type());
  slotBytes = reserveArray(emitter, (slots + 1) * lineBytes, emitter.getI8Type());
  slotEnds = reserveArray(emitter, slots + rowsAhead, emitter.getIndexType());
}

/// Rows that come one after another have neighbouring slots.
SmallVector<int64_t> Stager::layOutSlots(const core::Schedule &schedule) const {
  const core::Box block = core::largest_box(walker.problem, schedule, schedule.block);
  const core::Stretch stretch = core::find_stretch(walker.problem, schedule);
  SmallVector<int64_t> layout(block.size(), 0);
  int64_t count = 1;
  for (size_t loop : llvm::reverse(schedule.panel_order))
    if (!llvm::is_contained(stretch.loops, loop) && block[loop] > 1)
      layout[loop] = std::exchange(count, count * block[loop]);
  layout.push_back(count);
  return layout;
}

Index Stager::slotCount() const {
  return choice([&](const core::Schedule &schedule) { return layOutSlots(schedule).back(); });
}

/// An empty slot ends on a line boundary, so nothing waits in it, and before any row starts.
void Stager::start() const {
  const Value empty = emitter.materialise(Index(-lineBytes) - emitter.addressOf(dst) % lineBytes);
  emitter.forEach(0, slotCount() + rowsAhead, [&](Index slot) {
    memref::StoreOp::create(emitter, empty, slotEnds, emitter.materialise(slot));
  });
}

int64_t Stager::stepCount(const core::Schedule &schedule) const {
  core::Box step = schedule.panel;
  for (size_t loop : shape.row_loops)
    step[loop] = loop == shape.row_loops.front() ? rowsPerStep : 1;
  return countBoxes(schedule.block, step) * stepsPerRow;
}

void Stager::flush(const Part &panel, function_ref<void()> beforeStep) const {
  Index length = walker.problem.dst_element_bytes();
  if (!shape.run_loops.empty())
    length =
        panel.ranges[shape.run_loops.back()].length * walker.dstStrides[shape.run_loops.back()];
  SmallVector<Index> slotStrides;
  Index ahead = 0;
  for (size_t loop = 0; loop < panel.ranges.size(); ++loop) {
    slotStrides.push_back(
        choice([&](const core::Schedule &schedule) { return layOutSlots(schedule)[loop]; }));
    ahead = ahead + walker.dstStrides[loop] * choice([&](const core::Schedule &schedule) {
                      return layOutSlots(schedule)[loop] == 1 ? rowsAhead : 0;
                    });
  }

  const SmallVector<size_t> rowLoops(llvm::reverse(shape.row_loops));
  walker.forEachPoint(panel, rowLoops, walker.dstStrides, [&](const Part &row) {
    if (beforeStep && rowsPerStep > 1)
      emitter.branch(emitter.equal(row.ranges[rowLoops.back()].start % rowsPerStep, 0), beforeStep);
    else if (beforeStep)
      emitter.forEach(0, stepsPerRow, [&](Index) { beforeStep(); });
    Index from = origin;
    for (size_t loop : rowLoops)
      from = from + (row.ranges[loop].start - panel.ranges[loop].start) * strides[loop].factor;
    Index slot = 0;
    for (auto [range, stride] : llvm::zip(row.ranges, slotStrides))
      slot = slot + range.start * stride;
    func::CallOp::create(emitter, "reaxis_stream_row", TypeRange(),
                         {scratch, emitter.materialise(from), dst,
                          emitter.materialise(row.dstOffset), emitter.materialise(length),
                          emitter.materialise(ahead), slotBytes, slotEnds,
                          emitter.materialise(slot)});
  });
}

void Stager::finish() const {
  emitter.forEach(0, slotCount(), [&](Index slot) {
    func::CallOp::create(emitter, "reaxis_evict", TypeRange(),
                         {dst, slotBytes, slotEnds, emitter.materialise(slot)});
  });
}

} // namespace mlir::reaxis
