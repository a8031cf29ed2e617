// Applies an Epilogue to vectors, one core::Primitive at a time.
//
// Conversions that a Target has no instruction for are spelt out in integer operations, since LLVM
// would call a library for them and a kernel imports nothing.

#pragma once

#include "dialects/Buffer/Emitter.h"

namespace mlir::reaxis {

/// The same bits as a vector of `element`.
Value reinterpret(Emitter &emitter, Value vector, Type element);

/// Takes the bits of some source elements and, if the epilogue accumulates, those of as many in the
/// destination, in vectors of any element type.
Value applyEpilogue(Emitter &emitter, const core::Epilogue &epilogue, Value source,
                    Value destination, ValueRange factors, const core::Target &target);

} // namespace mlir::reaxis
