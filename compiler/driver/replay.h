// Takes back in what `explain` prints.

#pragma once

#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/request.h"

namespace reaxis::compiler {

/// The same movement with no opaque type, which MLIR lacks: an element becomes an integer, or else
/// a last axis of bytes. Strides are dropped, as tensors have none.
core::Request as_tensor_request(const core::Request &request);

/// A function `@request` that has one tensor op for each step. After the tensor it takes
/// the value of each symbol, if those cannot be read from the tensor's extents.
std::string write_tensor_function(const core::Request &request);

enum class KernelLanguage {
  mlir, ///< A module with a function `@kernel`, from the buffer level down to the LLVM dialect.
  llvm, ///< LLVM IR with a core::KernelFunction `@reaxis_kernel`.
};

/// Compiles `text` exactly as the JIT would from that stage on.
core::Kernel compile_text(std::string_view text, KernelLanguage language,
                          const core::Target &target);

} // namespace reaxis::compiler
