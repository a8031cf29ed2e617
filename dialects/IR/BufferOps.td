#ifndef REAXIS_BUFFER_OPS_TD
#define REAXIS_BUFFER_OPS_TD

include "dialects/IR/Dialect.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Reaxis_Bytes : MemRefRankOf<[I8], [1]>;

def Reaxis_CopyOp : Reaxis_Op<"copy", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = "Moves one element for each point of a loop nest";
  let description = [{
    `problem` is the nest, in the text that `reaxis explain` prints: each loop is
    `extent:source stride:destination stride`, in bytes. The offsets locate the lowest byte that the
    nest touches in each buffer. `extents` gives the value of each `?` symbol, and `factors` the real
    and imaginary part of each factor of the arithmetic. What is read must not overlap what is
    written.

    ```mlir
    reaxis.copy "bytes4 [32:4:256, 64:128:4]" from %src[%c0] to %dst[%c0]
        : memref<?xi8>, memref<?xi8>
    ```

    `with(%values[%offset], ...)` locates the lowest byte of each operand of the arithmetic, in
    buffers of the type `memref<?xi8>`.

    A copy passes through three states:

    - With no further attribute it is waiting for `reaxis-plan`.
    - With a `schedule` it is waiting for `reaxis-tile`, or if its target is a GPU for `reaxis-to-gpu`.
    - With `vector_bytes` it is one tile, of constant extents, which `reaxis-vectorise` unrolls into
      vectors of at most that width. If it is also `nontemporal`, every run of its destination is
      made of whole, aligned cache lines, and a `reaxis.fence` must follow before they are read.

    With `tasks(%first, %end)` the copy does only that part of its work and returns how many tasks
    there are. Tasks write disjoint bytes, and those that do not exist are skipped.

    A scheduled copy may have `alternatives`, which are more schedules. A third operand of `tasks`
    then picks one: 0 or less for `schedule`, 1 for the first alternative, and so on up to the last.
    Each has tasks of its own.
  }];

  let arguments = (ins
    StrAttr:$problem,
    Arg<Reaxis_Bytes, "the source">:$src,
    Index:$src_offset,
    Arg<Reaxis_Bytes, "the destination">:$dst,
    Index:$dst_offset,
    Variadic<Index>:$extents,
    Arg<Variadic<AnyTypeOf<[F64, Reaxis_Bytes, Index]>>,
        "the factors, and then the buffer and the offset of each operand">:$values,
    Variadic<Index>:$tasks,
    OptionalAttr<StrAttr>:$schedule,
    OptionalAttr<I64Attr>:$vector_bytes,
    UnitAttr:$nontemporal,
    OptionalAttr<StrArrayAttr>:$alternatives);
  let results = (outs Optional<Index>:$task_count);

  let assemblyFormat = [{
    $problem `from` $src `[` $src_offset `]` `to` $dst `[` $dst_offset `]`
    (`extents` `(` $extents^ `)`)? `` custom<Values>($values, type($values))
    (`tasks` `(` $tasks^ `)`)?
    attr-dict `:` type($src) `,` type($dst) (`->` type($task_count)^)?
  }];

  let builders = [
    OpBuilder<(ins "const ::reaxis::core::Problem &":$problem, "Value":$src, "Value":$srcOffset,
                   "Value":$dst, "Value":$dstOffset, CArg<"ValueRange", "{}">:$extents,
                   CArg<"ValueRange", "{}">:$values, CArg<"ValueRange", "{}">:$tasks)>];

  let extraClassDeclaration = [{
    ::reaxis::core::Problem parseProblem();
    /// Its schedule, or one that goes element by element, and then the alternatives.
    std::vector<::reaxis::core::Schedule> parseSchedules();
    OperandRange getFactors();
    /// The buffer and then the offset, for each operand of the arithmetic.
    OperandRange getPlaces() { return getValues().drop_front(getFactors().size()); }
    bool isTile() { return getVectorBytes().has_value(); }
  }];
  let hasVerifier = 1;
}

def Reaxis_FenceOp : Reaxis_Op<"fence", [MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Orders earlier non-temporal stores before later stores";
  let description = [{
    On x86 a release fence does not cover non-temporal stores, so this becomes `sfence` there.

    ```mlir
    reaxis.fence
    ```
  }];
  let assemblyFormat = "attr-dict";
}

class Reaxis_Register<list<int> lengths> : AllOfType<
    [FixedVectorOfRankAndType<[1], [I8]>, FixedVectorOfLength<lengths>],
    "vector of " # !interleave(lengths, " or ") # " bytes", "::mlir::VectorType">;

def Reaxis_LookUpOp : Reaxis_Op<"look_up", [Pure, AllTypesMatch<["codes", "result"]>]> {
  let summary = "Replaces each byte by its entry in a table of 16";
  let description = [{
    A shuffle whose mask is data: `pshufb` on x86, from SSSE3 on, and `tbl` on AArch64. A code above
    15 gives an unspecified byte.

    ```mlir
    %bytes = reaxis.look_up %table[%codes] : vector<16xi8>, vector<32xi8>
    ```
  }];
  let arguments = (ins Reaxis_Register<[16]>:$table, Reaxis_Register<[16, 32, 64]>:$codes);
  let results = (outs Reaxis_Register<[16, 32, 64]>:$result);
  let assemblyFormat = "$table `[` $codes `]` attr-dict `:` type($table) `,` type($codes)";
}

#endif // REAXIS_BUFFER_OPS_TD
