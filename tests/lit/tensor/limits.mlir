// Valid ops at the edge of what a request can express stay valid.

// RUN: reaxis-opt %s --split-input-file --canonicalize | FileCheck %s
// RUN: reaxis-opt %s --split-input-file --reaxis-compile | FileCheck %s --check-prefix=LLVM
// LLVM-NOT: reaxis.{{[a-z]+}} %

// The sizes differ, which is undefined only if the function runs.
// CHECK-LABEL: @sizes_differ
// CHECK-COUNT-2: reaxis.reshape
func.func @sizes_differ(%x: tensor<6xf32>, %n: index) -> tensor<8xf32> {
  %0 = reaxis.reshape %x extents(%n) : tensor<6xf32> -> tensor<?xf32>
  %1 = reaxis.reshape %0 : tensor<?xf32> -> tensor<8xf32>
  return %1 : tensor<8xf32>
}

!rank_65 = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
// CHECK-LABEL: @high_rank
// CHECK-COUNT-2: reaxis.reshape
func.func @high_rank(%x: tensor<1xf32>, %n: index) -> !rank_65 {
  %0 = reaxis.reshape %x extents(%n) : tensor<1xf32> -> tensor<?xf32>
  %1 = reaxis.reshape %0 : tensor<?xf32> -> !rank_65
  return %1 : !rank_65
}

// CHECK-LABEL: @extents_overflow
// CHECK: reaxis.reshape {{.*}} -> tensor<?x?x?xf32>
func.func @extents_overflow(%x: tensor<?xf32>) -> tensor<?x?x?xf32> {
  %n = arith.constant 0x4000000000000000 : index
  %0 = reaxis.reshape %x extents(%n, %n, %n) : tensor<?xf32> -> tensor<?x?x?xf32>
  return %0 : tensor<?x?x?xf32>
}

// CHECK-LABEL: @too_large_before_the_cast
// CHECK-NEXT: reaxis.cast
// CHECK-NEXT: reaxis.reshape
func.func @too_large_before_the_cast(%x: tensor<?xf64>) -> tensor<4611686018427387904xi8> {
  %0 = reaxis.cast %x : tensor<?xf64> -> tensor<?xi8>
  %1 = reaxis.reshape %0 : tensor<?xi8> -> tensor<4611686018427387904xi8>
  return %1 : tensor<4611686018427387904xi8>
}

// CHECK-LABEL: @other_memory_space
func.func @other_memory_space(%buffer: memref<4x4xf32, 1>) -> (tensor<4x4xf32>, tensor<16xf32>) {
  %x = bufferization.to_tensor %buffer restrict : memref<4x4xf32, 1> to tensor<4x4xf32>
  %0 = reaxis.permute %x [1, 0] : tensor<4x4xf32> -> tensor<4x4xf32>
  %1 = reaxis.reshape %x : tensor<4x4xf32> -> tensor<16xf32>
  return %0, %1 : tensor<4x4xf32>, tensor<16xf32>
}

// -----

// The body of a module is a graph, so it may have a cycle.
// CHECK-LABEL: module
%0 = reaxis.flip %1 [0] : tensor<4x4xf32>
%1 = reaxis.permute %0 [1, 0] : tensor<4x4xf32> -> tensor<4x4xf32>
