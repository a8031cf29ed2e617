#ifndef REAXIS_TENSOR_OPS_TD
#define REAXIS_TENSOR_OPS_TD

include "dialects/IR/Dialect.td"
include "dialects/IR/StepInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Reaxis_Tensor : Type<CPred<"::mlir::reaxis::isSupportedTensor($_self)">,
    "ranked tensor of i1, complex<f32>, complex<f64>, or integers or floats of 8, 16, 32, 64 or "
    "128 bits, with no encoding", "::mlir::RankedTensorType">;

def Reaxis_AllBytes : Type<CPred<"$_self == ::mlir::reaxis::getBytesType($_self.getContext())">,
                           "memref<?xi8>", "::mlir::MemRefType">,
                      BuildableType<"::mlir::reaxis::getBytesType($_builder.getContext())">;

def Reaxis_Axes : ConfinedAttr<DenseI64ArrayAttr, [DenseArrayNonNegative<DenseI64ArrayAttr>]>;

class Reaxis_TensorOp<string mnemonic, list<Trait> traits = []>
    : Reaxis_Op<mnemonic, traits # [Pure,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface, ["reifyResultShapes"]>]> {
  let results = (outs Reaxis_Tensor:$result);
  let hasVerifier = 1;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder, ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      shapes.push_back(buildResultShape(builder, *this));
      return ::mlir::success();
    }
  }];
}

class Reaxis_StepOp<string mnemonic, list<Trait> traits = []>
    : Reaxis_TensorOp<mnemonic, traits # [DeclareOpInterfaceMethods<Reaxis_StepInterface>]> {
  let hasFolder = 1;
}

def Reaxis_PermuteOp : Reaxis_StepOp<"permute"> {
  let summary = "Reorders the axes of a tensor";
  let description = [{
    Axis `i` of the result is axis `axes[i]` of the source, as in NumPy.

    ```mlir
    %y = reaxis.permute %x [2, 0, 1] : tensor<2x?x4xf32> -> tensor<4x2x?xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, Reaxis_Axes:$axes);
  let assemblyFormat = "$source $axes attr-dict `:` type($source) `->` type($result)";
  let builders = [OpBuilder<(ins "Value":$source, "ArrayRef<int64_t>":$axes)>];
}

def Reaxis_FlipOp : Reaxis_StepOp<"flip", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Reverses the order of the elements along some axes";
  let description = [{
    With no axes the result is the source.

    ```mlir
    %y = reaxis.flip %x [0, 2] : tensor<2x3x4xi32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, Reaxis_Axes:$axes);
  let assemblyFormat = "$source $axes attr-dict `:` type($source)";
}

def Reaxis_ReshapeOp : Reaxis_StepOp<"reshape", [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Gives the elements of a tensor, in row-major order, another shape";
  let description = [{
    `extents` has one value for each `?` of the result. The behaviour is undefined if the number of
    elements turns out to differ.

    ```mlir
    %y = reaxis.reshape %x : tensor<6x4xf32> -> tensor<2x12xf32>
    %z = reaxis.reshape %w extents(%rows) : tensor<?x64xf32> -> tensor<?x8x8xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, Variadic<Index>:$extents);
  let assemblyFormat = [{
    $source (`extents` `(` $extents^ `)`)? attr-dict `:` type($source) `->` type($result)
  }];
  let builders = [OpBuilder<(ins "Value":$source, "ArrayRef<OpFoldResult>":$shape)>];
}

def Reaxis_CastOp : Reaxis_StepOp<"cast"> {
  let summary = "Converts each element to another type";
  let description = [{
    A cast to a float rounds once, to nearest even. A float becomes an integer by truncating and
    saturating, with NaN going to 0. An integer becomes another by wrapping; a signless one counts
    as signed. A cast to `i1` tests for non-zero. Complex casts only to complex.

    ```mlir
    %y = reaxis.cast %x : tensor<3x640xui8> -> tensor<3x640xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def Reaxis_ScaleOp : Reaxis_StepOp<"scale", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Multiplies each element by a constant";
  let description = [{
    The product is taken in `f32` for `f16`, `bf16`, `f32` and `complex<f32>`, otherwise in `f64`,
    and is then cast back. As in `arith`, the sign and payload of a resulting NaN are not specified.

    ```mlir
    %y = reaxis.scale %x by 0.5 : tensor<8xf16>
    %z = reaxis.scale %w by 0.0 imaginary 1.0 : tensor<8xcomplex<f32>>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, F64Attr:$real, OptionalAttr<F64Attr>:$imaginary);
  let assemblyFormat = [{
    $source `by` $real (`imaginary` $imaginary^)? attr-dict `:` type($source)
  }];
  let builders = [OpBuilder<(ins "Value":$source, "std::complex<double>":$factor)>];
  let extraClassDeclaration = [{
    std::complex<double> getFactor();
  }];
}

def Reaxis_ConjugateOp : Reaxis_StepOp<"conjugate", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Negates the imaginary part of each element";
  let description = [{
    A real tensor stays as it is.

    ```mlir
    %y = reaxis.conjugate %x : tensor<8xcomplex<f32>>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Reaxis_FusedOp : Reaxis_TensorOp<"fused"> {
  let summary = "Applies several steps with no tensor between them";
  let description = [{
    `steps` is the text of a request without its type, in which `?0`, `?1` and so on are the dynamic
    extents of the source. The op bufferises to as few copies as will do, usually one.

    ```mlir
    %y = reaxis.fused "flip(2) permute(2,0,1) cast(f32)" %x
        : tensor<?x640x3xui8> -> tensor<3x?x640xf32>
    ```
  }];
  let arguments = (ins StrAttr:$steps, Reaxis_Tensor:$source);
  let assemblyFormat = "$steps $source attr-dict `:` type($source) `->` type($result)";
}

def Reaxis_BytesOp : Reaxis_Op<"bytes", [Pure, ViewLikeOpInterface]> {
  let summary = "Views a buffer as bytes";
  let description = [{
    The view runs from the first element of the source to the end of its last, gaps included. It is
    how a typed buffer reaches `reaxis.copy`.

    ```mlir
    %bytes = reaxis.bytes %buffer : memref<4x?xf32>
    ```
  }];
  let arguments = (ins AnyStridedMemRef:$source);
  let results = (outs Reaxis_AllBytes:$result);
  let assemblyFormat = "$source attr-dict `:` type($source)";
  let extraClassDeclaration = [{
    Value getViewSource() { return getSource(); }
  }];
  let hasVerifier = 1;
}

#endif // REAXIS_TENSOR_OPS_TD
