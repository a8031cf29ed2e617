// NumPy arrays as the C API sees them. Only array.cpp knows NumPy's own API.

#pragma once

#include "python/src/half_bytes.h"

#include <nanobind/nanobind.h>

namespace reaxis::python {

namespace nb = nanobind;

/// Must come before any other use of this file.
void import_numpy();

/// Keeps an array of a fixed-size dtype alive. Using and destroying it needs the GIL.
class Array {
public:
  /// Anything that can be viewed as an array, or else turned into one.
  static Array input(nb::handle object);
  /// Anything that can be viewed as a writable array with this dtype.
  static Array output(nb::handle object, nb::handle dtype, const char *name = "out");
  /// Row-major, and aligned to a cache line.
  static Array allocate(nb::handle dtype, std::span<const int64_t> shape);

  nb::handle dtype() const;
  void *data() const;
  int64_t element_bytes() const;
  std::span<const int64_t> shape() const;
  std::span<const int64_t> strides_bytes() const;
  bool is_row_major() const;

  /// With its elements taken to be `type`, which must be as wide.
  Tensor tensor(DType type) const {
    return {data(), type, shape().size(), shape().data(),
            is_row_major() ? nullptr : strides_bytes().data()};
  }
  /// The same, but 4-bit elements have `shape`, and are all the bytes of a contiguous array.
  Tensor tensor(DType type, std::span<const int64_t> shape) const;

  /// Whether their ranges of bytes meet.
  bool may_overlap(const Array &other) const;
  /// The same elements at the same strides, in new memory.
  Array snapshot() const;

  const nb::object &object() const { return object_; }

private:
  explicit Array(nb::object object) : object_(std::move(object)) {}

  nb::object object_;
};

/// Throws if it has a NUL, at which the C API would take it to end.
std::string whole(std::string text);

/// Whether two dtypes are the same for NumPy.
bool same_dtype(nb::handle left, nb::handle right);
/// The dtype for `type`: ml_dtypes' where NumPy has none, uint8 for pairs of 4-bit elements, and
/// raw bytes for an opaque one.
nb::object numpy_dtype(DType type);
/// As NumPy prints it.
nb::str name_of(nb::handle dtype);

/// An array on memory that `owner` keeps alive. Null `strides_bytes` are row-major.
nb::object view_memory(nb::handle owner, void *data, nb::handle dtype,
                       std::span<const int64_t> shape, const int64_t *strides_bytes,
                       bool writable = true);

/// Calls `run(src)`, which returns a status and writes `dst`. If the two overlap it is called with
/// a snapshot instead, which gives NumPy's answer.
template <typename Run>
void run_on_separate_memory(const Array &src, const Array &dst, Run run) {
  const reaxis_status status = run(src);
  // Asking first would slow down every call, and copy views that interleave without touching.
  check(status == REAXIS_ERROR_INPUT && src.may_overlap(dst) ? run(src.snapshot()) : status);
}

} // namespace reaxis::python
