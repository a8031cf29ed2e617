#include "runtime/plan/tensor.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace reaxis::runtime {
namespace {

using core::Fault;
using Kind = core::ElementType::Kind;

static_assert(int(Kind::opaque) == REAXIS_KIND_OPAQUE && int(Kind::boolean) == REAXIS_KIND_BOOL &&
              int(Kind::signed_int) == REAXIS_KIND_INT &&
              int(Kind::unsigned_int) == REAXIS_KIND_UINT &&
              int(Kind::ieee_float) == REAXIS_KIND_FLOAT &&
              int(Kind::brain_float) == REAXIS_KIND_BFLOAT &&
              int(Kind::complex) == REAXIS_KIND_COMPLEX &&
              int(Kind::float8_e4m3fn) == REAXIS_KIND_F8E4M3FN &&
              int(Kind::float8_e5m2) == REAXIS_KIND_F8E5M2 && int(Kind::int4) == REAXIS_KIND_I4 &&
              int(Kind::uint4) == REAXIS_KIND_U4 && int(Kind::float4_e2m1) == REAXIS_KIND_F4E2M1);
static_assert(core::max_rank == REAXIS_MAX_RANK && core::call_stride == REAXIS_DYNAMIC);

constexpr std::array named_dtypes{
    REAXIS_BOOL, REAXIS_I8,       REAXIS_I16,    REAXIS_I32,  REAXIS_I64, REAXIS_U8,    REAXIS_U16,
    REAXIS_U32,  REAXIS_U64,      REAXIS_F16,    REAXIS_BF16, REAXIS_F32, REAXIS_F64,   REAXIS_C64,
    REAXIS_C128, REAXIS_F8E4M3FN, REAXIS_F8E5M2, REAXIS_I4,   REAXIS_U4,  REAXIS_F4E2M1};

} // namespace

core::ElementType element_type(reaxis_dtype dtype) {
  const int kind = REAXIS_DTYPE_KIND(dtype);
  const int64_t bytes = REAXIS_DTYPE_BYTES(dtype);
  if (dtype == 0)
    core::fail(Fault::type, "the dtype is 0; give one such as REAXIS_F32 or REAXIS_BYTES(3)");
  if (kind != REAXIS_KIND_OPAQUE && std::ranges::count(named_dtypes, dtype) == 0)
    core::fail(Fault::type, "there is no element type of kind ", kind, " with ", bytes, " bytes");
  return {Kind(kind), bytes};
}

reaxis_dtype dtype_of(core::ElementType type) { return REAXIS_DTYPE(type.kind, type.bytes); }

std::span<const int64_t> shape_of(const reaxis_tensor &tensor, std::string_view what) {
  if (tensor.rank > core::max_rank)
    core::fail(Fault::input, "the ", what, " has rank ", tensor.rank, ", above the limit of ",
               core::max_rank);
  if (tensor.rank > 0 && !tensor.shape)
    core::fail(Fault::input, "the shape of the ", what, " is a null pointer");
  return {tensor.shape, tensor.rank};
}

core::Layout layout_of(const reaxis_tensor &tensor, std::string_view what) {
  const core::ElementType element = element_type(tensor.dtype);
  if (element.is_half_byte() && tensor.strides_bytes)
    core::fail(Fault::input, "the ", what, " has strides, but a tensor of ", to_string(element),
               " is dense");
  return {element.bytes,
          shape_of(tensor, what),
          {tensor.strides_bytes, tensor.strides_bytes ? tensor.rank : 0}};
}

core::TensorType type_of(const reaxis_tensor &tensor, std::string_view what) {
  core::TensorType type{element_type(tensor.dtype)};
  int symbol_count = 0;
  for (const int64_t extent : shape_of(tensor, what))
    type.shape.push_back(extent == REAXIS_DYNAMIC ? core::Size::symbol(symbol_count++) : extent);
  if (!tensor.strides_bytes)
    return type;
  core::TensorType strided = type;
  core::Strides &strides =
      strided.strides_bytes.emplace(tensor.strides_bytes, tensor.strides_bytes + tensor.rank);
  // The stride of an axis that takes no step may be any number, this one too.
  for (size_t axis = 0; axis < tensor.rank; ++axis)
    if (strides[axis] == REAXIS_DYNAMIC && (tensor.shape[axis] == 0 || tensor.shape[axis] == 1))
      strides[axis] = 0;
  const bool is_dense = symbol_count == 0 && strided.call_stride_count() == 0 &&
                        core::same_placement(core::Layout(type, {}), layout_of(tensor, what));
  return is_dense ? type : strided;
}

bool stands_for(core::ElementType held, core::ElementType wanted) {
  constexpr core::ElementType byte{Kind::opaque, 1};
  return held == wanted || (held.is_float8() && wanted == byte) ||
         (held == byte && wanted.is_float8());
}

void match_element(core::ElementType wanted, const reaxis_tensor &tensor, std::string_view what) {
  if (tensor.dtype != dtype_of(wanted) && !stands_for(element_type(tensor.dtype), wanted))
    core::fail(Fault::type, "the ", what, " has elements of type ",
               to_string(element_type(tensor.dtype)), ", but the request needs ",
               to_string(wanted));
}

TensorSizes::TensorSizes(const core::Request &request, const reaxis_tensor &src,
                         const reaxis_tensor &dst) {
  match_element(request.input().element, src, "source");
  match_element(request.output().element, dst, "destination");
  symbols_ = core::solve_request(request, shape_of(src, "source"), shape_of(dst, "destination"),
                                 symbol_storage_);
  extent_count_ = request.symbol_count();
  match_strides(request.input(), src, "source");
  match_strides(request.output(), dst, "destination");
}

void TensorSizes::match_strides(const core::TensorType &type, const reaxis_tensor &tensor,
                                std::string_view what) {
  if (!type.strides_bytes && !tensor.strides_bytes)
    return;
  const core::Layout actual = layout_of(tensor, what);
  const size_t first = stride_count_;
  for (size_t axis = 0; type.strides_bytes && axis < tensor.rank; ++axis)
    if ((*type.strides_bytes)[axis] == core::call_stride)
      strides_bytes_[stride_count_++] = actual.strides_bytes()[axis];
  const core::Layout wanted(type, symbols_, strides_bytes().subspan(first));
  if (!core::same_placement(wanted, actual))
    core::fail(Fault::input, "the ", what, " has the byte strides {",
               core::join(actual.strides_bytes()), "}, but the plan was made for {",
               core::join(wanted.strides_bytes()), "}");
}

const void *match_operand(const core::Operand &operand, const reaxis_call &call,
                          std::span<const int64_t> symbols) {
  const std::span given(call.operands, call.operands ? call.operand_count : 0);
  const auto found = std::ranges::find_if(
      given, [&](const reaxis_operand &other) { return other.name && other.name == operand.name; });
  if (found == given.end())
    core::fail(Fault::input, "the call does not give the operand $", operand.name);
  const reaxis_tensor &tensor = found->tensor;
  const core::Layout wanted(operand.type, symbols), actual = layout_of(tensor, "operand");
  if (tensor.dtype != dtype_of(operand.type.element))
    core::fail(Fault::type, "the operand $", operand.name, " has elements of type ",
               to_string(element_type(tensor.dtype)), ", but its step computes in ",
               to_string(operand.type.element));
  if (!std::ranges::equal(wanted.shape(), actual.shape()))
    core::fail(Fault::input, "the operand $", operand.name, " has shape [",
               core::join(actual.shape()), "], but the request needs [", core::join(wanted.shape()),
               "]");
  if (!core::same_placement(wanted, actual) || (!tensor.data && wanted.element_count() > 0))
    core::fail(Fault::input, "the operand $", operand.name,
               tensor.data ? " is not dense" : " is a null pointer");
  return tensor.data;
}

std::vector<int64_t> read_axes(const reaxis_tensor &axes) {
  const core::ElementType type = element_type(axes.dtype);
  if (!type.is_integer())
    core::fail(Fault::type, "permute: the axes must be integers, not ", to_string(type));
  if (axes.rank != 1)
    core::fail(Fault::input, "permute: the tensor of axes must have rank 1, not ", axes.rank);
  const core::Layout layout = layout_of(axes, "tensor of axes");
  if (layout.element_count() > int64_t(core::max_rank))
    core::fail(Fault::input, "permute: ", layout.element_count(), " axes are above the limit of ",
               core::max_rank);
  if (layout.element_count() > 0 && !axes.data)
    core::fail(Fault::input, "permute: the data of the tensor of axes is a null pointer");

  static_assert(std::endian::native == std::endian::little);
  const int unused_bits = int(64 - 8 * type.bytes);
  std::vector<int64_t> values;
  for (int64_t index = 0; index < layout.element_count(); ++index) {
    uint64_t bits = 0;
    std::memcpy(&bits, static_cast<const char *>(axes.data) + index * layout.strides_bytes()[0],
                type.bytes);
    if (type.kind == Kind::unsigned_int && bits > INT64_MAX)
      core::fail(Fault::axis, "permute: axis ", bits, " is out of range");
    values.push_back(type.kind == Kind::signed_int ? int64_t(bits << unused_bits) >> unused_bits
                                                   : int64_t(bits));
  }
  return values;
}

} // namespace reaxis::runtime
