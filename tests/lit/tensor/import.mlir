// RUN: reaxis-opt %s --reaxis-import | reaxis-opt | FileCheck %s

// CHECK-LABEL: @transpose
// CHECK-NEXT: reaxis.permute %arg0 [2, 0, 1] : tensor<2x3x4xf32> -> tensor<4x2x3xf32>
// CHECK-NEXT: math.absf
func.func @transpose(%x: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %empty = tensor.empty() : tensor<4x2x3xf32>
  %0 = linalg.transpose ins(%x : tensor<2x3x4xf32>) outs(%empty : tensor<4x2x3xf32>)
      permutation = [2, 0, 1]
  %1 = math.absf %0 : tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @pack_and_unpack
// CHECK-NEXT: reaxis.reshape %arg0 : tensor<6x20xi8> -> tensor<3x2x5x4xi8>
// CHECK-NEXT: reaxis.permute %{{.*}} [2, 0, 3, 1]
// CHECK-NEXT: reaxis.permute %{{.*}} [1, 3, 0, 2]
// CHECK-NEXT: reaxis.reshape %{{.*}} : tensor<3x2x5x4xi8> -> tensor<6x20xi8>
func.func @pack_and_unpack(%x: tensor<6x20xi8>) -> tensor<6x20xi8> {
  %tiles = tensor.empty() : tensor<5x3x4x2xi8>
  %0 = linalg.pack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %tiles : tensor<6x20xi8> -> tensor<5x3x4x2xi8>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %x : tensor<5x3x4x2xi8> -> tensor<6x20xi8>
  return %1 : tensor<6x20xi8>
}

// CHECK-LABEL: @tosa
// CHECK-NEXT: reaxis.permute %arg0 [1, 0]
// CHECK-NEXT: reaxis.flip %{{.*}} [1]
// CHECK: reaxis.reshape %{{.*}} extents(%{{.*}}) : tensor<6x?xf32> -> tensor<?x2xf32>
func.func @tosa(%x: tensor<?x6xf32>) -> tensor<?x2xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<?x6xf32>) -> tensor<6x?xf32>
  %1 = tosa.reverse %0 {axis = 1 : i32} : (tensor<6x?xf32>) -> tensor<6x?xf32>
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %1, %shape : (tensor<6x?xf32>, !tosa.shape<2>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// CHECK-LABEL: @looser_result_type
// CHECK-NEXT: reaxis.permute %arg0 [1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
// CHECK-NEXT: tensor.cast
func.func @looser_result_type(%x: tensor<2x3xf32>) -> tensor<?x?xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x3xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @expand_and_collapse
// CHECK-NEXT: reaxis.reshape %arg0 extents(%arg1) : tensor<?x8xf32> -> tensor<?x2x4xf32>
// CHECK: %[[ROWS:.*]] = arith.muli
// CHECK-NEXT: reaxis.reshape %{{.*}} extents(%[[ROWS]]) : tensor<?x2x4xf32> -> tensor<?x4xf32>
func.func @expand_and_collapse(%x: tensor<?x8xf32>, %n: index) -> tensor<?x4xf32> {
  %0 = tensor.expand_shape %x [[0], [1, 2]] output_shape [%n, 2, 4]
      : tensor<?x8xf32> into tensor<?x2x4xf32>
  %1 = tensor.collapse_shape %0 [[0, 1], [2]] : tensor<?x2x4xf32> into tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}

// CHECK-LABEL: @left_alone
// CHECK-NOT: reaxis
func.func @left_alone(%x: tensor<?xf32>, %tiles: tensor<2x4xf32>, %zero: f32,
                      %nibbles: tensor<2x2xi4>, %a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  %0 = linalg.pack %x padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4]
      into %tiles : tensor<?xf32> -> tensor<2x4xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [4]
      into %x : tensor<2x4xf32> -> tensor<?xf32>
  %2 = tensor.collapse_shape %nibbles [[0, 1]] : tensor<2x2xi4> into tensor<4xi4>
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%b : memref<2x2xf32>) permutation = [1, 0]
  return
}
