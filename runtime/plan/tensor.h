// The caller's tensors, in the core's terms. Each function checks what it reads; `what`, such as
// "source", names the tensor in its message.

#pragma once

#include "runtime/core/request/layout.h"
#include "runtime/core/request/operands.h"

#include <reaxis/reaxis.h>

namespace reaxis::runtime {

core::ElementType element_type(reaxis_dtype dtype);
reaxis_dtype dtype_of(core::ElementType type);

std::span<const int64_t> shape_of(const reaxis_tensor &tensor, std::string_view what);
core::Layout layout_of(const reaxis_tensor &tensor, std::string_view what);

/// Each REAXIS_DYNAMIC becomes the next symbol. Strides that are dense are left out.
core::TensorType type_of(const reaxis_tensor &tensor, std::string_view what);

/// Whether elements of the type `held` may be taken for `wanted`. An 8-bit float and a raw byte
/// may, since DLPack's become raw bytes.
bool stands_for(core::ElementType held, core::ElementType wanted);
/// Throws unless those of `tensor` may.
void match_element(core::ElementType wanted, const reaxis_tensor &tensor, std::string_view what);

/// The `?` extents and strides for which a request reads `src` and writes `dst`.
class TensorSizes {
public:
  /// Throws if there are none. `request` is that of a plan.
  TensorSizes(const core::Request &request, const reaxis_tensor &src, const reaxis_tensor &dst);
  TensorSizes(const TensorSizes &) = delete;
  TensorSizes &operator=(const TensorSizes &) = delete;

  std::span<const int64_t> extents() const { return symbols_.first(extent_count_); }
  std::span<const int64_t> strides_bytes() const { return {strides_bytes_.data(), stride_count_}; }

private:
  void match_strides(const core::TensorType &type, const reaxis_tensor &tensor,
                     std::string_view what);

  core::SymbolValues symbol_storage_, strides_bytes_;
  std::span<const int64_t> symbols_;
  size_t extent_count_ = 0, stride_count_ = 0;
};

/// The data that `call` gives for `operand`. Throws unless it is of that type.
const void *match_operand(const core::Operand &operand, const reaxis_call &call,
                          std::span<const int64_t> symbols);

/// The values in a tensor of rank 1 and any integer type.
std::vector<int64_t> read_axes(const reaxis_tensor &axes);

} // namespace reaxis::runtime
