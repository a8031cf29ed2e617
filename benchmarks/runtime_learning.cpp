// What learning costs: the time of a new plan's first calls, over that of as many with learning
// off.
//
//     runtime_learning FILE

#include "benchmarks/runtime_support.h"
#include "runtime/format/lesson.h"
#include "tools/measure/case_file.h"
#include "tools/measure/check.h"
#include "tools/measure/timing.h"

#include <algorithm>

using namespace reaxis;
using namespace reaxis::measure;

namespace {

double time_calls(const Plan &plan, const Buffers &buffers, int count) {
  const Stopwatch stopwatch;
  for (int call = 0; call < count; ++call)
    plan(buffers.source_origin(), buffers.destination_origin());
  return stopwatch.seconds();
}

double measure_cost(const Case &item, Buffers &buffers) {
  constexpr int calls = runtime::max_calls_to_learn;
  buffers.fit(item.request);
  buffers.poison_destination();
  // Cases that share a kernel would share its lessons.
  clear_cache(REAXIS_CACHE_MEMORY | REAXIS_CACHE_DISK);
  set_setting("learning", "0");
  const Plan fixed(to_string(item.request));
  set_setting("learning", "1");
  const Plan learning(to_string(item.request));

  time_calls(fixed, buffers, calls / 5);
  double fixed_seconds = time_calls(fixed, buffers, calls / 2);
  const double learning_seconds = time_calls(learning, buffers, calls);
  require(!find_error(item.request, {}, buffers), "the output is right");
  time_calls(fixed, buffers, calls / 5);
  fixed_seconds += time_calls(fixed, buffers, calls / 2);
  return learning_seconds / fixed_seconds;
}

void measure_file(const char *path) {
  Buffers buffers;
  std::vector<double> costs;
  for (const Case &item : read_case_file(path))
    std::printf("%-32s %.2f\n", item.name.c_str(), costs.emplace_back(measure_cost(item, buffers)));
  std::printf("geometric mean %.2f, worst %.2f\n", geometric_mean(costs), std::ranges::max(costs));
}

} // namespace

int main(int argc, char **argv) {
  if (argc != 2) {
    std::fputs("usage: runtime_learning FILE\n", stderr);
    return 2;
  }
  return run_with_cold_cache([&] { measure_file(argv[1]); });
}
