// An imported op in a loop writes to its `outs`, with no buffer or copy besides.

// RUN: reaxis-opt %s --reaxis-import --reaxis-to-buffers \
// RUN:   | FileCheck %s --implicit-check-not=alloc --implicit-check-not=memref.copy
// RUN: reaxis-opt %s --reaxis-compile \
// RUN:   | FileCheck %s --check-prefix=LLVM --implicit-check-not=malloc --implicit-check-not=memrefCopy
// RUN: reaxis replay %s --function tiled --time 0
// RUN: reaxis replay %s --function partial_tiles --time 0
// RUN: reaxis replay %s --function packed_rows --time 0
// RUN: reaxis replay %s --function unpacked_rows --time 0
// RUN: reaxis replay %s --function carried --time 0 --extents 3

// LLVM: llvm.shufflevector

// CHECK-LABEL: @tiled
// CHECK: scf.for
// CHECK: reaxis.copy "bytes4 [16:4:128, 32:256:4]"
func.func @tiled(%x: tensor<32x64xf32>) -> tensor<64x32xf32> {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %empty = tensor.empty() : tensor<64x32xf32>
  %y = scf.for %i = %c0 to %c64 step %c16 iter_args(%carried = %empty) -> tensor<64x32xf32> {
    %from = tensor.extract_slice %x[0, %i] [32, 16] [1, 1] : tensor<32x64xf32> to tensor<32x16xf32>
    %to = tensor.extract_slice %carried[%i, 0] [16, 32] [1, 1] : tensor<64x32xf32> to tensor<16x32xf32>
    %0 = linalg.transpose ins(%from : tensor<32x16xf32>) outs(%to : tensor<16x32xf32>) permutation = [1, 0]
    %1 = tensor.insert_slice %0 into %carried[%i, 0] [16, 32] [1, 1] : tensor<16x32xf32> into tensor<64x32xf32>
    scf.yield %1 : tensor<64x32xf32>
  }
  return %y : tensor<64x32xf32>
}

// CHECK-LABEL: @partial_tiles
// CHECK: scf.forall
// CHECK: reaxis.copy "bytes4 [30:4:200, ?0:120:4]"
func.func @partial_tiles(%x: tensor<50x30xf32>) -> tensor<30x50xf32> {
  %empty = tensor.empty() : tensor<30x50xf32>
  %y = scf.forall (%i) = (0) to (50) step (16) shared_outs(%shared = %empty) -> tensor<30x50xf32> {
    %n = affine.min affine_map<(i) -> (16, 50 - i)>(%i)
    %from = tensor.extract_slice %x[%i, 0] [%n, 30] [1, 1] : tensor<50x30xf32> to tensor<?x30xf32>
    %to = tensor.extract_slice %shared[0, %i] [30, %n] [1, 1] : tensor<30x50xf32> to tensor<30x?xf32>
    %0 = linalg.transpose ins(%from : tensor<?x30xf32>) outs(%to : tensor<30x?xf32>) permutation = [1, 0]
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %0 into %shared[0, %i] [30, %n] [1, 1] : tensor<30x?xf32> into tensor<30x50xf32>
    }
  }
  return %y : tensor<30x50xf32>
}

// CHECK-LABEL: @packed_rows
// CHECK: scf.for
// CHECK: reaxis.copy
func.func @packed_rows(%x: tensor<12x10xi16>) -> tensor<3x10x4xi16> {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %empty = tensor.empty() : tensor<3x10x4xi16>
  %y = scf.for %i = %c0 to %c10 step %c5 iter_args(%carried = %empty) -> tensor<3x10x4xi16> {
    %from = tensor.extract_slice %x[0, %i] [12, 5] [1, 1] : tensor<12x10xi16> to tensor<12x5xi16>
    %to = tensor.extract_slice %carried[0, %i, 0] [3, 5, 4] [1, 1, 1] : tensor<3x10x4xi16> to tensor<3x5x4xi16>
    %0 = linalg.pack %from inner_dims_pos = [0] inner_tiles = [4] into %to : tensor<12x5xi16> -> tensor<3x5x4xi16>
    %1 = tensor.insert_slice %0 into %carried[0, %i, 0] [3, 5, 4] [1, 1, 1] : tensor<3x5x4xi16> into tensor<3x10x4xi16>
    scf.yield %1 : tensor<3x10x4xi16>
  }
  return %y : tensor<3x10x4xi16>
}

// CHECK-LABEL: @unpacked_rows
// CHECK: scf.for
// CHECK: reaxis.copy
func.func @unpacked_rows(%x: tensor<3x10x4xi16>) -> tensor<12x10xi16> {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %c10 = arith.constant 10 : index
  %empty = tensor.empty() : tensor<12x10xi16>
  %y = scf.for %i = %c0 to %c10 step %c5 iter_args(%carried = %empty) -> tensor<12x10xi16> {
    %from = tensor.extract_slice %x[0, %i, 0] [3, 5, 4] [1, 1, 1] : tensor<3x10x4xi16> to tensor<3x5x4xi16>
    %to = tensor.extract_slice %carried[0, %i] [12, 5] [1, 1] : tensor<12x10xi16> to tensor<12x5xi16>
    %0 = linalg.unpack %from inner_dims_pos = [0] inner_tiles = [4] into %to : tensor<3x5x4xi16> -> tensor<12x5xi16>
    %1 = tensor.insert_slice %0 into %carried[0, %i] [12, 5] [1, 1] : tensor<12x5xi16> into tensor<12x10xi16>
    scf.yield %1 : tensor<12x10xi16>
  }
  return %y : tensor<12x10xi16>
}

// CHECK-LABEL: @carried
// CHECK: scf.for
// CHECK: reaxis.copy
func.func @carried(%x: tensor<8x4xf32>, %turns: index) -> tensor<4x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty() : tensor<4x8xf32>
  %y = scf.for %i = %c0 to %turns step %c1 iter_args(%carried = %empty) -> tensor<4x8xf32> {
    %0 = linalg.transpose ins(%x : tensor<8x4xf32>) outs(%carried : tensor<4x8xf32>) permutation = [1, 0]
    scf.yield %0 : tensor<4x8xf32>
  }
  return %y : tensor<4x8xf32>
}

// Strides that are not constants are left to upstream's loops.
// CHECK-LABEL: @dynamic_rows
// CHECK: scf.for
// CHECK: linalg.transpose
// CHECK: memref.copy %arg1, %arg3
func.func @dynamic_rows(%x: tensor<8x?xf32>, %outs: tensor<?x8xf32>, %n: index) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %y = scf.for %i = %c0 to %n step %c4 iter_args(%carried = %outs) -> tensor<?x8xf32> {
    %from = tensor.extract_slice %x[0, %i] [8, 4] [1, 1] : tensor<8x?xf32> to tensor<8x4xf32>
    %to = tensor.extract_slice %carried[%i, 0] [4, 8] [1, 1] : tensor<?x8xf32> to tensor<4x8xf32>
    %0 = linalg.transpose ins(%from : tensor<8x4xf32>) outs(%to : tensor<4x8xf32>) permutation = [1, 0]
    %1 = tensor.insert_slice %0 into %carried[%i, 0] [4, 8] [1, 1] : tensor<4x8xf32> into tensor<?x8xf32>
    scf.yield %1 : tensor<?x8xf32>
  }
  return %y : tensor<?x8xf32>
}
