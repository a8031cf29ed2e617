// RUN: reaxis-opt %s --split-input-file --reaxis-tile | FileCheck %s
// tests/compiler/schedule_test.cpp runs what this pass emits.

// The last of three tiles steps back to row 6.
// CHECK-LABEL: func @overlap
// CHECK: scf.for
// CHECK: arith.minsi %{{.*}}, %c6
// CHECK: reaxis.copy "bytes4 [4:4:32, 8:40:4]" {{.*}} {vector_bytes = 32 : i64}
// CHECK-NOT: reaxis.copy
func.func @overlap(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  reaxis.copy "bytes4 [10:4:32, 8:40:4]" from %src[%at] to %dst[%at]
      {schedule = "vector(32) tile(4,8) panel(10,8)"} : memref<?xi8>, memref<?xi8>
  return
}

// -----

// CHECK-LABEL: func @scalar_tail
// CHECK: scf.if
// CHECK-NEXT: reaxis.copy "f32 [4:4:4] accumulate"
// CHECK: else
// CHECK: scf.for
// CHECK: reaxis.copy "f32 [] accumulate"
func.func @scalar_tail(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index, %beta: f64) {
  reaxis.copy "f32 [10:4:4] accumulate" from %src[%at] to %dst[%at] factors(%beta, %beta)
      {schedule = "tile(4) panel(10)"} : memref<?xi8>, memref<?xi8>
  return
}

// -----

// Four blocks in one nest, whose panels stream if the destination is aligned and are staged if not.
// Staged rows prefetch too.
// CHECK-LABEL: func @streamed
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: memref.prefetch
// CHECK: reaxis.copy {{.*}}nontemporal
// CHECK: else
// CHECK: memref.prefetch
// CHECK: reaxis.copy
// CHECK: memref.prefetch
// CHECK: call @reaxis_stream_row
// CHECK: call @reaxis_evict
// CHECK: reaxis.fence
// CHECK: return %c4
func.func @streamed(%src: memref<?xi8>, %dst: memref<?xi8>, %first: index, %end: index) -> index {
  %c0 = arith.constant 0 : index
  %count = reaxis.copy "bytes4 [64:4:256, 64:256:4]" from %src[%c0] to %dst[%c0] tasks(%first, %end)
      {schedule = "vector(32) tile(4,16) block(32,32) stores(streamed) prefetch(src)"}
      : memref<?xi8>, memref<?xi8> -> index
  return %count : index
}

// -----

// The first schedule has its own copy of the tile. Alternatives that differ only in their blocks
// share another.
// CHECK-LABEL: func @alternatives
// CHECK: memref.get_global
// CHECK-COUNT-2: reaxis.copy "bytes4 [4:4:256, 8:256:4]"
// CHECK-NOT: reaxis.copy
func.func @alternatives(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index, %end: index,
                        %choice: index) -> index {
  %count = reaxis.copy "bytes4 [64:4:256, 64:256:4]" from %src[%at] to %dst[%at]
      tasks(%at, %end, %choice)
      {schedule = "tile(4,8) block(32,32)",
       alternatives = ["tile(4,8) panel(8,64) prefetch(dst)", "tile(4,8) block(16,64)"]}
      : memref<?xi8>, memref<?xi8> -> index
  return %count : index
}
