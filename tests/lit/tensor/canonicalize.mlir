// RUN: reaxis-opt %s --canonicalize | reaxis-opt | FileCheck %s

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%x: tensor<?x1xf32>, %n: index) -> tensor<?x1xf32> {
  %0 = reaxis.permute %x [0, 1] : tensor<?x1xf32> -> tensor<?x1xf32>
  %1 = reaxis.flip %0 [] : tensor<?x1xf32>
  %2 = reaxis.flip %1 [1] : tensor<?x1xf32>
  %3 = reaxis.reshape %2 extents(%n) : tensor<?x1xf32> -> tensor<?x1xf32>
  %4 = reaxis.cast %3 : tensor<?x1xf32> -> tensor<?x1xf32>
  %5 = reaxis.scale %4 by 1.0 : tensor<?x1xf32>
  %6 = reaxis.conjugate %5 : tensor<?x1xf32>
  return %6 : tensor<?x1xf32>
}

// CHECK-LABEL: @permutes_compose
// CHECK-NEXT: reaxis.permute %arg0 [2, 1, 0]
// CHECK-NEXT: return
func.func @permutes_compose(%x: tensor<2x3x4xi8>) -> tensor<4x3x2xi8> {
  %0 = reaxis.permute %x [1, 2, 0] : tensor<2x3x4xi8> -> tensor<3x4x2xi8>
  %1 = reaxis.permute %0 [1, 0, 2] : tensor<3x4x2xi8> -> tensor<4x3x2xi8>
  return %1 : tensor<4x3x2xi8>
}

// CHECK-LABEL: @flips_compose
// CHECK-NEXT: reaxis.flip %arg0 [0, 2]
// CHECK-NEXT: return
func.func @flips_compose(%x: tensor<2x3x4xi8>) -> tensor<2x3x4xi8> {
  %0 = reaxis.flip %x [2, 1] : tensor<2x3x4xi8>
  %1 = reaxis.flip %0 [1, 0] : tensor<2x3x4xi8>
  return %1 : tensor<2x3x4xi8>
}

// CHECK-LABEL: @flip_moves_through_permute
// CHECK-NEXT: %[[MOVED:.*]] = reaxis.permute %arg0 [1, 2, 0]
// CHECK-NEXT: reaxis.flip %[[MOVED]] [2]
func.func @flip_moves_through_permute(%x: tensor<2x3x4xi8>) -> tensor<3x4x2xi8> {
  %0 = reaxis.flip %x [0] : tensor<2x3x4xi8>
  %1 = reaxis.permute %0 [1, 2, 0] : tensor<2x3x4xi8> -> tensor<3x4x2xi8>
  return %1 : tensor<3x4x2xi8>
}

// CHECK-LABEL: @inverse_pairs_cancel_across_arithmetic
// CHECK-NEXT: reaxis.cast %arg0
// CHECK-NEXT: return
func.func @inverse_pairs_cancel_across_arithmetic(%x: tensor<6x4xi8>) -> tensor<6x4xf32> {
  %0 = reaxis.reshape %x : tensor<6x4xi8> -> tensor<2x3x4xi8>
  %1 = reaxis.permute %0 [1, 2, 0] : tensor<2x3x4xi8> -> tensor<3x4x2xi8>
  %2 = reaxis.flip %1 [0] : tensor<3x4x2xi8>
  %3 = reaxis.cast %2 : tensor<3x4x2xi8> -> tensor<3x4x2xf32>
  %4 = reaxis.permute %3 [2, 0, 1] : tensor<3x4x2xf32> -> tensor<2x3x4xf32>
  %5 = reaxis.flip %4 [1] : tensor<2x3x4xf32>
  %6 = reaxis.reshape %5 : tensor<2x3x4xf32> -> tensor<6x4xf32>
  return %6 : tensor<6x4xf32>
}

// No two neighbours cancel here; it takes the core's algebra to see that nothing moves.
// CHECK-LABEL: @idle_run
// CHECK-NEXT: reaxis.reshape %arg0 : tensor<2x3x4xi8> -> tensor<2x12xi8>
// CHECK-NEXT: return
func.func @idle_run(%x: tensor<2x3x4xi8>) -> tensor<2x12xi8> {
  %0 = reaxis.permute %x [1, 2, 0] : tensor<2x3x4xi8> -> tensor<3x4x2xi8>
  %1 = reaxis.reshape %0 : tensor<3x4x2xi8> -> tensor<12x2xi8>
  %2 = reaxis.permute %1 [1, 0] : tensor<12x2xi8> -> tensor<2x12xi8>
  return %2 : tensor<2x12xi8>
}

// CHECK-LABEL: @unit_axes_only_reshape
// CHECK: reaxis.reshape %arg0 extents(%{{.*}}) : tensor<1x?xf32> -> tensor<?x1xf32>
func.func @unit_axes_only_reshape(%x: tensor<1x?xf32>) -> tensor<?x1xf32> {
  %0 = reaxis.permute %x [1, 0] : tensor<1x?xf32> -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

// CHECK-LABEL: @same_type_is_no_identity
// CHECK-NEXT: reaxis.reshape
func.func @same_type_is_no_identity(%x: tensor<?x?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
  %0 = reaxis.reshape %x extents(%m, %n) : tensor<?x?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @constant_extent
// CHECK-NEXT: reaxis.reshape %arg0 : tensor<6xf32> -> tensor<2x3xf32>
// CHECK-NEXT: tensor.cast
func.func @constant_extent(%x: tensor<6xf32>) -> tensor<?x3xf32> {
  %c2 = arith.constant 2 : index
  %0 = reaxis.reshape %x extents(%c2) : tensor<6xf32> -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @casts
// CHECK-NEXT: %[[NARROW:.*]] = reaxis.cast %arg1 : tensor<4xf32> -> tensor<4xf16>
// CHECK-NEXT: %[[ROUNDED:.*]] = reaxis.cast %[[NARROW]]
// CHECK-NEXT: return %arg0, %[[ROUNDED]]
func.func @casts(%half: tensor<4xf16>, %single: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf32>) {
  %0 = reaxis.cast %half : tensor<4xf16> -> tensor<4xf32>
  %1 = reaxis.cast %0 : tensor<4xf32> -> tensor<4xf16>
  %2 = reaxis.cast %single : tensor<4xf32> -> tensor<4xf16>
  %3 = reaxis.cast %2 : tensor<4xf16> -> tensor<4xf32>
  return %1, %3 : tensor<4xf16>, tensor<4xf32>
}

// CHECK-LABEL: @conjugates_cancel
// CHECK-NEXT: return %arg0
func.func @conjugates_cancel(%x: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  %0 = reaxis.conjugate %x : tensor<4xcomplex<f32>>
  %1 = reaxis.conjugate %0 : tensor<4xcomplex<f32>>
  return %1 : tensor<4xcomplex<f32>>
}

// CHECK-LABEL: @large_integers_round_when_scaled
// CHECK-NEXT: reaxis.scale
func.func @large_integers_round_when_scaled(%x: tensor<4xi64>) -> tensor<4xi64> {
  %0 = reaxis.scale %x by 1.0 : tensor<4xi64>
  return %0 : tensor<4xi64>
}

// CHECK-LABEL: @dim
// CHECK-NEXT: %[[AXIS:.*]] = arith.constant 0
// CHECK-NEXT: tensor.dim %arg0, %[[AXIS]]
// CHECK-NEXT: return
func.func @dim(%x: tensor<?x3xf32>) -> index {
  %c1 = arith.constant 1 : index
  %0 = reaxis.permute %x [1, 0] : tensor<?x3xf32> -> tensor<3x?xf32>
  %n = tensor.dim %0, %c1 : tensor<3x?xf32>
  return %n : index
}

// CHECK-LABEL: @constant
// CHECK-NEXT: dense<[1.500000e+00, 0.000000e+00, 2.000000e+00, 5.000000e-01, 2.500000e+00, 1.000000e+00]>
// CHECK-NEXT: return
func.func @constant() -> tensor<6xf32> {
  %x = arith.constant dense<[[0, 1, 2], [3, 4, 5]]> : tensor<2x3xi32>
  %0 = reaxis.flip %x [0] : tensor<2x3xi32>
  %1 = reaxis.permute %0 [1, 0] : tensor<2x3xi32> -> tensor<3x2xi32>
  %2 = reaxis.reshape %1 : tensor<3x2xi32> -> tensor<6xi32>
  %3 = reaxis.cast %2 : tensor<6xi32> -> tensor<6xf32>
  %4 = reaxis.scale %3 by 0.5 : tensor<6xf32>
  return %4 : tensor<6xf32>
}

// CHECK-LABEL: @other_constants
// CHECK-DAG: dense<[false, true, true]>
// CHECK-DAG: dense<127> : tensor<100000x2xi8>
// CHECK-DAG: dense<[(1.000000e+00,-2.000000e+00), (3.000000e+00,4.000000e+00)]>
// CHECK-DAG: dense<> : tensor<0x2xi32>
// CHECK-NOT: reaxis
// CHECK: return
func.func @other_constants()
    -> (tensor<3xi1>, tensor<100000x2xi8>, tensor<2xcomplex<f32>>, tensor<0x2xi32>) {
  %bits = arith.constant dense<[true, true, false]> : tensor<3xi1>
  %0 = reaxis.flip %bits [0] : tensor<3xi1>
  %splat = arith.constant dense<300.0> : tensor<2x100000xf32>
  %1 = reaxis.permute %splat [1, 0] : tensor<2x100000xf32> -> tensor<100000x2xf32>
  %2 = reaxis.cast %1 : tensor<100000x2xf32> -> tensor<100000x2xi8>
  %complex = arith.constant dense<[(1.0, 2.0), (3.0, -4.0)]> : tensor<2xcomplex<f32>>
  %3 = reaxis.conjugate %complex : tensor<2xcomplex<f32>>
  %empty = arith.constant dense<> : tensor<2x0xi32>
  %4 = reaxis.permute %empty [1, 0] : tensor<2x0xi32> -> tensor<0x2xi32>
  return %0, %2, %3, %4 : tensor<3xi1>, tensor<100000x2xi8>, tensor<2xcomplex<f32>>, tensor<0x2xi32>
}

// An empty tensor of 0 by 3 may become one of 0 by 5.
// CHECK-LABEL: @extent_beside_one_that_may_be_zero
// CHECK: reaxis.reshape %arg0 extents(%{{.*}}, %arg1)
func.func @extent_beside_one_that_may_be_zero(%x: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %0 = reaxis.reshape %x extents(%rows, %n) : tensor<?x?xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
