#include "tools/measure/random_cases.h"

#include "runtime/core/request/layout.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace reaxis::measure {
namespace {

constexpr int64_t min_bytes = 64 << 10;
constexpr int64_t max_bytes = 64 << 20;

/// The standard fixes its engines but not its distributions.
class Random {
public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  int64_t below(int64_t limit) { return engine_() % limit; }
  double fraction() { return std::ldexp(engine_() >> 11, -53); }

private:
  std::mt19937_64 engine_;
};

core::Shape random_shape(Random &random, int64_t rank, int64_t element_bytes) {
  while (true) {
    const double bytes = min_bytes * std::pow(double{max_bytes} / min_bytes, random.fraction());
    std::vector<double> shares(rank);
    std::ranges::generate(shares, [&] { return 0.1 + random.fraction(); });
    const double total = std::accumulate(shares.begin(), shares.end(), 0.0);

    core::Shape shape;
    for (const double share : shares)
      shape.emplace_back(std::max(2L, std::lround(std::pow(bytes / element_bytes, share / total))));
    const int64_t rounded_bytes = core::element_count(shape).factor * element_bytes;
    if (rounded_bytes >= min_bytes && rounded_bytes <= max_bytes)
      return shape;
  }
}

core::Request random_request(Random &random) {
  constexpr std::string_view types[] = {"u8", "f16", "f32", "f64", "c128"};
  const core::ElementType element = core::parse_element_type(types[random.below(std::size(types))]);
  const int64_t rank = 2 + random.below(7);
  core::Request request({element, random_shape(random, rank, element.bytes)});

  if (random.below(3) == 0) {
    const int64_t mask = 1 + random.below((1 << rank) - 1);
    std::vector<int64_t> flipped;
    for (int64_t axis = 0; axis < rank; ++axis)
      if (mask >> axis & 1)
        flipped.push_back(axis);
    request.flip(flipped);
  }

  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  while (std::ranges::is_sorted(axes))
    for (int64_t last = rank - 1; last > 0; --last)
      std::swap(axes[last], axes[random.below(last + 1)]);
  return request.permute(axes);
}

} // namespace

std::vector<Case> random_cases(int64_t count, uint64_t seed) {
  Random random(seed);
  std::vector<Case> cases;
  for (int64_t number = 1; number <= count; ++number)
    cases.push_back({core::concat("random-", seed, "-", number), random_request(random)});
  return cases;
}

} // namespace reaxis::measure
