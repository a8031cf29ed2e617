// NumPy's .npy format, versions 1 to 3.

#pragma once

#include "runtime/core/request.h"

namespace reaxis::cli {

/// A NumPy dtype.
struct NpyType {
  std::string descr;    ///< The Python literal, as the header has it.
  bool is_utf8 = false; ///< Of that text, which is otherwise Latin-1.
  /// Opaque for whatever Reaxis has no arithmetic on: strings, dates, records and the like.
  core::ElementType element;
  bool is_big_endian = false; ///< Of a number.
};

struct NpyArray {
  NpyType type;
  std::vector<int64_t> shape;
  bool fortran_order = false;
  std::string_view data; ///< Within the parsed bytes.

  /// Absent for row-major order.
  std::optional<core::Strides> strides_bytes() const;
};

/// Throws core::Error unless `bytes` are exactly one array of a fixed-size type.
NpyArray parse_npy(std::string_view bytes);

/// The little-endian dtype of `element`. NumPy has no bf16, so like ml_dtypes it is two raw bytes.
NpyType npy_type(core::ElementType element);

/// All that comes before the data of a row-major array, in the oldest version that can hold it.
std::string npy_header(const NpyType &type, std::span<const int64_t> shape);

} // namespace reaxis::cli
