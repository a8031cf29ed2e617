#ifndef REAXIS_TENSOR_PASSES_TD
#define REAXIS_TENSOR_PASSES_TD

include "mlir/Pass/PassBase.td"

def ImportPass : Pass<"reaxis-import"> {
  let summary = "Turns upstream's layout ops into reaxis ops";
  let description = [{
    Converts these ops on tensors, and leaves all others alone:

    - `linalg.transpose`
    - `linalg.pack` with no padding value or a constant one, and `linalg.unpack` whose tiled axes are
      static
    - `linalg.broadcast` along static axes, and a `linalg.generic` that only moves one tensor's
      elements, or casts them with one `arith` op
    - `tensor.pad` by constant widths and a constant value
    - `tensor.extract_slice` at constant places, if it follows a step or only steps read it
    - `tensor.insert_slice` at constant places into a constant fill, which must be 0 unless the
      strides are 1
    - `tosa.transpose`, `tosa.reverse`, and `tosa.reshape` to a constant shape
    - `tensor.expand_shape` and `tensor.collapse_shape`

    An op whose types the dialect does not take stays too, and so does one on 4-bit elements, whose
    buffers a later pass may pack.

    The dialect's ops have no `outs`, so it is dropped. But where it is what a loop carries, or a slice
    that is then inserted into a tensor, the op becomes a `linalg.transpose` with the attribute
    `reaxis.in_place`. `reaxis-to-buffers` turns that into a `reaxis.copy` straight into the buffer of
    `outs`, or leaves it to upstream's loops if a stride is dynamic.
  }];
  let dependentDialects = ["::mlir::reaxis::ReaxisDialect"];
}

def AdjointPass : Pass<"reaxis-adjoint", "::mlir::ModuleOp"> {
  let summary = "Adds the gradient function of each function";
  let description = [{
    `@f_adjoint` takes the gradient of each result of `@f`, then the arguments of `@f` that are not
    tensors or are only the values of arithmetic, then the dynamic extents of the other tensors. It
    returns the gradient of each of those. Where a value is used more than once, the contributions are added.

    The results of `@f` must come from its arguments and from constants through reaxis ops,
    `arith.addf`, `linalg.add` and `tensor.cast`, on floats or complex numbers. Anything else is an
    error, as is an extent that depends on the elements of a tensor. Run `--inline` first for calls,
    and `--reaxis-import` for upstream's layout ops.

    `reaxis.round`, `reaxis.clip` and `reaxis.bitcast` have no gradient. Where an extent of a gradient
    does not follow from the one before, as for a slice of a dynamic axis, it is built from `tensor` ops.
  }];
  let options = [
    ListOption<"functions", "functions", "std::string", "The functions to differentiate (default: all)">
  ];
  let dependentDialects = ["::mlir::linalg::LinalgDialect", "::mlir::complex::ComplexDialect"];
}

def FusePass : Pass<"reaxis-fuse"> {
  let summary = "Joins each chain of steps into one reaxis.fused";
  let description = [{
    A chain ends at a tensor with several uses, and at a dynamic reshape whose extents cannot be
    traced to those of the chain's source. `one-shot-bufferize` then turns each fused op, and each
    step that is left, into `reaxis.copy` ops; a reshape on its own becomes a view.
  }];
  let dependentDialects = ["::mlir::reaxis::ReaxisDialect"];
}

def ToUpstreamPass : Pass<"reaxis-to-upstream"> {
  let summary = "Lowers the tensor level to linalg and tensor ops";
  let description = [{
    The reference lowering: each step becomes `linalg.transpose`, `linalg.generic` or
    `tensor.reshape`. Nothing is fused or planned.
  }];
  let dependentDialects = ["::mlir::linalg::LinalgDialect", "::mlir::complex::ComplexDialect",
                           "::mlir::math::MathDialect", "::mlir::scf::SCFDialect"];
}

#endif // REAXIS_TENSOR_PASSES_TD
