// Results become trailing arguments, however they are shared. workbench/functions.mlir runs such functions.
// RUN: reaxis-opt %s --split-input-file --reaxis-to-buffers | FileCheck %s

// CHECK-LABEL: @twice
// CHECK-NOT: alloc
// CHECK: reaxis.bytes %arg1
// CHECK: reaxis.copy
// CHECK-NEXT: memref.copy %arg1, %arg2
// CHECK-NEXT: return
func.func @twice(%x: tensor<3x4xf32>) -> (tensor<4x3xf32>, tensor<4x3xf32>) {
  %t = reaxis.permute %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  return %t, %t : tensor<4x3xf32>, tensor<4x3xf32>
}

// -----

// Callers outside the module know the shape of the result, and those inside do not.
// CHECK-LABEL: func.func @dynamic(%arg0: memref<?xf32>, %arg1: memref<?xf32>) {
// CHECK-LABEL: func.func @caller(%arg0: memref<?xf32>, %arg1: memref<?xf32>) {
// CHECK: %[[RESULT:.*]] = call @[[TWIN:.*]](%arg0)
// CHECK: memref.copy %[[RESULT]], %arg1
// CHECK: memref.dealloc
// CHECK: func.func private @[[TWIN]](%arg0: memref<?xf32>) -> memref<?xf32>
func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = reaxis.flip %x [0] : tensor<?xf32>
  return %0 : tensor<?xf32>
}
func.func @caller(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = call @dynamic(%x) : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
