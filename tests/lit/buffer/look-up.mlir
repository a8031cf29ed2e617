// RUN: reaxis-opt %s --split-input-file --reaxis-to-llvm --verify-diagnostics | FileCheck %s

// CHECK-LABEL: llvm.func @avx2
// CHECK-COUNT-2: llvm.call_intrinsic "llvm.x86.avx2.pshuf.b"
module attributes {reaxis.target = "x86-64-v3"} {
  func.func @avx2(%table: vector<16xi8>, %codes: vector<64xi8>) -> vector<64xi8> {
    %bytes = reaxis.look_up %table[%codes] : vector<16xi8>, vector<64xi8>
    return %bytes : vector<64xi8>
  }
}

// -----

// CHECK-LABEL: llvm.func @neon
// CHECK-COUNT-2: llvm.call_intrinsic "llvm.aarch64.neon.tbl1"
module attributes {reaxis.target = "aarch64"} {
  func.func @neon(%table: vector<16xi8>, %codes: vector<32xi8>) -> vector<32xi8> {
    %bytes = reaxis.look_up %table[%codes] : vector<16xi8>, vector<32xi8>
    return %bytes : vector<32xi8>
  }
}

// -----

module attributes {reaxis.target = "x86-64"} {
  func.func @sse2(%table: vector<16xi8>, %codes: vector<16xi8>) -> vector<16xi8> {
    // expected-error @+2 {{needs SSSE3 or NEON}}
    // expected-error @+1 {{failed to legalize}}
    %bytes = reaxis.look_up %table[%codes] : vector<16xi8>, vector<16xi8>
    return %bytes : vector<16xi8>
  }
}
