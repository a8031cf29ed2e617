#include "operators.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace reaxis::onnx {
namespace {

void append_list(std::string &text, NumberSpan numbers) {
  for (size_t index = 0; index < numbers.size(); ++index) {
    std::array<char, 24> digits;
    if (index > 0)
      text += ',';
    const char *end = std::to_chars(digits.begin(), digits.end(), numbers[index]).ptr;
    std::copy(digits.cbegin(), end, std::back_inserter(text));
  }
}

void add_step(Movement &movement, std::string_view name, NumberSpan arguments) {
  std::ranges::copy(name, std::back_inserter(movement.steps));
  movement.steps += '(';
  append_list(movement.steps, arguments);
  movement.steps += ')';
}

void set_shape(Movement &movement, NumberSpan shape) {
  add_step(movement, "reshape", shape);
  movement.shape.assign(shape);
}

int64_t times(int64_t left, int64_t right) {
  int64_t result = 0;
  if (__builtin_mul_overflow(left, right, &result))
    fail("the number of elements overflows 64 bits");
  return result;
}

int64_t product(NumberSpan extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, times);
}

/// The product of the extents above 0.
int64_t positive_product(NumberSpan extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, [](int64_t all, int64_t next) {
    return next > 0 ? times(all, next) : all;
  });
}

void check_rank(size_t rank) {
  if (rank > REAXIS_MAX_RANK)
    fail("the rank is above the limit of " + std::to_string(REAXIS_MAX_RANK));
}

int64_t only(NumberSpan arguments) {
  if (arguments.size() != 1)
    fail("there must be one argument");
  return arguments[0];
}

enum class Repeats { refused, allowed };

/// `axes`, which may count from the end, as a bit mask.
uint64_t axis_mask(NumberSpan axes, size_t rank, Repeats repeats = Repeats::refused) {
  check_rank(rank);
  uint64_t mask = 0;
  for (const int64_t axis : axes) {
    if (axis < -int64_t(rank) || axis >= int64_t(rank))
      fail("axis " + std::to_string(axis) + " is out of range");
    const uint64_t bit = uint64_t{1} << (axis < 0 ? axis + rank : axis);
    if ((mask & bit) && repeats == Repeats::refused)
      fail("axis " + std::to_string(axis) + " is repeated");
    mask |= bit;
  }
  return mask;
}

void transpose(Movement &movement, NumberSpan axes) {
  Shape shape{NumberSpan(movement.shape)};
  std::ranges::reverse(shape);
  if (!axes.empty() && axes.size() != shape.size())
    fail("the permutation must name every axis");
  axis_mask(axes, shape.size());
  std::ranges::transform(axes, shape.begin(), [&](int64_t axis) {
    return movement.shape[axis < 0 ? axis + shape.size() : axis];
  });
  add_step(movement, axes.empty() ? "transpose" : "permute", axes);
  movement.shape.assign(shape);
}

void flip(Movement &movement, NumberSpan axes) {
  axis_mask(axes, movement.shape.size());
  add_step(movement, "flip", axes);
}

template <bool allow_zero>
void reshape(Movement &movement, NumberSpan requested) {
  const NumberSpan from = movement.shape;
  Shape shape(requested);
  for (size_t axis = 0; axis < shape.size() && !allow_zero; ++axis) {
    if (shape[axis] == 0 && axis >= from.size())
      fail("a 0 stands for an axis that the input lacks");
    if (shape[axis] == 0)
      shape[axis] = from[axis];
  }
  // As in ONNX Runtime, the empty axes of both sides stay out of the division.
  if (const auto unknown = std::ranges::find(shape, -1); unknown != shape.end())
    *unknown =
        (product(shape) == 0 ? positive_product(from) : product(from)) / positive_product(shape);
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }))
    fail("only one extent may be negative, and it must be -1");
  if (product(shape) != product(from))
    fail("the number of elements would change");
  set_shape(movement, shape);
}

void flatten(Movement &movement, NumberSpan arguments) {
  const NumberSpan from = movement.shape;
  const int64_t rank = std::ssize(from), axis = only(arguments);
  if (axis < -rank || axis > rank)
    fail("the axis is out of range");
  const size_t split = axis < 0 ? axis + rank : axis;
  set_shape(movement, std::array{product(from.first(split)), product(from.subspan(split))});
}

void squeeze(Movement &movement, NumberSpan axes) {
  // ONNX Runtime takes a repeated axis here, and in no other operator.
  const uint64_t named = axis_mask(axes, movement.shape.size(), Repeats::allowed);
  Shape shape;
  for (size_t axis = 0; axis < movement.shape.size(); ++axis) {
    const int64_t extent = movement.shape[axis];
    if (axes.empty() ? extent != 1 : !(named >> axis & 1))
      shape.push_back(extent);
    else if (extent != 1)
      fail("the extent of axis " + std::to_string(axis) + " is not 1");
  }
  set_shape(movement, shape);
}

void unsqueeze(Movement &movement, NumberSpan axes) {
  const size_t rank = movement.shape.size() + axes.size();
  const uint64_t named = axis_mask(axes, rank);
  Shape shape;
  for (size_t axis = 0, next = 0; axis < rank; ++axis)
    shape.push_back(named >> axis & 1 ? 1 : movement.shape[next++]);
  set_shape(movement, shape);
}

/// The input of DepthToSpace or SpaceToDepth, and the side of a block.
struct Image {
  int64_t batch, channels, height, width, block;

  Image(NumberSpan shape, NumberSpan arguments) : block(only(arguments)) {
    if (shape.size() != 4)
      fail("the input must have rank 4");
    if (block < 1)
      fail("the block size must be positive");
    batch = shape[0], channels = shape[1], height = shape[2], width = shape[3];
  }
};

/// The order of depth, column and row within the channels, as ONNX names it.
enum class Mode { dcr, crd };
using Permutation = std::array<int64_t, 6>;

template <Mode mode>
void depth_to_space(Movement &movement, NumberSpan arguments) {
  const auto [batch, channels, height, width, block] = Image(movement.shape, arguments);
  if (channels % times(block, block) != 0)
    fail("the channels must divide by the square of the block size");
  const int64_t depth = channels / (block * block);
  set_shape(movement, mode == Mode::dcr ? std::array{batch, block, block, depth, height, width}
                                        : std::array{batch, depth, block, block, height, width});
  transpose(movement,
            mode == Mode::dcr ? Permutation{0, 3, 4, 1, 5, 2} : Permutation{0, 1, 4, 2, 5, 3});
  set_shape(movement, std::array{batch, depth, times(height, block), times(width, block)});
}

template <Mode mode>
void space_to_depth(Movement &movement, NumberSpan arguments) {
  const auto [batch, channels, height, width, block] = Image(movement.shape, arguments);
  if (height % block != 0 || width % block != 0)
    fail("the height and the width must divide by the block size");
  set_shape(movement, std::array{batch, channels, height / block, block, width / block, block});
  transpose(movement,
            mode == Mode::dcr ? Permutation{0, 3, 5, 1, 2, 4} : Permutation{0, 1, 3, 5, 2, 4});
  set_shape(movement,
            std::array{batch, times(channels, times(block, block)), height / block, width / block});
}

void add_step(Movement &movement, std::string_view name, const std::vector<std::string> &items) {
  movement.steps.append(name) += '(';
  for (const std::string &item : items)
    movement.steps.append(&item == items.data() ? "" : ",") += item;
  movement.steps += ')';
}

/// `arguments` as distinct axes, each followed by `count` numbers.
template <size_t count>
auto group_by_axis(const Movement &movement, NumberSpan arguments) {
  if (arguments.size() % (count + 1) != 0)
    fail("each axis must have " + std::to_string(count) + " numbers");
  std::vector<std::pair<size_t, std::array<int64_t, count>>> groups;
  Shape axes;
  for (; !arguments.empty(); arguments = arguments.subspan(count + 1)) {
    auto &[axis, numbers] = groups.emplace_back();
    axes.push_back(arguments[0]);
    axis = arguments[0] < 0 ? arguments[0] + movement.shape.size() : arguments[0];
    std::ranges::copy(arguments.subspan(1, count), numbers.begin());
  }
  axis_mask(axes, movement.shape.size());
  return groups;
}

/// Four numbers for each axis: itself, start, end and step.
void slice(Movement &movement, NumberSpan arguments) {
  std::vector<std::string> items(movement.shape.size(), ":");
  for (const auto &[axis, numbers] : group_by_axis<3>(movement, arguments)) {
    auto [start, end, step] = numbers;
    const int64_t extent = movement.shape[axis];
    if (step == 0)
      fail("a step must not be 0");
    // The engine takes these for "to the end", whichever way it goes.
    if (end == INT32_MAX || end == INT64_MAX)
      end = step > 0 ? INT64_MAX : -INT64_MAX;
    // Backwards from before the axis, it still takes the first element. Python would not.
    if (start < -extent)
      start = 0;
    end = std::max(end, -INT64_MAX);
    step = std::max(step, -INT64_MAX);
    items[axis] = std::to_string(start) + ':' + std::to_string(end) + ':' + std::to_string(step);
    const int64_t lowest = step > 0 ? 0 : -1;
    const auto clamp = [&](int64_t bound) {
      return std::clamp(bound < 0 ? bound + extent : bound, lowest, lowest + extent);
    };
    const int64_t span = step > 0 ? clamp(end) - clamp(start) : clamp(start) - clamp(end);
    movement.shape[axis] = span > 0 ? (span - 1) / std::abs(step) + 1 : 0;
  }
  add_step(movement, "slice", items);
}

/// Three numbers for each axis: itself, and the widths before and after it.
void pad(Movement &movement, NumberSpan arguments, std::string how) {
  std::vector<std::string> items(movement.shape.size(), "(0,0)");
  for (const auto &[axis, widths] : group_by_axis<2>(movement, arguments)) {
    items[axis] = '(' + std::to_string(widths[0]) + ',' + std::to_string(widths[1]) + ')';
    for (const int64_t width : widths)
      if (width < 0 || __builtin_add_overflow(movement.shape[axis], width, &movement.shape[axis]))
        fail("a width is negative, or too large");
  }
  items.push_back(std::move(how));
  add_step(movement, "pad", items);
}

void pad_with_value(Movement &movement, const Arguments &arguments) {
  pad(movement, arguments.integers,
      "value=" + std::string(arguments.values.empty() ? "0" : arguments.values));
}

/// Either side may have the extent 1.
void expand(Movement &movement, NumberSpan requested) {
  const NumberSpan from = movement.shape;
  const size_t rank = std::max(from.size(), requested.size());
  const auto extent_at = [&](NumberSpan extents, size_t axis) {
    return axis + extents.size() < rank ? 1 : extents[axis + extents.size() - rank];
  };
  Shape shape;
  for (size_t axis = 0; axis < rank; ++axis) {
    const int64_t extent = extent_at(from, axis), wanted = extent_at(requested, axis);
    if (wanted < 0 || (extent != wanted && extent != 1 && wanted != 1))
      fail("the extent " + std::to_string(extent) + " cannot become " + std::to_string(wanted));
    shape.push_back(extent == 1 ? wanted : extent);
  }
  add_step(movement, "broadcast", shape);
  movement.shape.assign(shape);
}

/// To ONNX's type of this number.
void cast(Movement &movement, NumberSpan arguments) {
  const int64_t type = only(arguments);
  if (type != 1 && type != 10 && type != 11)
    fail("the type must be 1, 10 or 11: float, float16 or double");
  movement.steps += type == 1 ? "cast(f32)" : type == 10 ? "cast(f16)" : "cast(f64)";
}

/// With no integer there is one value, and otherwise one for each index of that axis.
void combine(Movement &movement, const Arguments &arguments, std::string_view opening) {
  movement.steps += opening;
  if (arguments.integers.empty())
    movement.steps.append(arguments.values) += ')';
  else
    movement.steps.append("[").append(arguments.values) +=
        "],axis=" + std::to_string(only(arguments.integers)) + ')';
}

template <void (*apply)(Movement &, NumberSpan)>
void of_integers(Movement &movement, const Arguments &arguments) {
  if (!arguments.values.empty())
    fail("it takes no values");
  apply(movement, arguments.integers);
}

// clang-format off
constexpr std::pair<std::string_view, Operator> operators[] = {
    {"Transpose",        of_integers<transpose>},
    {"Flip",             of_integers<flip>},
    {"DepthToSpaceDCR",  of_integers<depth_to_space<Mode::dcr>>},
    {"DepthToSpaceCRD",  of_integers<depth_to_space<Mode::crd>>},
    {"SpaceToDepthDCR",  of_integers<space_to_depth<Mode::dcr>>},
    {"SpaceToDepthCRD",  of_integers<space_to_depth<Mode::crd>>},
    {"Reshape",          of_integers<reshape<false>>},
    {"ReshapeAllowZero", of_integers<reshape<true>>},
    {"Flatten",          of_integers<flatten>},
    {"Squeeze",          of_integers<squeeze>},
    {"Unsqueeze",        of_integers<unsqueeze>},
    {"Slice",            of_integers<slice>},
    {"Expand",           of_integers<expand>},
    {"Cast",             of_integers<cast>},
    {"Pad",              pad_with_value},
    {"PadEdge",    [](Movement &to, const Arguments &given) { pad(to, given.integers, "mode=edge"); }},
    {"PadReflect", [](Movement &to, const Arguments &given) { pad(to, given.integers, "mode=reflect"); }},
    {"PadWrap",    [](Movement &to, const Arguments &given) { pad(to, given.integers, "mode=wrap"); }},
    {"Mul",        [](Movement &to, const Arguments &given) { combine(to, given, "scale("); }},
    {"Div",        [](Movement &to, const Arguments &given) { combine(to, given, "divide("); }},
    {"Add",        [](Movement &to, const Arguments &given) { combine(to, given, "offset("); }},
    {"Sub",        [](Movement &to, const Arguments &given) { combine(to, given, "normalize(mean="); }},
    {"SubFrom",    [](Movement &to, const Arguments &given) { combine(to, given, "scale(-1)offset("); }},
};
// clang-format on

} // namespace

Operator find_operator(std::string_view name) {
  const auto found = std::ranges::find(operators, name, [](const auto &row) { return row.first; });
  return found == std::end(operators) ? nullptr : found->second;
}

void fail(const std::string &message) { throw std::invalid_argument(message); }

std::string bracketed(NumberSpan numbers) {
  std::string text = "[";
  append_list(text, numbers);
  return text + ']';
}

void Shape::assign(NumberSpan extents) {
  rank_ = 0;
  for (const int64_t extent : extents)
    push_back(extent);
}

void Shape::push_back(int64_t extent) {
  check_rank(rank_ + 1);
  extents_[rank_++] = extent;
}

} // namespace reaxis::onnx
