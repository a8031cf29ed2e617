#include "chain.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>
#include <sstream>
#include <stdexcept>

namespace reaxis::onnx {
namespace {

[[noreturn]] void fail(const std::string &message) { throw std::invalid_argument(message); }

void append_list(std::string &text, NumberSpan numbers) {
  for (size_t index = 0; index < numbers.size(); ++index) {
    std::array<char, 24> digits;
    if (index > 0)
      text += ',';
    const char *end = std::to_chars(digits.begin(), digits.end(), numbers[index]).ptr;
    std::copy(digits.cbegin(), end, std::back_inserter(text));
  }
}

std::string bracketed(NumberSpan numbers) {
  std::string text = "[";
  append_list(text, numbers);
  return text + ']';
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

struct Operator {
  std::string_view name;
  void (*apply)(Movement &movement, NumberSpan arguments);
};

constexpr std::array operators{Operator{"Transpose", transpose},
                               Operator{"Flip", flip},
                               Operator{"DepthToSpaceDCR", depth_to_space<Mode::dcr>},
                               Operator{"DepthToSpaceCRD", depth_to_space<Mode::crd>},
                               Operator{"SpaceToDepthDCR", space_to_depth<Mode::dcr>},
                               Operator{"SpaceToDepthCRD", space_to_depth<Mode::crd>},
                               Operator{"Reshape", reshape<false>},
                               Operator{"ReshapeAllowZero", reshape<true>},
                               Operator{"Flatten", flatten},
                               Operator{"Squeeze", squeeze},
                               Operator{"Unsqueeze", unsqueeze}};

std::vector<int64_t> parse_list(const std::string &text) {
  std::vector<int64_t> numbers;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const char *end = item.data() + item.size();
    const auto [stop, error] = std::from_chars(item.data(), end, numbers.emplace_back());
    if (error != std::errc() || stop != end)
      fail("'" + item + "' is not an integer");
  }
  return numbers;
}

} // namespace

void Shape::assign(NumberSpan extents) {
  rank_ = 0;
  for (const int64_t extent : extents)
    push_back(extent);
}

void Shape::push_back(int64_t extent) {
  check_rank(rank_ + 1);
  extents_[rank_++] = extent;
}

Chain::Chain(std::string_view text) {
  std::istringstream words{std::string(text)};
  for (std::string word; words >> word;) {
    const size_t open = word.find('(');
    const auto known = std::ranges::find(operators, word.substr(0, open), &Operator::name);
    if (known == operators.end() || open == std::string::npos || word.back() != ')')
      fail("'" + word + "' is not a known operator with its arguments in parentheses");
    const std::string list = word.substr(open + 1, word.size() - open - 2);
    const bool takes_operand = list == "?";
    links_.push_back(
        {known->name, known->apply, parse_list(takes_operand ? "" : list), takes_operand});
    operand_count_ += takes_operand;
  }
  if (links_.empty())
    fail("the chain has no operators");
}

Movement Chain::resolve(NumberSpan input_shape, std::span<const NumberSpan> operands) const {
  Movement movement;
  movement.shape.assign(input_shape);
  movement.steps.reserve(32 * links_.size());
  auto operand = operands.begin();
  for (const Link &link : links_) {
    const NumberSpan arguments = link.takes_operand ? *operand++ : link.arguments;
    try {
      link.apply(movement, arguments);
    } catch (const std::invalid_argument &error) {
      fail(std::string(link.name) + bracketed(arguments) + " of the shape " +
           bracketed(movement.shape) + ": " + error.what());
    }
  }
  return movement;
}

} // namespace reaxis::onnx
