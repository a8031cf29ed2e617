#include "benchmarks/fit/cases.h"

#include "compiler/planner/model_planner.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/core/request/normalise.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace reaxis::fit {
namespace {

using compiler::Regime;
using Random = std::mt19937_64;

int64_t below(Random &random, int64_t limit) { return static_cast<int64_t>(random() % limit); }
double fraction(Random &random) { return std::uniform_real_distribution()(random); }

/// One habit for a whole shape, as people have.
int64_t round_extent(double wanted, int64_t habit, Random &random) {
  const int64_t power = int64_t{1} << std::max(1L, std::lround(std::log2(wanted)));
  const int64_t step = wanted > 200 ? 64 : wanted > 24 ? 16 : 1;
  switch (habit) {
  case 0:
    return power;
  case 1:
    return power + (power > 8 ? 2 * below(random, 2) - 1 : 0);
  case 2:
    return std::max(2L, std::lround(wanted / static_cast<double>(step)) * step);
  default:
    return std::max(2L, std::lround(wanted));
  }
}

core::Request draw_request(Random &random, double traffic_bytes) {
  constexpr std::string_view types[] = {"u8", "f16", "f32", "f32", "f64"};
  const core::ElementType element = core::parse_element_type(types[below(random, 5)]);
  const int64_t rank = 2 + below(random, 2) * (1 + below(random, 4));
  std::vector<double> shares(rank);
  std::ranges::generate(shares, [&] { return 0.3 + fraction(random); });
  if (below(random, 4) == 0)
    shares[below(random, rank)] = 0.1;
  const double total = std::reduce(shares.begin(), shares.end());
  const double elements = traffic_bytes / 2 / static_cast<double>(element.bytes);
  const int64_t habit = below(random, 4);
  core::Shape shape;
  for (const double share : shares)
    shape.emplace_back(round_extent(std::pow(elements, share / total), habit, random));

  std::vector<int64_t> axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  while (std::ranges::is_sorted(axes))
    std::ranges::shuffle(axes, random);
  return core::Request({element, shape}).permute(axes);
}

core::Problem accumulating(const core::Problem &movement) {
  const std::string text = core::to_string(movement);
  return core::parse_problem("f32" + text.substr(text.find(' ')) + " accumulate");
}

} // namespace

std::vector<std::vector<Case>> draw_cases(const core::Target &target, size_t count) {
  constexpr int most_draws = 100'000;
  constexpr double least_bytes = core::least_raced_traffic_bytes;
  const compiler::MachineModel machine = compiler::model_for(target);
  const double most_bytes = std::max<double>(4.0 * machine.last_level_bytes(), 64 << 20);
  std::vector<std::vector<Case>> cases(Regime::count);
  const auto is_full = [&](const std::vector<Case> &drawn) { return drawn.size() == count; };

  Random random(1); // NOLINT(bugprone-random-generator-seed): every machine gets the same draws.
  for (int draw = 0; draw < most_draws && !std::ranges::all_of(cases, is_full); ++draw) {
    const core::Request request =
        draw_request(random, least_bytes * std::pow(most_bytes / least_bytes, fraction(random)));
    core::Problem problem = core::normalise(request).stages[0].problem;
    if (problem.src_element_bytes == 4 && below(random, 4) == 0)
      problem = accumulating(problem);
    const double bytes = compiler::traffic_bytes(problem);
    // Pricing tiles takes most of the time, and only tells lined from ragged.
    const auto is_wanted = [&](bool can_stream) {
      const Regime regime{compiler::home_of(bytes, target.caches),
                          compiler::shape_of(problem, can_stream)};
      return !is_full(cases[regime.index()]);
    };
    if (bytes < least_bytes || bytes > most_bytes || !(is_wanted(true) || is_wanted(false)))
      continue;
    std::vector<Case> &drawn = cases[compiler::ModelPlanner(problem, machine).regime().index()];
    if (!is_full(drawn))
      drawn.push_back({request, problem});
  }
  return cases;
}

} // namespace reaxis::fit
