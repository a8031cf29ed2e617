// The consumer's side of a DLPack capsule.

#pragma once

#include <nanobind/nanobind.h>

namespace reaxis::python {

/// Takes over the tensor in `capsule`. Returns an array of raw elements that views it, and DLPack's
/// code for its type, or None if an element is not exactly one number of that type. If `is_output`,
/// it refuses a tensor that its producer has copied.
nanobind::tuple view_capsule(nanobind::handle capsule, bool is_output);

/// The same for a tensor on a GPU. Returns what keeps it alive, its address, the bytes and the code
/// of an element, its shape, its strides in bytes, and whether it may be written.
nanobind::tuple read_device_capsule(nanobind::handle capsule, bool is_output);

} // namespace reaxis::python
