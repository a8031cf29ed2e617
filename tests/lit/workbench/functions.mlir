// Functions with shared results, loops and calls compile and run.
// tests/compiler/pipelines_test.cpp checks the values of random ones against an evaluation of its own.

// DEFINE: %{replay} = reaxis replay %s --time 0 --function
// RUN: %{replay} twice
// RUN: %{replay} turning --extents 3 --request 'f32[2,6] transpose() reshape(12)'
// RUN: %{replay} turning --extents 2 --request 'f32[2,6] reshape(12)'
// RUN: %{replay} affine --request 'f32[4,4] transpose()'
// RUN: %{replay} recursive --extents 3 --request 'f32[2,6] transpose()'
// RUN: %{replay} named_type
// RUN: %{replay} split --extents 3,4 --request 'f32[12] reshape(3,4) transpose()' --lowering loops
// RUN: %{replay} bits --request 'bool[9,9] transpose()' --lowering shuffle
// RUN: %{replay} unsigned_pack --request 'u8[4,3] reshape(2,2,3) permute(0,2,1)' --lowering loops
// RUN: %{replay} unit_unpack --request 'f32[1,1,2] reshape(2,1)' --lowering loops

// The code calls nothing of MLIR's runner library.
// RUN: reaxis-opt %s --reaxis-compile | FileCheck %s --implicit-check-not=memrefCopy
// CHECK: llvm.func @twice

func.func @twice(%x: tensor<3x4xf32>) -> (tensor<4x3xf32>, tensor<3x4xf32>, tensor<4x3xf32>) {
  %t = reaxis.permute %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  return %t, %x, %t : tensor<4x3xf32>, tensor<3x4xf32>, tensor<4x3xf32>
}

func.func @turning(%x: tensor<2x6xf32>, %turns: index) -> tensor<12xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = tensor.cast %x : tensor<2x6xf32> to tensor<?x?xf32>
  %last = scf.for %i = %c0 to %turns step %c1 iter_args(%carried = %first) -> tensor<?x?xf32> {
    %0 = reaxis.permute %carried [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
    scf.yield %0 : tensor<?x?xf32>
  }
  %flat = reaxis.reshape %last : tensor<?x?xf32> -> tensor<12xf32>
  return %flat : tensor<12xf32>
}

func.func @affine(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %last = affine.for %i = 0 to 3 iter_args(%carried = %x) -> tensor<4x4xf32> {
    %0 = reaxis.permute %carried [1, 0] : tensor<4x4xf32> -> tensor<4x4xf32>
    affine.yield %0 : tensor<4x4xf32>
  }
  return %last : tensor<4x4xf32>
}

func.func @recursive(%x: tensor<?x?xf32>, %turns: index) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %is_done = arith.cmpi eq, %turns, %c0 : index
  %last = scf.if %is_done -> tensor<?x?xf32> {
    scf.yield %x : tensor<?x?xf32>
  } else {
    %0 = reaxis.permute %x [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
    %left = arith.subi %turns, %c1 : index
    %1 = func.call @recursive(%0, %left) : (tensor<?x?xf32>, index) -> tensor<?x?xf32>
    scf.yield %1 : tensor<?x?xf32>
  }
  return %last : tensor<?x?xf32>
}

func.func @named_type(%whole: tensor<9x9xf32>) -> (tensor<2x3xf32>, tensor<3x2xf32>) {
  %x = tensor.extract_slice %whole[1, 1] [3, 2] [1, 1] : tensor<9x9xf32> to tensor<3x2xf32>
  %0 = reaxis.fused "f32[3,2] transpose()" %x : tensor<3x2xf32> -> tensor<2x3xf32>
  return %0, %x : tensor<2x3xf32>, tensor<3x2xf32>
}

func.func @split(%x: tensor<?xf32>, %rows: index, %columns: index) -> tensor<?x?xf32> {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [%rows, %columns] : tensor<?xf32> into tensor<?x?xf32>
  %1 = reaxis.permute %0 [1, 0] : tensor<?x?xf32> -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

func.func @bits(%x: tensor<9x9xi1>) -> tensor<9x9xi1> {
  %0 = reaxis.permute %x [1, 0] : tensor<9x9xi1> -> tensor<9x9xi1>
  return %0 : tensor<9x9xi1>
}

func.func @unsigned_pack(%x: tensor<4x3xui8>) -> tensor<2x3x2xui8> {
  %empty = tensor.empty() : tensor<2x3x2xui8>
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %empty : tensor<4x3xui8> -> tensor<2x3x2xui8>
  return %0 : tensor<2x3x2xui8>
}

func.func @unit_unpack(%x: tensor<1x1x2xf32>) -> tensor<2x1xf32> {
  %empty = tensor.empty() : tensor<2x1xf32>
  %0 = linalg.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %empty
      : tensor<1x1x2xf32> -> tensor<2x1xf32>
  return %0 : tensor<2x1xf32>
}
