// RUN: reaxis-opt %s --reaxis-fuse | reaxis-opt | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NEXT: reaxis.fused "flip(2) permute(2,0,1) cast(f32) scale(0.5)" %arg0
// CHECK-NEXT: return
func.func @chain(%x: tensor<?x8x3xui8>) -> tensor<3x?x8xf32> {
  %0 = reaxis.flip %x [2] : tensor<?x8x3xui8>
  %1 = reaxis.permute %0 [2, 0, 1] : tensor<?x8x3xui8> -> tensor<3x?x8xui8>
  %2 = reaxis.cast %1 : tensor<3x?x8xui8> -> tensor<3x?x8xf32>
  %3 = reaxis.scale %2 by 0.5 : tensor<3x?x8xf32>
  return %3 : tensor<3x?x8xf32>
}

// CHECK-LABEL: @traced_extents
// CHECK: reaxis.fused "permute(1,0,2) reshape(?1,2*?0,4)" %arg0
func.func @traced_extents(%x: tensor<?x?x8xf32>) -> tensor<?x?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %0 = reaxis.permute %x [1, 0, 2] : tensor<?x?x8xf32> -> tensor<?x?x8xf32>
  %m = tensor.dim %0, %c0 : tensor<?x?x8xf32>
  %n = tensor.dim %0, %c1 : tensor<?x?x8xf32>
  %twice = arith.muli %n, %c2 : index
  %1 = reaxis.reshape %0 extents(%m, %twice) : tensor<?x?x8xf32> -> tensor<?x?x4xf32>
  return %1 : tensor<?x?x4xf32>
}

// CHECK-LABEL: @unknown_extents_end_a_chain
// CHECK-NEXT: reaxis.flip
// CHECK-NEXT: reaxis.reshape
// CHECK-NEXT: reaxis.fused "permute(1,0) flip(0)"
func.func @unknown_extents_end_a_chain(%x: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %0 = reaxis.flip %x [0] : tensor<?x?xf32>
  %1 = reaxis.reshape %0 extents(%m, %n) : tensor<?x?xf32> -> tensor<?x?xf32>
  %2 = reaxis.permute %1 [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %3 = reaxis.flip %2 [0] : tensor<?x?xf32>
  return %3 : tensor<?x?xf32>
}

// CHECK-LABEL: @shared_tensor_ends_a_chain
// CHECK-NOT: reaxis.fused
func.func @shared_tensor_ends_a_chain(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %0 = reaxis.flip %x [0] : tensor<2x3xf32>
  %1 = reaxis.permute %0 [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return %0, %1 : tensor<2x3xf32>, tensor<3x2xf32>
}

// A request would scale after the cast, and so not truncate.
// CHECK-LABEL: @scaled_integers_truncate
// CHECK-NEXT: reaxis.scale
// CHECK-NEXT: reaxis.cast
func.func @scaled_integers_truncate(%x: tensor<4xi8>) -> tensor<4xf32> {
  %0 = reaxis.scale %x by 0.5 : tensor<4xi8>
  %1 = reaxis.cast %0 : tensor<4xi8> -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
