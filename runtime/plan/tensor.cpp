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
              int(Kind::complex) == REAXIS_KIND_COMPLEX);
static_assert(core::max_rank == REAXIS_MAX_RANK);

constexpr std::array named_dtypes{REAXIS_BOOL, REAXIS_I8,  REAXIS_I16, REAXIS_I32, REAXIS_I64,
                                  REAXIS_U8,   REAXIS_U16, REAXIS_U32, REAXIS_U64, REAXIS_F16,
                                  REAXIS_BF16, REAXIS_F32, REAXIS_F64, REAXIS_C64, REAXIS_C128};

void check_strides(const core::TensorType &type, const reaxis_tensor &tensor, std::string_view what,
                   std::span<const int64_t> extents) {
  if (!type.strides_bytes && !tensor.strides_bytes)
    return;
  const core::Layout wanted(type, extents), actual = layout_of(tensor, what);
  if (!core::same_placement(wanted, actual))
    core::fail(Fault::input, "the ", what, " has the byte strides {",
               core::join(actual.strides_bytes()), "}, but the plan was made for {",
               core::join(wanted.strides_bytes()), "}");
}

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
  return {element_type(tensor.dtype).bytes,
          shape_of(tensor, what),
          {tensor.strides_bytes, tensor.strides_bytes ? tensor.rank : 0}};
}

core::TensorType type_of(const reaxis_tensor &tensor, std::string_view what) {
  core::TensorType type{element_type(tensor.dtype)};
  int symbol_count = 0;
  for (const int64_t extent : shape_of(tensor, what))
    type.shape.push_back(extent == REAXIS_DYNAMIC ? core::Size::symbol(symbol_count++) : extent);
  if (tensor.strides_bytes &&
      (symbol_count > 0 || !core::same_placement(core::Layout(type, {}), layout_of(tensor, what))))
    type.strides_bytes.emplace(tensor.strides_bytes, tensor.strides_bytes + tensor.rank);
  return type;
}

uint64_t match_type(const core::TensorType &type, const reaxis_tensor &tensor,
                    std::string_view what, std::span<int64_t> extents, uint64_t known) {
  if (tensor.dtype != dtype_of(type.element))
    core::fail(Fault::type, "the ", what, " has elements of type ",
               to_string(element_type(tensor.dtype)), ", but the request needs ",
               to_string(type.element));
  return core::solve_symbols(type.shape, shape_of(tensor, what), what, extents, known);
}

std::span<const int64_t> match_tensors(const core::Request &request, const reaxis_tensor &src,
                                       const reaxis_tensor &dst,
                                       std::span<int64_t, core::max_rank> storage) {
  const int count = request.symbol_count();
  const std::span<int64_t> extents = storage.first(count);
  std::ranges::fill(extents, 0);
  // An axis that is a product of symbols is only checked once all but one of them are known.
  uint64_t known = 0, before = 0;
  do {
    before = known;
    known = match_type(request.input(), src, "source", extents, known);
    known = match_type(request.output(), dst, "destination", extents, known);
  } while (known != before);
  if (std::popcount(known) != count && layout_of(src, "source").element_count() != 0)
    core::fail(Fault::input, "the shapes do not tell the extent ?", std::countr_one(known),
               "; pass pointers and give the extents with the call");
  check_strides(request.input(), src, "source", extents);
  check_strides(request.output(), dst, "destination", extents);
  return extents;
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
