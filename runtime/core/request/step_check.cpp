#include "runtime/core/request/step_check.h"

#include "runtime/core/request/cuts.h"
#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/overloaded.h"
#include "runtime/core/support/scanner.h"

#include <cmath>
#include <numeric>
#include <utility>

namespace reaxis::core {
namespace {

constexpr Size inferred = -1;

/// `shape` with each -1 replaced by what it stands for in a reshape of `from`.
Shape infer_extents(const Shape &from, Shape shape) {
  Shape given = shape;
  const size_t unknown_count = std::erase(given, inferred);
  Shape found;
  if (unknown_count == 1) {
    const auto extent = divide_exactly(element_count(from), element_count(given));
    if (!extent)
      fail(Fault::input, "reshape: cannot infer the extent -1: the ",
           to_string(element_count(from)), " elements of [", join(from), "] do not divide by ",
           to_string(element_count(given)));
    found = {*extent};
  } else if (unknown_count > 1) {
    const uint64_t named = symbols_of(given);
    std::ranges::copy_if(from, std::back_inserter(found),
                         [&](Size extent) { return (extent.symbols & ~named) != 0; });
    if (found.size() != unknown_count)
      fail(Fault::input, "reshape: cannot infer ", unknown_count, " extents from [", join(from),
           "]; leave out only one, or one for each axis that holds a '?'");
  }
  auto next = found.begin();
  for (Size &extent : shape)
    if (extent == inferred)
      extent = *next++;
  return shape;
}

Shape permuted(const Shape &from, Permute &permute) {
  const size_t rank = from.size();
  permute.axes = distinct_axes("permute", permute.axes, rank);
  for (const int64_t axis : all_axes(rank))
    if (std::ranges::count(permute.axes, axis) == 0)
      fail(Fault::input, "permute: axis ", axis, " is missing: rank ", rank, " needs ", rank,
           " axes, not ", permute.axes.size());
  Shape shape;
  for (const int64_t axis : permute.axes)
    shape.push_back(from[axis]);
  return shape;
}

Shape reshaped(const Shape &from, const Shape &given) {
  for (const Size extent : given)
    if (extent.factor < 0 && extent != inferred)
      fail(Fault::input, "reshape: the extent ", to_string(extent),
           " is negative; only -1 is inferred");
  Shape to = infer_extents(from, given);
  if (element_count(to) != element_count(from))
    fail(Fault::input, "reshape: cannot change the size: [", join(from), "] has ",
         to_string(element_count(from)), " elements, but [", join(to), "] has ",
         to_string(element_count(to)));
  if (symbols_of(to) != symbols_of(from))
    fail(Fault::input, "reshape: [", join(to), "] must hold the same symbols as [", join(from),
         "]");
  return to;
}

void check_scale(const Scale &scale, ElementType element) {
  check_input({ElementOp::Kind::scale, element}, element);
  if (!std::isfinite(scale.factor.real()) || !std::isfinite(scale.factor.imag()))
    fail(Fault::input, to_string(Step(scale)), ": the factor must be finite");
  if (scale.factor.imag() != 0 && !element.is_complex())
    fail(Fault::type, to_string(Step(scale)), ": a complex factor cannot scale ",
         to_string(element));
}

void check_values(const std::string &step, Values &values, const Shape &shape, Symbols &symbols) {
  values.axes = distinct_axes(step, values.axes, shape.size());
  if (!values.name.empty())
    return;
  for (const double value : values.list)
    if (std::isnan(value) || (std::isinf(value) && step != "clip"))
      fail(Fault::input, step, ": a value must be ", step == "clip" ? "a number" : "finite",
           ", not ", value);
  Size count = 1;
  for (const int64_t axis : values.axes)
    count = count * shape[axis];
  symbols.demand(
      {equality(count, std::ssize(values.list)),
       concat(step, ": the list has ", values.list.size(), " values, but ",
              values.axes.empty()       ? "with no axis= it takes "
              : values.axes.size() == 1 ? concat("axis ", values.axes.front(), " has the extent ")
                                        : concat("the axes (", join(values.axes), ") take ")),
       count});
}

void check_summable(std::string_view step, ElementType type) {
  if ((!type.is_float() && !type.is_complex()) || type.is_half_byte())
    fail(Fault::type, step, ": adds floats of 8 bits or more, or complex numbers, not ",
         to_string(type));
}

Shape summed(const Shape &from, Sum &sum) {
  sum.axes = distinct_axes("sum", sum.axes, from.size());
  std::ranges::sort(sum.axes);
  Shape shape;
  for (const int64_t axis : all_axes(from.size()))
    if (!std::ranges::binary_search(sum.axes, axis))
      shape.push_back(from[axis]);
  return shape;
}

} // namespace

uint64_t symbols_of(const Shape &shape) {
  uint64_t symbols = 0;
  for (const Size extent : shape) {
    if (const uint64_t repeated = symbols & extent.symbols)
      fail(Fault::input, "the symbol ?", std::countr_zero(repeated), " occurs twice in [",
           join(shape), "]");
    symbols |= extent.symbols;
  }
  return symbols;
}

int64_t checked_axis(std::string_view step, int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count)
    fail(Fault::axis, step, ": axis ", axis, " is out of range for rank ", rank,
         rank == 0 ? "" : concat(" (valid: ", -count, " to ", count - 1, ")"));
  return axis < 0 ? axis + count : axis;
}

std::vector<int64_t> distinct_axes(std::string_view step, std::span<const int64_t> axes,
                                   size_t rank) {
  std::vector<int64_t> checked;
  for (const int64_t given : axes) {
    const int64_t axis = checked_axis(step, given, rank);
    if (std::ranges::count(checked, axis) != 0)
      fail(Fault::input, step, ": axis ", axis, " is repeated",
           given < 0 ? concat(" (as ", given, ")") : "");
    checked.push_back(axis);
  }
  return checked;
}

std::vector<int64_t> all_axes(size_t rank) {
  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

void check_step(Step &step, TensorType &type, Symbols &symbols) {
  using Kind = ElementOp::Kind;
  Shape &shape = type.shape;
  const ElementType element = type.element;
  match(
      step, [&](Permute &permute) { shape = permuted(shape, permute); },
      [&](Flip &flip) {
        flip.axes = distinct_axes("flip", flip.axes, shape.size());
        std::ranges::sort(flip.axes);
      },
      [&](Reshape &reshape) { shape = reshape.shape = reshaped(shape, reshape.shape); },
      [&](Slice &slice) { shape = sliced(shape, slice, symbols); },
      [&](Pad &pad) { shape = padded(type, pad, symbols); },
      [&](Roll &roll) { check_roll(shape, roll); },
      [&](Broadcast &broadcast) {
        shape = broadcast.shape = broadcast_to(shape, broadcast.shape, symbols);
      },
      [&](Repeat &repeat) { shape = repeated(shape, repeat); },
      [&](Bitcast &bitcast) { type = {bitcast.to, regrouped(type, bitcast.to, symbols)}; },
      [&](Unslice &unslice) { shape = unsliced(type, unslice, symbols); },
      [&](Cast &cast) { check_input({Kind::cast, type.element = cast.to}, element); },
      [&](Scale &scale) { check_scale(scale, element); },
      [&](Conjugate &) { check_input({Kind::conjugate, element}, element); },
      [&](Combine &combine) {
        check_input({kind_of(combine.op), element}, element);
        check_values(name_of(step), combine.values, shape, symbols);
      },
      [&](Clip &clip) {
        check_input({Kind::at_least, element}, element);
        check_values("clip", clip.low, shape, symbols);
        check_values("clip", clip.high, shape, symbols);
      },
      [&](Round &) { check_input({Kind::round, element}, element); },
      [&](Sum &sum) {
        check_summable("sum", element);
        shape = summed(shape, sum);
      },
      [&](Unpad &unpad) {
        check_summable("unpad", element);
        shape = unpadded(shape, unpad.pad, symbols);
      });
}

} // namespace reaxis::core
