#ifndef REAXIS_DIALECT_TD
#define REAXIS_DIALECT_TD

include "mlir/IR/OpBase.td"

def Reaxis_Dialect : Dialect {
  let name = "reaxis";
  let cppNamespace = "::mlir::reaxis";
  let summary = "Changes to the layout of a tensor";
  let description = [{
    The dialect has three levels. On tensors, one op stands for each step of a request. On
    buffers, one op copies a whole loop nest. On registers it needs no ops of its own: tiles become
    shuffles of the `vector` dialect.
  }];

  let hasCanonicalizer = 1;
  let hasConstantMaterializer = 1;

  // Each level registers itself from the file that defines it.
  let extraClassDeclaration = [{
  private:
    void registerTensorOps();
    void registerBufferOps();
  }];
}

class Reaxis_Op<string mnemonic, list<Trait> traits = []> : Op<Reaxis_Dialect, mnemonic, traits>;

#endif // REAXIS_DIALECT_TD
