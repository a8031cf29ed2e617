// RUN: reaxis-opt %s --split-input-file --verify-diagnostics --reaxis-adjoint | FileCheck %s
// RUN: not reaxis-opt %s --split-input-file --reaxis-adjoint=functions=absent 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ABSENT
// ABSENT: the module has no function @absent

// CHECK-LABEL: @chain_adjoint(%arg0: tensor<3x4x2xcomplex<f64>>) -> tensor<2x3x4xcomplex<f32>>
// CHECK-NEXT: reaxis.scale %arg0 by 1.000000e+00 imaginary -2.000000e+00
// CHECK-NEXT: reaxis.cast
// CHECK-NEXT: reaxis.permute %{{.*}} [2, 0, 1]
// CHECK-NEXT: reaxis.flip %{{.*}} [0]
// CHECK-NEXT: return
func.func @chain(%x: tensor<2x3x4xcomplex<f32>>) -> tensor<3x4x2xcomplex<f64>> {
  %0 = reaxis.fused "flip(0) permute(1,2,0) cast(c128)" %x
      : tensor<2x3x4xcomplex<f32>> -> tensor<3x4x2xcomplex<f64>>
  %1 = reaxis.scale %0 by 1.0 imaginary 2.0 : tensor<3x4x2xcomplex<f64>>
  return %1 : tensor<3x4x2xcomplex<f64>>
}

// CHECK-LABEL: @used_twice_adjoint
// CHECK: %[[BACK:.*]] = reaxis.permute %arg0 [1, 0]
// CHECK: %[[SUM:.*]] = linalg.add ins(%arg0, %[[BACK]] :
// CHECK: %[[ZERO:.*]] = linalg.fill
// CHECK-NEXT: return %[[SUM]], %[[ZERO]]
func.func @used_twice(%x: tensor<3x3xf32>, %unused: tensor<2xf32>) -> tensor<3x3xf32> {
  %0 = reaxis.permute %x [1, 0] : tensor<3x3xf32> -> tensor<3x3xf32>
  %1 = arith.addf %x, %0 : tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @dynamic_adjoint(%arg0: tensor<?xf32>, %arg1: index, %arg2: index, %arg3: index)
// CHECK-NEXT: reaxis.reshape %arg0 extents(%arg3, %arg2)
// CHECK-NEXT: reaxis.permute
// CHECK-NEXT: return
func.func @dynamic(%x: tensor<?x?xf32>, %count: index) -> tensor<?xf32> {
  %0 = reaxis.permute %x [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %1 = reaxis.reshape %0 extents(%count) : tensor<?x?xf32> -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

func.func @not_linear(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{cannot differentiate math.exp}}
  %0 = math.exp %x : tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// expected-error @+1 {{'tensor<2xi32>' has no gradient}}
func.func @integers(%x: tensor<2xi32>) -> tensor<2xi32> {
  return %x : tensor<2xi32>
}

// -----

func.func @through_integers(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = reaxis.cast %x : tensor<2xf32> -> tensor<2xi8>
  // expected-error @+1 {{'tensor<2xi8>' has no gradient}}
  %1 = reaxis.cast %0 : tensor<2xi8> -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// -----

func.func @extent_from_an_element(%x: tensor<12xf32>, %size: tensor<f32>) -> tensor<12xf32> {
  // expected-error @+1 {{extents depend on the elements of a tensor}}
  %element = tensor.extract %size[] : tensor<f32>
  %integer = arith.fptosi %element : f32 to i64
  %rows = arith.index_cast %integer : i64 to index
  %c12 = arith.constant 12 : index
  %columns = arith.divui %c12, %rows : index
  %0 = reaxis.reshape %x extents(%rows, %columns) : tensor<12xf32> -> tensor<?x?xf32>
  %1 = reaxis.permute %0 [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  %2 = reaxis.reshape %1 : tensor<?x?xf32> -> tensor<12xf32>
  return %2 : tensor<12xf32>
}

// -----

func.func @loop(%x: tensor<2xf32>, %one: index, %end: index) -> tensor<2xf32> {
  // expected-error @+1 {{cannot differentiate scf.for}}
  %0 = scf.for %i = %one to %end step %one iter_args(%carried = %x) -> tensor<2xf32> {
    %1 = reaxis.flip %carried [0] : tensor<2xf32>
    scf.yield %1 : tensor<2xf32>
  }
  return %0 : tensor<2xf32>
}

// -----

func.func private @callee(tensor<2xf32>) -> tensor<2xf32>
func.func @caller(%x: tensor<2xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{cannot differentiate a call; run --inline first}}
  %0 = call @callee(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @effects(%buffer: memref<f32>, %value: f32) {
  // expected-error @+1 {{a function with side effects}}
  memref.store %value, %buffer[] : memref<f32>
  return
}

// -----

// expected-error @+1 {{needs a body of one block}}
func.func @branches() {
  cf.br ^end
^end:
  return
}

// -----

// expected-error @+1 {{already has a symbol @taken_adjoint}}
func.func @taken() {
  return
}
func.func private @taken_adjoint()
