#pragma once

#include "runtime/core/request/request.h"

namespace reaxis::runtime {

/// A request that moves the same bytes as `request` into a destination with these strides, told so
/// that as many of its extents as possible may vary independently. It may have other shapes.
/// `request` has no symbols.
core::Request restate(core::Request request, std::optional<core::Strides> dst_strides_bytes);

} // namespace reaxis::runtime
