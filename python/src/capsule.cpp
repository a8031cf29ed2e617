#include "python/src/capsule.h"

#include "python/src/array.h"
#include "python/src/gil.h"

#include <nanobind/stl/vector.h>
#include <reaxis/dlpack.h>

#include <algorithm>
#include <array>

namespace reaxis::python {
namespace {

/// DLManagedTensorVersioned, which DLPack's header lacks before 1.0.
struct VersionedTensor {
  static constexpr uint32_t known_major = 1;
  static constexpr uint64_t read_only = 1, is_copied = 2, is_padded = 4;

  uint32_t major, minor;
  void *manager_ctx;
  void (*deleter)(VersionedTensor *);
  uint64_t flags;
  DLTensor dl_tensor;
};

/// What either kind of capsule holds.
struct Contents {
  nb::object owner; ///< Calls the producer's deleter when it goes.
  DLTensor tensor;
  uint64_t flags = 0;
};

/// Renames the capsule, which tells its producer that calling the deleter is now up to the result.
template <typename Managed>
nb::object take_over(nb::handle capsule, Managed *managed, const char *used_name) {
  nb::capsule owner(managed, [](void *held) noexcept {
    const nb::error_scope pending_exception;
    if (auto *tensor = static_cast<Managed *>(held); tensor->deleter)
      enter_python([tensor] { tensor->deleter(tensor); });
  });
  PyCapsule_SetName(capsule.ptr(), used_name);
  return owner;
}

/// Null unless it is a capsule of that name.
template <typename Managed>
Managed *held_by(nb::handle capsule, const char *name) {
  return static_cast<Managed *>(
      PyCapsule_IsValid(capsule.ptr(), name) ? PyCapsule_GetPointer(capsule.ptr(), name) : nullptr);
}

Contents consume(nb::handle capsule) {
  if (auto *managed = held_by<DLManagedTensor>(capsule, "dltensor"))
    return {take_over(capsule, managed, "used_dltensor"), managed->dl_tensor};
  auto *managed = held_by<VersionedTensor>(capsule, "dltensor_versioned");
  if (!managed)
    throw nb::type_error("__dlpack__ did not return a DLPack capsule, or it has been used before");
  nb::object owner = take_over(capsule, managed, "used_dltensor_versioned");
  // In another major version, nothing after the deleter can be read.
  if (managed->major != VersionedTensor::known_major)
    throw nb::buffer_error(("the tensor is of DLPack's major version " +
                            std::to_string(managed->major) + ", and Reaxis only reads version 1")
                               .c_str());
  return {std::move(owner), managed->dl_tensor, managed->flags};
}

/// reaxis_tensor_from_dlpack, which also knows that a padded number has a byte to itself.
Tensor view_of(DLTensor tensor, uint64_t flags, int64_t *strides_bytes) {
  Tensor view;
  const DLDataType type = tensor.dtype;
  if ((flags & VersionedTensor::is_padded) && type.bits < 8) {
    if (type.lanes != 1)
      nb::raise_type_error("DLPack does not define the size of %d padded lanes of %d bits",
                           type.lanes, type.bits);
    // Eight of them would fill whole bytes, which lets the C API check the type.
    tensor.dtype.lanes = 8;
    check(reaxis_tensor_from_dlpack(&tensor, strides_bytes, &view));
    tensor.dtype = {kDLUInt, 8, 1};
  }
  check(reaxis_tensor_from_dlpack(&tensor, strides_bytes, &view));
  return view;
}

/// A tensor that has been checked.
struct Export {
  Export(const Contents &contents, bool is_output)
      : owner(contents.owner), is_writable(!(contents.flags & VersionedTensor::read_only)) {
    if (is_output && (contents.flags & VersionedTensor::is_copied))
      throw nb::buffer_error("out exports a copy of itself, so it would never get the result");
    view = view_of(contents.tensor, contents.flags, strides_bytes.data());
    if (!view.data) {
      if (std::count(view.shape, view.shape + view.rank, 0) == 0)
        throw nb::buffer_error("the tensor has elements but no memory: its data is a null pointer");
      // Given a null pointer, NumPy would allocate and make the array writable.
      static char nothing;
      view.data = &nothing;
    }
    if (const DLDataType type = contents.tensor.dtype;
        type.lanes == 1 && type.bits == 8 * element_bytes())
      code = nb::cast(int(type.code));
  }

  int64_t element_bytes() const { return REAXIS_DTYPE_BYTES(view.dtype); }

  nb::object owner, code = nb::none();
  bool is_writable;
  std::array<int64_t, REAXIS_MAX_RANK> strides_bytes;
  Tensor view;
};

} // namespace

nb::tuple view_capsule(nb::handle capsule, bool is_output) {
  const Export given(consume(capsule), is_output);
  return nb::make_tuple(
      view_memory(given.owner, given.view.data, numpy_dtype(REAXIS_BYTES(given.element_bytes())),
                  {given.view.shape, given.view.rank}, given.view.strides_bytes, given.is_writable),
      given.code);
}

nb::tuple read_device_capsule(nb::handle capsule, bool is_output) {
  Contents contents = consume(capsule);
  // Only its layout is read here, and the runtime asks the driver where it lies.
  contents.tensor.device = {kDLCPU, 0};
  // CuPy divides a negative stride by an unsigned width (its issue 10172), which this undoes.
  DLTensor &tensor = contents.tensor;
  std::vector<int64_t> steps;
  if (const int64_t width = tensor.dtype.bits / 8;
      tensor.strides && width > 0 && size_t(tensor.ndim) <= REAXIS_MAX_RANK) {
    steps.assign(tensor.strides, tensor.strides + tensor.ndim);
    for (int64_t &step : steps)
      step = int64_t(uint64_t(step) * width) / width;
    tensor.strides = steps.data();
  }
  const Export given(contents, is_output);
  const std::vector shape(given.view.shape, given.view.shape + given.view.rank);
  std::vector<int64_t> strides(shape.size());
  uint64_t dense = given.element_bytes();
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis])
    strides[axis] = given.view.strides_bytes ? given.view.strides_bytes[axis] : int64_t(dense);
  return nb::make_tuple(given.owner, uintptr_t(given.view.data), given.element_bytes(), given.code,
                        nb::tuple(nb::cast(shape)), nb::tuple(nb::cast(strides)),
                        given.is_writable);
}

} // namespace reaxis::python
