#include "dialects/Buffer/RowFunctions.h"

#include "runtime/core/kernel/target.h"
#include "runtime/core/support/scanner.h"

#include "mlir/IR/SymbolTable.h"
#include "mlir/Parser/Parser.h"

namespace mlir::reaxis {

namespace {

/// A slot holds the 64 bytes that lead up to an offset of the destination, its end; those of them
/// that lie in the end's own line have yet to be written. Lines move as one vector, which LLVM
/// splits to the Target's width. The JIT compiles each function marked `reaxis-shared` only once.
constexpr StringLiteral rowFunctions = R"mlir(
// Copies fewer than 64 bytes with ordinary stores.
func.func private @reaxis_copy_short(%from: memref<?xi8>, %from_offset: index,
    %to: memref<?xi8>, %to_offset: index, %length: index)
    attributes {passthrough = ["noinline", "reaxis-shared"]} {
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

// Copies any number of bytes with ordinary stores.
func.func private @reaxis_copy_row(%from: memref<?xi8>, %from_offset: index,
    %to: memref<?xi8>, %to_offset: index, %length: index)
    attributes {passthrough = ["alwaysinline"]} {
  %c0 = arith.constant 0 : index
  %c64 = arith.constant 64 : index
  %short = arith.cmpi ult, %length, %c64 : index
  scf.if %short {
    func.call @reaxis_copy_short(%from, %from_offset, %to, %to_offset, %length)
        : (memref<?xi8>, index, memref<?xi8>, index, index) -> ()
  } else {
    %last = arith.subi %length, %c64 : index
    scf.for %i = %c0 to %length step %c64 {
      %at = arith.minsi %i, %last : index
      %read = arith.addi %from_offset, %at : index
      %write = arith.addi %to_offset, %at : index
      %line = vector.load %from[%read] : memref<?xi8>, vector<64xi8>
      vector.store %line, %to[%write] : memref<?xi8>, vector<64xi8>
    }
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
    %slot_ends: memref<?xindex>, %slot: index)
    attributes {passthrough = ["noinline", "reaxis-shared"]} {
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

} // namespace

LogicalResult defineRowFunctions(Operation *module) {
  if (SymbolTable::lookupSymbolIn(module, "reaxis_stream_row"))
    return success();
  std::string text(rowFunctions);
  replaceAll(text, "{AHEAD}", std::to_string(rowsAhead));
  replaceAll(text, "{POSITIONS}", core::join(llvm::seq(core::cache_line_bytes)));
  return parseSourceString(text, &module->getRegion(0).front(),
                           ParserConfig(module->getContext(), /*verifyAfterParse=*/false));
}

} // namespace mlir::reaxis
