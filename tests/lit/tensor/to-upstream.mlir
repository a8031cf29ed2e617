// tests/compiler/tensor_level_test.cpp runs what this lowering gives.
// RUN: reaxis-opt %s --reaxis-to-upstream | mlir-opt | FileCheck %s

// CHECK-LABEL: @movement
// CHECK: linalg.transpose {{.*}} permutation = [1, 0]
// CHECK: linalg.generic
// CHECK: arith.subi
// CHECK: tensor.extract
// CHECK: tensor.from_elements %{{.*}}, %arg1
// CHECK: tensor.reshape {{.*}} -> tensor<2x?xf32>
func.func @movement(%x: tensor<?x4xf32>, %n: index) -> tensor<2x?xf32> {
  %0 = reaxis.permute %x [1, 0] : tensor<?x4xf32> -> tensor<4x?xf32>
  %1 = reaxis.flip %0 [1] : tensor<4x?xf32>
  %2 = reaxis.reshape %1 extents(%n) : tensor<4x?xf32> -> tensor<2x?xf32>
  return %2 : tensor<2x?xf32>
}

// CHECK-LABEL: @fused_arithmetic
// CHECK: arith.uitofp {{.*}} i8 to f16
// CHECK: arith.extf
// CHECK: arith.mulf {{.*}} f32
// CHECK: arith.truncf
// CHECK: arith.fptosi
// CHECK-COUNT-3: arith.select
func.func @fused_arithmetic(%x: tensor<4xui8>) -> tensor<4xi8> {
  %0 = reaxis.fused "cast(f16) scale(0.5) cast(i8)" %x : tensor<4xui8> -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @conjugate
// CHECK: arith.negf
// CHECK: complex.create
func.func @conjugate(%x: tensor<complex<f64>>) -> tensor<complex<f64>> {
  %0 = reaxis.conjugate %x : tensor<complex<f64>>
  return %0 : tensor<complex<f64>>
}
