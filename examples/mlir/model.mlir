// relu(transpose(x)), in upstream's dialects.
func.func @model(%x: tensor<512x256xf32>) -> tensor<256x512xf32> {
  %empty = tensor.empty() : tensor<256x512xf32>
  %moved = linalg.transpose ins(%x : tensor<512x256xf32>) outs(%empty : tensor<256x512xf32>)
      permutation = [1, 0]
  %zero = arith.constant 0.0 : f32
  %y = linalg.map ins(%moved : tensor<256x512xf32>) outs(%moved : tensor<256x512xf32>)
      (%element: f32, %unused: f32) {
    %clipped = arith.maximumf %element, %zero : f32
    linalg.yield %clipped : f32
  }
  return %y : tensor<256x512xf32>
}
