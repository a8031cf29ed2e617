// The caller's tensors, in the core's terms. Each function checks what it reads; `what`, such as
// "source", names the tensor in its message.

#pragma once

#include "runtime/core/request/layout.h"

#include <reaxis/reaxis.h>

namespace reaxis::runtime {

core::ElementType element_type(reaxis_dtype dtype);
reaxis_dtype dtype_of(core::ElementType type);

std::span<const int64_t> shape_of(const reaxis_tensor &tensor, std::string_view what);
core::Layout layout_of(const reaxis_tensor &tensor, std::string_view what);

/// Each REAXIS_DYNAMIC becomes the next symbol. Strides that are dense are left out.
core::TensorType type_of(const reaxis_tensor &tensor, std::string_view what);

/// The extents for which `request` reads `src` and writes `dst`. Throws if there are none.
std::span<const int64_t> match_tensors(const core::Request &request, const reaxis_tensor &src,
                                       const reaxis_tensor &dst,
                                       std::span<int64_t, core::max_rank> extents);

/// Throws unless `tensor` has the element type and the shape of `type`. Returns the mask of solved
/// symbols, like core::solve_symbols.
uint64_t match_type(const core::TensorType &type, const reaxis_tensor &tensor,
                    std::string_view what, std::span<int64_t> extents = {}, uint64_t known = 0);

/// The values in a tensor of rank 1 and any integer type.
std::vector<int64_t> read_axes(const reaxis_tensor &axes);

} // namespace reaxis::runtime
