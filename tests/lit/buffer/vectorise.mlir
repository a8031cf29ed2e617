// RUN: reaxis-opt %s --split-input-file --reaxis-vectorise | FileCheck %s
// tests/compiler/schedule_test.cpp runs what this pass emits.

// CHECK-LABEL: func @transpose
// CHECK: vector.shuffle {{.*}} [0, 4, 1, 5]
// CHECK-COUNT-6: vector.shuffle
// CHECK: vector.shuffle {{.*}} [2, 3, 6, 7]
// CHECK-NOT: vector.shuffle
func.func @transpose(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  reaxis.copy "bytes4 [4:4:64, 4:64:4]" from %src[%at] to %dst[%at] {vector_bytes = 16}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

// CHECK-LABEL: func @reverse
// CHECK: vector.shuffle {{.*}} [7, 6, 5, 4, 3, 2, 1, 0] : vector<8xi16>
// CHECK-NOT: vector.shuffle
func.func @reverse(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  reaxis.copy "bytes2 [8:-2:2]" from %src[%at] to %dst[%at] {vector_bytes = 16}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

// CHECK-LABEL: func @wide_and_streamed
// CHECK: vector.load {{.*}} vector<64xi8>
// CHECK-NOT: vector.shuffle
// CHECK: vector.store {{.*}} {alignment = 64 : i64, nontemporal = true} {{.*}} vector<64xi8>
func.func @wide_and_streamed(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  reaxis.copy "bytes16 [4:16:16]" from %src[%at] to %dst[%at] {vector_bytes = 64, nontemporal}
      : memref<?xi8>, memref<?xi8>
  return
}

// -----

// Baseline x86-64 has no instruction for f16, and a kernel cannot call a library.
// CHECK-LABEL: func @soft_f16
// CHECK-NOT: xf16>
// CHECK: return
func.func @soft_f16(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  reaxis.copy "f32 [8:4:2] cast(f16)" from %src[%at] to %dst[%at] {vector_bytes = 16}
      : memref<?xi8>, memref<?xi8>
  return
}
