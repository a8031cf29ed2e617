// Imported ops give the same bytes as upstream's own lowerings of them.

// RUN: reaxis replay %s --function packing --time 0
// RUN: reaxis replay %s --function tosa --time 0
// RUN: reaxis replay %s --function views --time 0

// So does every baseline, with partial tiles.
// RUN: reaxis replay %s --function batched --time 0 --lowering elementwise --tile 4
// RUN: reaxis replay %s --function batched --time 0 --lowering shuffle
// RUN: reaxis replay %s --function batched --time 0 --lowering shuffle16 --tile 16
// RUN: reaxis-opt %s --reaxis-baseline | FileCheck %s --check-prefix=SHUFFLE
// RUN: reaxis-opt %s --reaxis-baseline=lowering=avx2 | FileCheck %s --check-prefix=AVX2
// RUN: not reaxis-opt %s --reaxis-baseline=lowering=magic 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown lowering 'magic'

func.func @packing(%x: tensor<6x20x3xi16>, %y: tensor<5x3x3x4x2xi16>)
    -> (tensor<5x3x3x4x2xi16>, tensor<6x20x3xi16>) {
  %0 = linalg.pack %x outer_dims_perm = [1, 2, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %y : tensor<6x20x3xi16> -> tensor<5x3x3x4x2xi16>
  %1 = linalg.unpack %y outer_dims_perm = [1, 2, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %x : tensor<5x3x3x4x2xi16> -> tensor<6x20x3xi16>
  return %0, %1 : tensor<5x3x3x4x2xi16>, tensor<6x20x3xi16>
}

func.func @tosa(%x: tensor<3x4x6xf32>) -> tensor<36x2xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 2, 0>} : (tensor<3x4x6xf32>) -> tensor<4x6x3xf32>
  %1 = tosa.reverse %0 {axis = 1 : i32} : (tensor<4x6x3xf32>) -> tensor<4x6x3xf32>
  %shape = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %2 = tosa.reshape %1, %shape : (tensor<4x6x3xf32>, !tosa.shape<2>) -> tensor<36x2xf32>
  return %2 : tensor<36x2xf32>
}

func.func @views(%whole: tensor<9x20xf32>) -> (tensor<24xf32>, tensor<4x8xf32>) {
  %x = tensor.extract_slice %whole[1, 2] [3, 8] [2, 2] : tensor<9x20xf32> to tensor<3x8xf32>
  %0 = tensor.expand_shape %x [[0], [1, 2]] output_shape [3, 2, 4]
      : tensor<3x8xf32> into tensor<3x2x4xf32>
  %1 = reaxis.permute %0 [2, 0, 1] : tensor<3x2x4xf32> -> tensor<4x3x2xf32>
  %2 = tensor.collapse_shape %1 [[0, 1, 2]] : tensor<4x3x2xf32> into tensor<24xf32>
  %y = tensor.extract_slice %whole[0, 3] [2, 16] [1, 1] : tensor<9x20xf32> to tensor<2x16xf32>
  %3 = reaxis.reshape %y : tensor<2x16xf32> -> tensor<4x8xf32>
  %4 = math.exp %3 : tensor<4x8xf32>
  return %2, %4 : tensor<24xf32>, tensor<4x8xf32>
}

// SHUFFLE-LABEL: @buffers
// SHUFFLE-NOT: linalg.transpose
// SHUFFLE: vector.shuffle {{.*}} : vector<64xf32>
// SHUFFLE-NOT: linalg.transpose
func.func @buffers(%x: memref<19x35xf32>, %y: memref<35x19xf32>) {
  linalg.transpose ins(%x : memref<19x35xf32>) outs(%y : memref<35x19xf32>) permutation = [1, 0]
  return
}

// SHUFFLE-LABEL: @batched
// SHUFFLE: vector.shuffle {{.*}} : vector<64xf32>
// AVX2-LABEL: @batched
// AVX2: vblendps
func.func @batched(%x: tensor<2x19x35xf32>) -> tensor<2x35x19xf32> {
  %empty = tensor.empty() : tensor<2x35x19xf32>
  %0 = linalg.transpose ins(%x : tensor<2x19x35xf32>) outs(%empty : tensor<2x35x19xf32>)
      permutation = [0, 2, 1]
  return %0 : tensor<2x35x19xf32>
}
