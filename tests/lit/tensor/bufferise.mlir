// RUN: reaxis-opt %s --one-shot-bufferize --cse | reaxis-opt | FileCheck %s

// CHECK-LABEL: @step
// CHECK: %[[RESULT:.*]] = memref.alloc() {{.*}} : memref<4x3xf32>
// CHECK: %[[SRC:.*]] = reaxis.bytes %arg0
// CHECK: %[[DST:.*]] = reaxis.bytes %[[RESULT]]
// CHECK: reaxis.copy "bytes4 [4:4:12, 3:16:4]" from %[[SRC]][%c0] to %[[DST]][%c0]
func.func @step(%buffer: memref<3x4xf32>) -> tensor<4x3xf32> {
  %x = bufferization.to_tensor %buffer restrict : memref<3x4xf32> to tensor<3x4xf32>
  %0 = reaxis.permute %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// CHECK-LABEL: @slice_is_read_in_place
// CHECK-NOT: memref.copy
// CHECK: reaxis.copy "bytes4 [4:8:12, 3:40:4]"
func.func @slice_is_read_in_place(%buffer: memref<5x10xf32>) -> tensor<4x3xf32> {
  %whole = bufferization.to_tensor %buffer restrict : memref<5x10xf32> to tensor<5x10xf32>
  %x = tensor.extract_slice %whole[1, 1] [3, 4] [1, 2] : tensor<5x10xf32> to tensor<3x4xf32>
  %0 = reaxis.permute %x [1, 0] : tensor<3x4xf32> -> tensor<4x3xf32>
  return %0 : tensor<4x3xf32>
}

// CHECK-LABEL: @unknown_strides_are_made_dense
// CHECK: memref.copy
// CHECK: reaxis.copy "bytes4 [4:-4:4]"
func.func @unknown_strides_are_made_dense(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = reaxis.flip %x [0] : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @dynamic_arithmetic
// CHECK: %[[N:.*]] = memref.dim %arg0
// CHECK: scf.if
// CHECK: reaxis.copy "u8 [?0:-1:4] cast(f32) scale" {{.*}} extents(%[[N]]) factors(
func.func @dynamic_arithmetic(%buffer: memref<?xui8>) -> tensor<?xf32> {
  %x = bufferization.to_tensor %buffer restrict : memref<?xui8> to tensor<?xui8>
  %0 = reaxis.fused "flip(0) cast(f32) scale(2)" %x : tensor<?xui8> -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @two_stages
// CHECK: %[[WORKSPACE:.*]] = memref.alloc(%c24) {{.*}} : memref<?xi8>
// CHECK: reaxis.copy {{.*}} to %[[WORKSPACE]]
// CHECK: reaxis.copy {{.*}} from %[[WORKSPACE]]
func.func @two_stages(%buffer: memref<2x3xi32>) -> tensor<3x2xi32> {
  %x = bufferization.to_tensor %buffer restrict : memref<2x3xi32> to tensor<2x3xi32>
  %0 = reaxis.fused "transpose() reshape(2,3) transpose()" %x : tensor<2x3xi32> -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

// CHECK-LABEL: @reshape_is_a_view
// CHECK-NOT: alloc
// CHECK: memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, %arg1], strides: [%arg1, 1]
func.func @reshape_is_a_view(%buffer: memref<?xf32>, %n: index) -> tensor<2x?xf32> {
  %x = bufferization.to_tensor %buffer restrict : memref<?xf32> to tensor<?xf32>
  %0 = reaxis.reshape %x extents(%n) : tensor<?xf32> -> tensor<2x?xf32>
  return %0 : tensor<2x?xf32>
}

// CHECK-LABEL: @empty
// CHECK-NOT: reaxis
func.func @empty(%x: tensor<2x0xf32>) -> tensor<0x2xf32> {
  %0 = reaxis.permute %x [1, 0] : tensor<2x0xf32> -> tensor<0x2xf32>
  return %0 : tensor<0x2xf32>
}
