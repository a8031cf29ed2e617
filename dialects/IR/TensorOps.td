#ifndef REAXIS_TENSOR_OPS_TD
#define REAXIS_TENSOR_OPS_TD

include "dialects/IR/Dialect.td"
include "dialects/IR/StepInterface.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "mlir/Interfaces/ViewLikeInterface.td"

def Reaxis_Tensor : Type<CPred<"::mlir::reaxis::isSupportedTensor($_self)">,
    "ranked tensor of i1, complex<f32>, complex<f64>, or integers or floats of 4, 8, 16, 32, 64 or "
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
    ::llvm::LogicalResult $cppClass::verify() { return verifyTensorOp(*this); }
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
    as signed. A cast to `i1` tests for non-zero, and one to `f8E4M3FN`, `f8E5M2` or `f4E2M1FN`
    saturates. Complex casts only to complex.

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
    The product is taken in `f32` for floats of up to 32 bits and `complex<f32>`, otherwise in `f64`,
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

// A step whose arguments are spelled as in a request.
class Reaxis_SpelledOp<string mnemonic>
    : Reaxis_StepOp<mnemonic, [AllElementTypesMatch<["source", "result"]>]> {
  let arguments = (ins Reaxis_Tensor:$source, StrAttr:$spelling);
  let assemblyFormat = "$source $spelling attr-dict `:` type($source) `->` type($result)";
}

def Reaxis_SliceOp : Reaxis_SpelledOp<"slice"> {
  let summary = "Takes part of a tensor, by NumPy's basic indexing";
  let description = [{
    Bounds clamp, on dynamic axes too, and an integer drops its axis.

    ```mlir
    %y = reaxis.slice %x "16:240, ::-2, 0" : tensor<256x?x3xi8> -> tensor<224x?xi8>
    ```
  }];
}

def Reaxis_UnsliceOp : Reaxis_SpelledOp<"unslice"> {
  let summary = "Puts a tensor among zeros, where a slice of the result lies";
  let description = [{
    It is the adjoint of `reaxis.slice`. A dynamic axis must be taken whole.

    ```mlir
    %y = reaxis.unslice %x ":, 1::2" : tensor<?x4xf32> -> tensor<?x8xf32>
    ```
  }];
}

def Reaxis_PadOp : Reaxis_SpelledOp<"pad"> {
  let summary = "Adds borders, of one value or of the tensor's own elements";
  let description = [{
    It takes all that a request's [`pad`](requests.md#steps) does.

    ```mlir
    %y = reaxis.pad %x "(0,0), (1,2), value=114" : tensor<?x4xi8> -> tensor<?x7xi8>
    %z = reaxis.pad %x "to=(640,640), align=center" : tensor<?x4xi8> -> tensor<640x640xi8>
    ```
  }];
}

def Reaxis_PadToOp : Reaxis_SpelledOp<"pad_to"> {
  let summary = "Pads the end of an axis to a multiple";
  let description = [{
    ```mlir
    %y = reaxis.pad_to %x "16, axis=1" : tensor<2x58xf32> -> tensor<2x64xf32>
    ```
  }];
}

def Reaxis_UnpadOp : Reaxis_SpelledOp<"unpad"> {
  let summary = "Adds each element of the borders to the one that a pad would have copied there";
  let description = [{
    It is the adjoint of a `reaxis.pad` with a mode, and adds in a [fixed order](requests.md#sums).

    ```mlir
    %y = reaxis.unpad %x "(1,2), mode=reflect" : tensor<7xf32> -> tensor<4xf32>
    ```
  }];
}

def Reaxis_RollOp : Reaxis_StepOp<"roll", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Shifts the elements along some axes, round their ends";
  let description = [{
    ```mlir
    %y = reaxis.roll %x by [-3, -3] along [1, 2] : tensor<8x56x56x96xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, DenseI64ArrayAttr:$shifts, Reaxis_Axes:$axes);
  let assemblyFormat = "$source `by` $shifts `along` $axes attr-dict `:` type($source)";
}

def Reaxis_BroadcastOp : Reaxis_StepOp<"broadcast", [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Copies a tensor along new leading axes, and along those of extent 1";
  let description = [{
    A dynamic axis of the result keeps the extent that it has in the source.

    ```mlir
    %y = reaxis.broadcast %x : tensor<1x?xf32> -> tensor<8x4x?xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

def Reaxis_RepeatOp : Reaxis_StepOp<"repeat", [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Repeats each index of an axis";
  let description = [{
    ```mlir
    %y = reaxis.repeat %x 4 along 1 : tensor<1x8x?xbf16> -> tensor<1x32x?xbf16>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, I64Attr:$count, I64Attr:$axis);
  let assemblyFormat = [{
    $source $count `along` $axis attr-dict `:` type($source) `->` type($result)
  }];
}

def Reaxis_SumOp : Reaxis_StepOp<"sum", [AllElementTypesMatch<["source", "result"]>]> {
  let summary = "Adds along some axes, and drops them";
  let description = [{
    It is the adjoint of `reaxis.broadcast` and `reaxis.repeat`, and adds in a
    [fixed order](requests.md#sums).

    ```mlir
    %y = reaxis.sum %x [0] : tensor<4x?xf32> -> tensor<?xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, Reaxis_Axes:$axes);
  let assemblyFormat = "$source $axes attr-dict `:` type($source) `->` type($result)";
}

def Reaxis_BitcastOp : Reaxis_StepOp<"bitcast"> {
  let summary = "Reads the same bytes as another type";
  let description = [{
    The last extent changes with the width. Neither type is `i1`. A byte is two 4-bit elements, the
    first in its low bits.

    ```mlir
    %y = reaxis.bitcast %x : tensor<2x8xi8> -> tensor<2x2xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($result)";
}

class Reaxis_CombineOp<string mnemonic>
    : Reaxis_StepOp<mnemonic, [AllTypesMatch<["source", "result"]>]> {
  let description = !subst("OP", mnemonic, [{
    `values` has one number for each index of `axes`, in the type in which `reaxis.scale` computes.

    ```mlir
    %y = reaxis.OP %x by %v along [0] : tensor<3x8xf16>, tensor<3xf32>
    ```
  }]);
  let arguments = (ins Reaxis_Tensor:$source, Reaxis_Tensor:$values, Reaxis_Axes:$axes);
  let assemblyFormat = [{
    $source `by` $values `along` $axes attr-dict `:` type($source) `,` type($values)
  }];
}

def Reaxis_MultiplyOp : Reaxis_CombineOp<"multiply"> {
  let summary = "Multiplies each element by a real number";
}
def Reaxis_DivideOp : Reaxis_CombineOp<"divide"> {
  let summary = "Divides each element by a real number";
}
def Reaxis_OffsetOp : Reaxis_CombineOp<"offset"> {
  let summary = "Adds a real number to each element";
}
def Reaxis_SubtractOp : Reaxis_CombineOp<"subtract"> {
  let summary = "Takes a real number from each element";
}

def Reaxis_ClipOp : Reaxis_StepOp<"clip", [AllTypesMatch<["source", "result"]>,
                                           AllTypesMatch<["low", "high"]>]> {
  let summary = "Holds each element between two bounds";
  let description = [{
    The bounds are as the values of `reaxis.multiply`. A NaN stays one.

    ```mlir
    %y = reaxis.clip %x between %low, %high along [] : tensor<3x8xf32>, tensor<f32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source, Reaxis_Tensor:$low, Reaxis_Tensor:$high,
                       Reaxis_Axes:$axes);
  let assemblyFormat = [{
    $source `between` $low `,` $high `along` $axes attr-dict `:` type($source) `,` type($low)
  }];
}

def Reaxis_RoundOp : Reaxis_StepOp<"round", [AllTypesMatch<["source", "result"]>]> {
  let summary = "Rounds each element to the nearest integer, or the even one";
  let description = [{
    ```mlir
    %y = reaxis.round %x : tensor<8xf32>
    ```
  }];
  let arguments = (ins Reaxis_Tensor:$source);
  let assemblyFormat = "$source attr-dict `:` type($source)";
}

def Reaxis_FusedOp : Reaxis_TensorOp<"fused"> {
  let summary = "Applies several steps with no tensor between them";
  let description = [{
    `steps` is the text of a request without its type, in which `?0`, `?1` and so on are the dynamic
    extents of the source. `values` are its `$` operands, in the order in which it first names them.
    The op bufferises to as few copies as will do, and makes no tensor between them that it can avoid.

    ```mlir
    %y = reaxis.fused "flip(2) permute(2,0,1) cast(f32)" %x
        : tensor<?x640x3xui8> -> tensor<3x?x640xf32>
    ```
  }];
  let arguments = (ins StrAttr:$steps, Reaxis_Tensor:$source, Variadic<Reaxis_Tensor>:$values);
  let assemblyFormat = [{
    $steps $source (`with` `(` $values^ `:` type($values) `)`)? attr-dict
    `:` type($source) `->` type($result)
  }];
  let builders = [OpBuilder<(ins "Type":$result, "StringRef":$steps, "Value":$source), [{
    build($_builder, $_state, result, steps, source, ValueRange());
  }]>];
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
