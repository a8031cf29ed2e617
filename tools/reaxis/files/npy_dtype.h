// NumPy's dtypes, in the spellings that the header of a .npy file may use.

#pragma once

#include "runtime/core/request/request.h"
#include "tools/reaxis/files/python_literal.h"

namespace reaxis::cli {

struct NpyType {
  std::string descr;    ///< A Python literal.
  bool is_utf8 = false; ///< Of that text, which is otherwise Latin-1.
  /// Opaque for whatever Reaxis has no arithmetic on: strings, dates, records and the like. Then it
  /// may have no bytes at all.
  core::ElementType element;
  bool is_big_endian = false; ///< Of a number.
};

/// The type of each element of an array with this `descr`. Throws core::Error if there is none.
NpyType read_npy_type(const PythonLiteral &descr, bool array_is_empty);
/// Of an array, or of a field that is one.
std::vector<int64_t> read_npy_shape(const PythonLiteral &shape);

/// The little-endian dtype of `element`. NumPy has no bf16, so like ml_dtypes it is two raw bytes.
NpyType npy_type(core::ElementType element);

} // namespace reaxis::cli
