// Numbers as the bytes of an element, whatever floating-point mode the host has set.

#pragma once

#include "runtime/core/kernel/element_type.h"

#include <cstddef>
#include <vector>

namespace reaxis::core {

/// It holds every double, and every integer of 64 bits.
using Number = long double;

/// Whether `type` has `value`, or if it is a float, a neighbour that is as finite. Opaque bytes
/// hold only 0.
bool can_hold(ElementType type, Number value);

/// Adds an element to `bytes`. A float is rounded to nearest even; any other type must hold it.
void encode(Number value, ElementType type, std::vector<std::byte> &bytes);

} // namespace reaxis::core
