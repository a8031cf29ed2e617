// RUN: reaxis-opt --split-input-file --verify-diagnostics %s

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permute: axis 2 is out of range for rank 2}}
  %y = reaxis.permute %x [0, 2] : tensor<2x3xf32> -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permute: axis 1 is repeated}}
  %y = reaxis.permute %x [1, 1] : tensor<2x3xf32> -> tensor<3x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{permute: axis 0 is missing}}
  %y = reaxis.permute %x [1] : tensor<2x3xf32> -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{non-negative}}
  %y = reaxis.permute %x [-1, 0] : tensor<2x3xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%x: tensor<?x3xf32>) {
  // expected-error @+1 {{yields 'tensor<3x?xf32>', not 'tensor<?x3xf32>'}}
  %y = reaxis.permute %x [1, 0] : tensor<?x3xf32> -> tensor<?x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{yields 'tensor<3x2xf32>', not 'tensor<3x2xi32>'}}
  %y = reaxis.permute %x [1, 0] : tensor<2x3xf32> -> tensor<3x2xi32>
  return
}

// -----

func.func @f(%x: tensor<8xi3>) {
  // expected-error @+1 {{must be ranked tensor of i1}}
  %y = reaxis.flip %x [0] : tensor<8xi3>
  return
}

// -----

func.func @f(%x: tensor<8xf32, "sparse">) {
  // expected-error @+1 {{with no encoding}}
  %y = reaxis.flip %x [0] : tensor<8xf32, "sparse">
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{flip: axis 0 is repeated}}
  %y = reaxis.flip %x [0, 0] : tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{flip: axis 3 is out of range for rank 2}}
  %y = reaxis.flip %x [3] : tensor<2x3xf32>
  return
}

// -----

func.func @f(%x: tensor<4611686018427387904x4xf32>) {
  // expected-error @+1 {{overflow}}
  %y = reaxis.flip %x [0] : tensor<4611686018427387904x4xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot change the size}}
  %y = reaxis.reshape %x : tensor<2x3xf32> -> tensor<7xf32>
  return
}

// -----

func.func @f(%x: tensor<?x3xf32>) {
  // expected-error @+1 {{needs 1 extents but is given 0}}
  %y = reaxis.reshape %x : tensor<?x3xf32> -> tensor<?xf32>
  return
}

// -----

func.func @f(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{have same element type}}
  %y = reaxis.reshape %x : tensor<2x3xf32> -> tensor<6xi32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{both types must be real, or both complex}}
  %y = reaxis.cast %x : tensor<2xf32> -> tensor<2xcomplex<f32>>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{yields 'tensor<2xf16>', not 'tensor<3xf16>'}}
  %y = reaxis.cast %x : tensor<2xf32> -> tensor<3xf16>
  return
}

// -----

func.func @f(%x: tensor<2xf8E8M0FNU>) {
  // expected-error @+1 {{opaque type}}
  %y = reaxis.cast %x : tensor<2xf8E8M0FNU> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf8E8M0FNU>) {
  // expected-error @+1 {{yields 'tensor<2xf8E8M0FNU>', not 'tensor<2xf8E3M4>'}}
  %y = reaxis.cast %x : tensor<2xf8E8M0FNU> -> tensor<2xf8E3M4>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{a complex factor cannot scale f32}}
  %y = reaxis.scale %x by 1.0 imaginary 2.0 : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{the factor must be finite}}
  %y = reaxis.scale %x by 0x7FF0000000000000 : tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xi128>) {
  // expected-error @+1 {{opaque type}}
  %y = reaxis.conjugate %x : tensor<2xi128>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{expected a step}}
  %y = reaxis.fused "flip(0) twirl()" %x : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{yields 'tensor<2xf16>', not 'tensor<2xf32>'}}
  %y = reaxis.fused "flip(0) cast(f16)" %x : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{cannot give a tensor strides}}
  %y = reaxis.fused "flip(0) into{8}" %x : tensor<2xf32> -> tensor<2xf32>
  return
}

// -----

func.func @f(%x: tensor<2xf32>) {
  // expected-error @+1 {{the steps name the type f32[3], but the source is f32[2]}}
  %y = reaxis.fused "f32[3] flip(0)" %x : tensor<2xf32> -> tensor<3xf32>
  return
}

// -----

func.func @f(%x: memref<2xi3>) {
  // expected-error @+1 {{does not know the size of 'i3'}}
  %y = reaxis.bytes %x : memref<2xi3>
  return
}

// -----

func.func @f(%x: memref<2xf32, 1>) {
  // expected-error @+1 {{default memory space}}
  %y = reaxis.bytes %x : memref<2xf32, 1>
  return
}
