// Sequences for one 128-bit lane. A wider vector runs several copies of one side by side.

#include "dialects/Shuffle/Sequence.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <ranges>

namespace mlir::reaxis::shuffle {

namespace {

/// Builds a sequence from the layouts that its values should have; the masks follow from those.
class Builder {
public:
  Builder(int inputCount, int units) : units(units), sequence{.inputCount = inputCount} {
    for (int input = 0; input < inputCount; ++input) {
      Layout &layout = layouts.emplace_back(units);
      std::iota(layout.begin(), layout.end(), input * units);
    }
  }

  /// A value laid out as `wanted`, as far as `left` and `right` hold its units.
  int shuffle(int left, int right, const Layout &wanted) {
    Layout result(units, anyUnit);
    std::vector<int> mask(units, anyUnit);
    for (int position = 0; position < units; ++position) {
      if (wanted[position] == anyUnit)
        continue;
      if (const auto inLeft = find(left, wanted[position], position))
        mask[position] = *inLeft;
      else if (const auto inRight = find(right, wanted[position], position))
        mask[position] = units + *inRight;
      else
        continue;
      result[position] = wanted[position];
    }
    if (std::ranges::equal(mask, std::views::iota(0, units), [](int pick, int position) {
          return pick == anyUnit || pick == position;
        }))
      return left;
    sequence.shuffles.push_back({left, right, std::move(mask)});
    layouts.push_back(std::move(result));
    return std::ssize(layouts) - 1;
  }

  int permute(int value, const Layout &wanted) { return shuffle(value, value, wanted); }

  /// Collects `wanted` from all of `values`, one after another.
  int collect(const std::vector<int> &values, const Layout &wanted) {
    int result = values.front();
    for (size_t next = 1; next < values.size(); ++next)
      result = shuffle(result, values[next], wanted);
    return permute(result, wanted);
  }

  std::vector<int> inputs() const {
    std::vector<int> values(sequence.inputCount);
    std::iota(values.begin(), values.end(), 0);
    return values;
  }

  const int units;
  Sequence sequence;

private:
  std::optional<int> find(int value, int unit, int preferredPosition) const {
    const Layout &layout = layouts[value];
    if (layout[preferredPosition] == unit)
      return preferredPosition;
    const auto found = std::ranges::find(layout, unit);
    return found == layout.end() ? std::nullopt : std::optional<int>(found - layout.begin());
  }

  std::vector<Layout> layouts;
};

/// Puts `unit` at `position`, unless another is there.
bool place(Layout &layout, int position, int unit) {
  if (layout[position] != anyUnit && layout[position] != unit)
    return false;
  layout[position] = unit;
  return true;
}

/// Each output on its own. This always works.
bool gatherEach(Builder &builder, const std::vector<Layout> &outputs) {
  for (const Layout &output : outputs)
    builder.sequence.outputs.push_back(builder.collect(builder.inputs(), output));
  return true;
}

/// Blends the inputs, then permutes once. This de-interleaves an odd number of channels, where the
/// units of one channel sit at different positions in each input.
bool blendThenPermute(Builder &builder, const std::vector<Layout> &outputs) {
  for (const Layout &output : outputs) {
    Layout unmoved(builder.units, anyUnit);
    for (int unit : output)
      if (unit != anyUnit && !place(unmoved, unit % builder.units, unit))
        return false;
    builder.sequence.outputs.push_back(
        builder.permute(builder.collect(builder.inputs(), unmoved), output));
  }
  return true;
}

/// Permutes each input once, then only blends. This interleaves an odd number of channels.
bool permuteThenBlend(Builder &builder, const std::vector<Layout> &outputs) {
  std::vector<Layout> moved(builder.sequence.inputCount, Layout(builder.units, anyUnit));
  for (const Layout &output : outputs)
    for (int position = 0; position < builder.units; ++position)
      if (const int unit = output[position];
          unit != anyUnit && !place(moved[unit / builder.units], position, unit))
        return false;
  std::vector<int> values = builder.inputs();
  for (int &value : values)
    value = builder.permute(value, moved[value]);
  for (const Layout &output : outputs)
    builder.sequence.outputs.push_back(builder.collect(values, output));
  return true;
}

/// Treats the units that one input gives to one output as a single cell, padded to a power of two,
/// and transposes the matrix of cells in log2(inputs) rounds of interleaves:
///
///     a0 a1 a2 a3      a0 b0 a1 b1      a0 b0 c0 d0
///     b0 b1 b2 b3  ->  a2 b2 a3 b3  ->  a1 b1 c1 d1
///     c0 c1 c2 c3      c0 d0 c1 d1      a2 b2 c2 d2
///     d0 d1 d2 d3      c2 d2 c3 d3      a3 b3 c3 d3
///
/// A permute before forms the cells and one after unpacks them. A plain transpose needs neither.
class Butterfly {
public:
  Butterfly(Builder &builder, const std::vector<Layout> &outputs)
      : builder(builder), outputs(outputs), order(outputs.size()),
        cells(outputs.size(), std::vector<Layout>(builder.sequence.inputCount)) {
    for (size_t output = 0; output < outputs.size(); ++output) {
      for (int unit : outputs[output]) {
        if (unit == anyUnit)
          continue;
        Layout &cell = cells[output][unit / builder.units];
        cell.push_back(unit);
        cellUnits = std::max<int>(cellUnits, std::bit_ceil(cell.size()));
      }
    }
    // In the order of the source, so that a reversed axis only changes which output is which.
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int output) { return cells[output][0][0]; });
  }

  bool build() {
    const int span = std::bit_ceil(outputs.size());
    const int width = std::bit_ceil(static_cast<unsigned>(builder.sequence.inputCount));
    if (std::max(span, width) * cellUnits > builder.units)
      return false;
    std::vector<int> values = builder.inputs();
    for (int &value : values)
      value = builder.permute(value, layout(value, 1, 0, span));
    builder.sequence.outputs.resize(outputs.size());
    merge(values, 1, 0, span);
    return true;
  }

private:
  /// The cells of `width` inputs and `span` outputs, output by output.
  Layout layout(int firstInput, int width, int firstOutput, int span) const {
    Layout result(builder.units, anyUnit);
    const int endInput = std::min(firstInput + width, builder.sequence.inputCount);
    const int endOutput = std::min<int>(firstOutput + span, std::ssize(outputs));
    for (int output = firstOutput; output < endOutput; ++output)
      for (int input = firstInput; input < endInput; ++input)
        std::ranges::copy(cells[order[output]][input],
                          result.begin() +
                              ((output - firstOutput) * width + input - firstInput) * cellUnits);
    return result;
  }

  /// Each of `values` holds the cells of `width` inputs for `span` outputs.
  void merge(const std::vector<int> &values, int width, int firstOutput, int span) {
    const int endOutput = std::min<int>(firstOutput + span, std::ssize(outputs));
    if (values.size() == 1) {
      for (int output = firstOutput; output < endOutput; ++output)
        builder.sequence.outputs[order[output]] =
            builder.permute(values[0], outputs[order[output]]);
      return;
    }
    const int nextSpan = 2 * width * span * cellUnits > builder.units ? span / 2 : span;
    std::vector<std::vector<int>> halves(endOutput - firstOutput > nextSpan ? 2 : 1);
    for (size_t left = 0; left < values.size(); left += 2) {
      const int right = values[std::min(left + 1, values.size() - 1)];
      for (int half = 0; half < std::ssize(halves); ++half)
        halves[half].push_back(builder.shuffle(
            values[left], right,
            layout(left * width, 2 * width, firstOutput + half * nextSpan, nextSpan)));
    }
    for (int half = 0; half < std::ssize(halves); ++half)
      merge(halves[half], 2 * width, firstOutput + half * nextSpan, nextSpan);
  }

  Builder &builder;
  const std::vector<Layout> &outputs;
  std::vector<int> order;
  std::vector<std::vector<Layout>> cells; ///< By output, then by input.
  int cellUnits = 1;
};

bool butterfly(Builder &builder, const std::vector<Layout> &outputs) {
  return Butterfly(builder, outputs).build();
}

} // namespace

Sequence synthesiseInLane(const std::vector<Layout> &outputs, int inputCount, int unitBytes,
                          const Isa &isa) {
  std::optional<Sequence> best;
  for (auto method : {butterfly, gatherEach, blendThenPermute, permuteThenBlend}) {
    Builder builder(inputCount, laneBytes / unitBytes);
    // Without the butterfly, every output takes a shuffle for each input but one.
    if (best && best->price <= static_cast<double>(outputs.size()) * (inputCount - 1))
      break;
    if (!method(builder, outputs))
      continue;
    for (const Shuffle &shuffle : builder.sequence.shuffles)
      builder.sequence.price += isa.priceShuffle(shuffle.mask, unitBytes);
    if (!best || builder.sequence.price < best->price)
      best = std::move(builder.sequence);
  }
  return *best;
}

} // namespace mlir::reaxis::shuffle
