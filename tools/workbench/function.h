// Compiles an MLIR function of any dialects with the `reaxis-compile` pipeline, and runs it.

#pragma once

#include "runtime/core/request/request.h"

#include <memory>

namespace reaxis::workbench {

struct FunctionOptions {
  std::string file_name = "input"; ///< For messages.
  std::string function;            ///< May be empty if the module has one public function.
  std::string first_passes;        ///< A pass pipeline to run before all else.
  std::string lowering = "reaxis"; ///< With `tile`, an option of `reaxis-compile`.
  int64_t tile = 8;
};

/// A dense, row-major tensor.
struct TensorView {
  void *data;
  std::span<const int64_t> shape;
};

/// The symbols in each type only mark its dynamic extents.
struct Signature {
  std::vector<core::TensorType> inputs;
  std::vector<core::TensorType> outputs;
  size_t index_count = 0;
  /// Whether the function is on memrefs, the last of which is then its output.
  bool takes_buffers = false;
};

class Function {
public:
  virtual ~Function() = default;

  virtual const Signature &signature() const = 0;

  /// `tensors` are the inputs and then the outputs, and must fit the signature. `indices` are the
  /// function's arguments of type `index`.
  virtual void run(std::span<const TensorView> tensors,
                   std::span<const int64_t> indices = {}) const = 0;
};

/// Throws core::Error with MLIR's diagnostics. The caller owns the result. The name is not mangled
/// so that the CLI can load this library, and libMLIR with it, only when it is needed.
extern "C" Function *reaxis_compile_function(std::string_view text, const FunctionOptions &options);

} // namespace reaxis::workbench
