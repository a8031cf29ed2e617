// RUN: reaxis-opt %s --reaxis-plan | FileCheck %s --check-prefixes=CHECK,MODULE
// RUN: reaxis-opt %s --reaxis-plan=target=aarch64 | FileCheck %s --check-prefixes=CHECK,OPTION
// RUN: reaxis-opt %s --reaxis-plan=remarks 2>&1 | FileCheck %s --check-prefix=REMARKS
// RUN: not reaxis-opt %s --reaxis-plan=target=z80 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// MODULE: reaxis.target = "x86-64-v3"
// OPTION: reaxis.target = "aarch64"
// REMARKS: remark:
// UNKNOWN: error: {{.*}}z80
module attributes {reaxis.target = "x86-64-v3"} {
  func.func @f(%src: memref<?xi8>, %dst: memref<?xi8>, %i: index) {
    // MODULE: schedule = "vector(32) tile(
    // OPTION: schedule = "vector(16) tile(
    reaxis.copy "bytes4 [64:4:256, 64:256:4]" from %src[%i] to %dst[%i] : memref<?xi8>, memref<?xi8>
    // CHECK-NEXT: {schedule = "tile(2,2)"}
    reaxis.copy "bytes4 [64:4:256, 64:256:4]" from %src[%i] to %dst[%i] {schedule = "tile(2,2)"}
        : memref<?xi8>, memref<?xi8>
    // CHECK-NEXT: {vector_bytes = 16 : i64}
    reaxis.copy "bytes4 [4:4:4]" from %src[%i] to %dst[%i] {vector_bytes = 16}
        : memref<?xi8>, memref<?xi8>
    return
  }
}
