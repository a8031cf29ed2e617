// RUN: reaxis-opt %s --split-input-file --verify-diagnostics --reaxis-import --canonicalize \
// RUN:   --reaxis-fuse | FileCheck %s

// CHECK-LABEL: @undone
// CHECK-NEXT: return %arg0
func.func @undone(%x: tensor<?x8xf32>) -> tensor<?x8xf32> {
  %0 = reaxis.pad %x "(1,2), (0,0), mode=wrap" : tensor<?x8xf32> -> tensor<?x8xf32>
  %1 = reaxis.slice %0 "1:-2" : tensor<?x8xf32> -> tensor<?x8xf32>
  %2 = reaxis.roll %1 by [3, 5] along [0, 1] : tensor<?x8xf32>
  %3 = reaxis.roll %2 by [3, -3] along [1, 0] : tensor<?x8xf32>
  %4 = reaxis.bitcast %3 : tensor<?x8xf32> -> tensor<?x32xi8>
  %5 = reaxis.bitcast %4 : tensor<?x32xi8> -> tensor<?x8xf32>
  %6 = reaxis.repeat %5 1 along 0 : tensor<?x8xf32> -> tensor<?x8xf32>
  %7 = reaxis.pad_to %6 "4, axis=1" : tensor<?x8xf32> -> tensor<?x8xf32>
  return %7 : tensor<?x8xf32>
}

// CHECK-LABEL: @reversed
// CHECK-NEXT: reaxis.slice
func.func @reversed(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = reaxis.slice %x "::-1" : tensor<4xf32> -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @constant
// CHECK-NEXT: arith.constant dense<[4.500000e+00, 5.000000e-01, 1.500000e+00]>
// CHECK-NEXT: return
func.func @constant() -> tensor<3xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %two = arith.constant dense<2.0> : tensor<f32>
  %0 = reaxis.slice %x "::2" : tensor<3xf32> -> tensor<2xf32>
  %1 = reaxis.pad %0 "(1,0), value=9" : tensor<2xf32> -> tensor<3xf32>
  %2 = reaxis.divide %1 by %two along [] : tensor<3xf32>, tensor<f32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @front_end
// CHECK-NEXT: reaxis.fused "slice({{.*}}) pad({{.*}}) reshape(4,1,3) broadcast(4,2,3) cast(f32)
// CHECK-SAME: divide($v0,axis=2)" %arg0 with(%arg1 : tensor<3xf32>)
// CHECK-NEXT: return
func.func @front_end(%x: tensor<8x4xf16>, %s: tensor<3xf32>) -> tensor<4x2x3xf32> {
  %zero = arith.constant 0.0 : f16
  %0 = tensor.extract_slice %x[2, 0] [2, 3] [2, 1] : tensor<8x4xf16> to tensor<2x3xf16>
  %1 = tensor.pad %0 low[1, 0] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f16
  } : tensor<2x3xf16> to tensor<4x3xf16>
  %halves = tensor.empty() : tensor<4x2x3xf16>
  %2 = linalg.broadcast ins(%1 : tensor<4x3xf16>) outs(%halves : tensor<4x2x3xf16>) dimensions = [1]
  %singles = tensor.empty() : tensor<4x2x3xf32>
  %3 = linalg.generic {indexing_maps = [affine_map<(a, b, c) -> (a, b, c)>,
                                        affine_map<(a, b, c) -> (a, b, c)>],
                       iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2 : tensor<4x2x3xf16>) outs(%singles : tensor<4x2x3xf32>) {
  ^bb0(%in: f16, %out: f32):
    %wide = arith.extf %in : f16 to f32
    linalg.yield %wide : f32
  } -> tensor<4x2x3xf32>
  %4 = reaxis.divide %3 by %s along [2] : tensor<4x2x3xf32>, tensor<3xf32>
  return %4 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @a_view_stays_one
// CHECK-NOT: reaxis
func.func @a_view_stays_one(%x: tensor<8xf32>) -> tensor<4xf32> {
  %0 = tensor.extract_slice %x[2] [4] [1] : tensor<8xf32> to tensor<4xf32>
  %1 = math.absf %0 : tensor<4xf32>
  return %1 : tensor<4xf32>
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the text must be the arguments of one slice}}
  %y = reaxis.slice %x ":) flip(0" : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xi8>) {
  // expected-error @+1 {{i8 cannot hold that value}}
  %y = reaxis.pad %x "(1,1), value=300" : tensor<4xi8> -> tensor<6xi8>
  return
}

// -----

func.func @f(%x: tensor<4x3xf16>, %s: tensor<3xf16>) {
  // expected-error @+1 {{the values must be f32[3], not f16[3]}}
  %y = reaxis.divide %x by %s along [1] : tensor<4x3xf16>, tensor<3xf16>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the steps name 1 operands, but 0 are given}}
  %y = reaxis.fused "scale($s, axis=0)" %x : tensor<4xf32> -> tensor<4xf32>
  return
}

// -----

func.func @f(%x: tensor<4xf32>) {
  // expected-error @+1 {{the dialect has no tensors of bytes3}}
  %y = reaxis.fused "slice(:3) bitcast(bytes3) bitcast(f32)" %x : tensor<4xf32> -> tensor<3xf32>
  return
}
