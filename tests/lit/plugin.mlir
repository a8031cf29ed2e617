// The stock mlir-opt takes the dialect, its bufferisation and its passes from the plug-in.

// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} \
// RUN:   --pass-pipeline='builtin.module(reaxis-import,reaxis-to-buffers,reaxis-plan)' | FileCheck %s
// RUN: mlir-opt %s --load-dialect-plugin=%{plugin} --load-pass-plugin=%{plugin} \
// RUN:   --pass-pipeline='builtin.module(reaxis-compile)' | mlir-translate --mlir-to-llvmir \
// RUN:   | FileCheck %s --check-prefix=LLVM

// CHECK: func.func @f(%arg0: memref<64x32xf32>, %arg1: memref<32x64xf32>)
// CHECK-NOT: alloc
// CHECK: reaxis.copy "bytes4 [32:4:256, 64:128:4]" {{.*}} {schedule =
// LLVM: shufflevector
func.func @f(%x: tensor<64x32xf32>) -> tensor<32x64xf32> {
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<64x32xf32>) -> tensor<32x64xf32>
  return %0 : tensor<32x64xf32>
}
