// NumPy arrays as the C API sees them. Only array.cpp knows NumPy's own API.

#pragma once

#include "python/src/half_bytes.h"

#include <nanobind/nanobind.h>

namespace reaxis::python {

namespace nb = nanobind;

/// Must come before any other use of this file.
void import_numpy();

/// Keeps an array of a fixed-size dtype alive. Using and destroying it needs the GIL. It may be in
/// a GPU's memory.
class Array {
public:
  /// Anything that can be viewed as an array, or else turned into one.
  static Array input(nb::handle object);
  /// The input of a call on that GPU. `stream` is None, or CUDA's handle as an integer.
  static Array input_on_gpu(nb::handle object, int gpu_index, nb::handle stream);

  // Each of these is for a call that has this array as its input, and lies in the same memory.

  /// Anything that can be viewed as a writable array with this dtype.
  Array output(nb::handle object, nb::handle dtype, const char *name = "out") const;
  /// Row-major, and aligned to a cache line.
  Array allocate(nb::handle dtype, std::span<const int64_t> shape) const;

  /// The `reaxis._cuda.Launch` of such a call, which is None on the host.
  nb::object launch() const;
  std::optional<int> gpu_index() const;
  void *stream() const;
  /// Waits for such a call on a GPU, if nothing else would order it.
  void finish_call() const;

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

  /// What its user knows it as.
  nb::object object() const { return on_gpu_ ? on_gpu_.attr("tensor") : object_; }

private:
  explicit Array(nb::object object) : object_(std::move(object)) {}

  /// From an array of NumPy's, or a `reaxis._cuda.DeviceArray`.
  static Array viewing(nb::object array);
  nb::object ask_launch(const char *method, const auto &...arguments) const;

  /// On a GPU it only describes the memory, and so must never reach Python's code.
  nb::object object_;
  nb::object on_gpu_;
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

/// Calls `run(src)`, which returns a status and writes `dst`. If the two overlap on the host, it is
/// called with a snapshot instead, which gives NumPy's answer.
template <typename Run>
void run_on_separate_memory(const Array &src, const Array &dst, Run run) {
  const reaxis_status status = run(src);
  // Asking first would slow down every call, and copy views that interleave without touching.
  check(status == REAXIS_ERROR_INPUT && !src.gpu_index() && src.may_overlap(dst)
            ? run(src.snapshot())
            : status);
  src.finish_call();
}

} // namespace reaxis::python
