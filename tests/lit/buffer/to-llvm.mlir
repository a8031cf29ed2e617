// RUN: reaxis-opt %s --reaxis-to-llvm | FileCheck %s
// tests/compiler/schedule_test.cpp runs what this pass emits.

// Accesses at one offset share a pointer, and take the type to or from which they are cast.
// CHECK-LABEL: llvm.func @tile
// CHECK: %[[SRC:.*]] = llvm.getelementptr %{{.*}}[%arg10]
// CHECK-NEXT: %[[FAR:.*]] = llvm.getelementptr %[[SRC]][256]
// CHECK-NEXT: %[[UNITS:.*]] = llvm.load %[[FAR]] {alignment = 1 : i64} : !llvm.ptr -> vector<4xi32>
// CHECK-NEXT: llvm.intr.prefetch{{.*}}%[[SRC]]
// CHECK: llvm.store %[[UNITS]], %{{.*}} {alignment = 16 : i64, nontemporal} : vector<4xi32>
func.func @tile(%src: memref<?xi8>, %dst: memref<?xi8>, %at: index) {
  %c256 = arith.constant 256 : index
  %far = arith.addi %at, %c256 : index
  %bytes = vector.load %src[%far] : memref<?xi8>, vector<16xi8>
  %units = vector.bitcast %bytes : vector<16xi8> to vector<4xi32>
  memref.prefetch %src[%at], read, locality<3>, data : memref<?xi8>
  %result = vector.bitcast %units : vector<4xi32> to vector<16xi8>
  vector.store %result, %dst[%at] {alignment = 16, nontemporal = true} : memref<?xi8>, vector<16xi8>
  return
}

// A distance too large for an index of `getelementptr` is added as it stands.
// CHECK-LABEL: llvm.func @far
// CHECK: %[[DISTANCE:.*]] = llvm.mlir.constant(8589934592 : index)
// CHECK: %[[OFFSET:.*]] = llvm.add %arg5, %[[DISTANCE]]
// CHECK: llvm.getelementptr %{{.*}}[%[[OFFSET]]]
func.func @far(%src: memref<?xi8>, %at: index) -> vector<16xi8> {
  %distance = arith.constant 8589934592 : index
  %far = arith.addi %at, %distance : index
  %bytes = vector.load %src[%far] : memref<?xi8>, vector<16xi8>
  return %bytes : vector<16xi8>
}
