#include "tests/support/random.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

namespace reaxis::test {
namespace {

/// An extent of the tensor so far: its value, and a constant and symbols whose product it is.
struct Extent {
  int64_t value = 1;
  int64_t constant = 1;
  std::string symbols; ///< As text that follows the constant: "*?0*?2".
};

Type random_type(Random &random, const CaseOptions &options) {
  if (!options.types.empty())
    return random.pick(options.types);
  if (random.one_in(6))
    return random.pick<Type>({"c64", "c128"});
  if (!options.arithmetic && random.one_in(6))
    return "bytes" + std::to_string(random.pick<int>({3, 3, 5, 6, 7, 12, 16, 24, 33}));
  return random.pick(real_types());
}

/// Favours the extents that kernels treat specially: 1, a few channels, and about a power of two.
Numbers random_shape(Random &random, const CaseOptions &options) {
  for (;;) {
    Numbers shape(random.one_in(8)
                      ? random.between(0, options.max_rank)
                      : random.between(std::min<int64_t>(2, options.max_rank), options.max_rank));
    int64_t room = options.max_elements;
    size_t axes_left = shape.size();
    for (const int64_t axis : random.permutation(shape.size())) {
      const auto share = static_cast<int64_t>(std::pow(room, 1.0 / axes_left--));
      int64_t extent = random.between(1, 2 * share);
      if (random.one_in(3))
        extent = random.between(1, 4);
      else if (random.one_in(2))
        extent = (int64_t{1} << std::ilogb(extent)) + random.pick<int64_t>({-1, 0, 0, 0, 1});
      shape[axis] = std::clamp<int64_t>(extent, 1, room);
      room /= shape[axis];
    }
    if (options.min_elements == 0 && !shape.empty() && random.one_in(40))
      shape[random.between(0, std::ssize(shape) - 1)] = 0;
    if (count_elements(shape) >= options.min_elements)
      return shape;
  }
}

/// Writes some axes as counted from the end.
Numbers with_negative_axes(Random &random, Numbers axes, size_t rank) {
  for (int64_t &axis : axes)
    axis -= random.one_in(8) ? static_cast<int64_t>(rank) : 0;
  return axes;
}

/// Merges some neighbours and then splits some axes, which may or may not fuse with what follows.
void add_reshape(Random &random, Case &c, std::vector<Extent> &extents) {
  std::vector<Extent> merged, split;
  for (const Extent &extent : extents) {
    if (merged.empty() || random.one_in(2))
      merged.emplace_back();
    merged.back() = {merged.back().value * extent.value, merged.back().constant * extent.constant,
                     merged.back().symbols + extent.symbols};
  }
  for (const Extent &extent : merged) {
    const int64_t part = std::gcd(extent.constant, random.between(1, 64));
    split.push_back(extent);
    if (part == 1 && !random.one_in(6))
      continue;
    split.back() = {extent.value / part, extent.constant / part, extent.symbols};
    split.insert(split.end() - random.between(0, 1), {part, part});
  }
  extents = split;

  const int64_t inferred = count_elements(c.shape) > 0 ? random.between(0, 8) : -1;
  Numbers shape;
  std::string text;
  for (const Extent &extent : extents) {
    text += shape.empty() ? "" : ",";
    text += std::ssize(shape) == inferred ? "-1" : std::to_string(extent.constant) + extent.symbols;
    shape.push_back(extent.value);
  }
  c.reshape(shape, text);
}

std::complex<double> random_factor(Random &random, const Type &type) {
  const auto part = [&] { return random.pick<double>({2, -1, 0.5, 0.1, 1 / 255.0, -3.7, 1e3}); };
  return {part(), type.kind == Type::Kind::complex && random.one_in(2) ? part() : 0};
}

void add_arithmetic(Random &random, Case &c, const CaseOptions &options) {
  const Type type = c.output_type();
  const bool complex = type.kind == Type::Kind::complex;
  if (complex && random.one_in(3)) {
    c.conj();
  } else if (random.one_in(3)) {
    c.scale(random_factor(random, type));
  } else {
    Type to = random_type(random, options);
    while ((to.kind == Type::Kind::complex) != complex)
      to = random_type(random, options);
    c.cast(to);
  }
}

void add_step(Random &random, Case &c, std::vector<Extent> &extents, const CaseOptions &options) {
  const size_t rank = extents.size();
  Numbers axes = random.permutation(rank);
  if (options.reshapes && random.one_in(4)) {
    add_reshape(random, c, extents);
  } else if (random.one_in(3)) {
    axes.resize(random.between(0, std::ssize(axes)));
    c.flip(with_negative_axes(random, axes, rank));
  } else {
    const std::vector<Extent> before = extents;
    for (size_t axis = 0; axis < rank; ++axis)
      extents[axis] = before[axes[axis]];
    c.permute(with_negative_axes(random, axes, rank));
  }
}

} // namespace

uint64_t Random::bits() { // SplitMix64, by Steele, Lea and Flood.
  uint64_t z = state_ += 0x9e3779b97f4a7c15;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
  z = (z ^ z >> 27) * 0x94d049bb133111eb;
  return z ^ z >> 31;
}

int64_t Random::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
}

Numbers Random::permutation(size_t count) {
  Numbers order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 1; i < std::ssize(order); ++i)
    std::swap(order[i], order[between(0, i)]);
  return order;
}

void Random::fill(std::span<std::byte> bytes) {
  for (size_t at = 0; at < bytes.size(); at += sizeof(uint64_t)) {
    const uint64_t word = bits();
    std::memcpy(&bytes[at], &word, std::min(sizeof word, bytes.size() - at));
  }
}

Numbers random_strides(Random &random, const Numbers &shape, int64_t element_bytes,
                       bool may_repeat) {
  Numbers order = random.permutation(shape.size());
  if (random.one_in(2))
    std::ranges::sort(order, std::greater());
  Numbers strides(shape.size());
  int64_t stride = element_bytes;
  for (const int64_t axis : order) {
    if (may_repeat && random.one_in(8))
      continue;
    if (random.one_in(4))
      stride += random.between(1, 3) * (random.one_in(4) ? 1 : element_bytes);
    strides[axis] = random.one_in(4) ? -stride : stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Case random_case(Random &random, const CaseOptions &options) {
  const Type type = random_type(random, options);
  Case c(type, random_shape(random, options));
  const bool dynamic = options.dynamic && count_elements(c.shape) > 0 && random.one_in(3);
  std::vector<Extent> extents;
  for (const int64_t value : c.shape) {
    Extent extent{value, value};
    if (dynamic && random.one_in(2)) {
      extent = {value, 1, "*?" + std::to_string(c.dynamic_axes.size())};
      c.dynamic_axes.push_back(std::ssize(extents));
    }
    extents.push_back(extent);
  }
  if (options.strides && random.one_in(3))
    c.strided(random_strides(random, c.shape, type.bytes, true));

  for (int64_t left = random.between(1, options.reshapes ? 5 : 2); left > 0; --left) {
    add_step(random, c, extents, options);
    if (options.arithmetic && random.one_in(2))
      add_arithmetic(random, c, options);
  }
  if (options.strides && random.one_in(3))
    c.into(random_strides(random, c.output_shape(), c.output_type().bytes, false));
  if (options.arithmetic && random.one_in(3))
    c.alpha = random_factor(random, c.output_type());
  if (options.arithmetic && random.one_in(3))
    c.beta = random.one_in(2) ? 1 : random_factor(random, c.output_type());
  return c;
}

} // namespace reaxis::test
