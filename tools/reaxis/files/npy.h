// NumPy's .npy format, versions 1 to 3.

#pragma once

#include "tools/reaxis/files/npy_dtype.h"

namespace reaxis::cli {

struct NpyHeader {
  NpyType type;
  std::vector<int64_t> shape;
  bool fortran_order = false;
  size_t data_offset_bytes = 0;
  size_t data_bytes = 0;

  /// Absent for row-major order.
  std::optional<core::Strides> strides_bytes() const;
  /// Throws core::Error if a file of this size ends before the data does.
  void check_fits(size_t file_bytes) const;
};

struct NpyArray : NpyHeader {
  std::string_view data; ///< Within the parsed bytes.
};

inline constexpr std::string_view npy_magic = "\x93NUMPY";
/// Enough of the start of a file for `npy_data_offset`.
inline constexpr size_t npy_preamble_bytes = 12;

/// These three take the start of a file, and throw core::Error unless it is that of an array of a
/// fixed-size type. Like NumPy, they pay no heed to what follows the array.
size_t npy_data_offset(std::string_view bytes);
NpyHeader parse_npy_header(std::string_view bytes);
NpyArray parse_npy(std::string_view bytes);

/// All that comes before the data of a row-major array, in the oldest version that can hold it.
std::string npy_header(const NpyType &type, std::span<const int64_t> shape);

} // namespace reaxis::cli
