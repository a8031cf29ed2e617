// A decode loop, bf16[1,8,S,128] transpose(-1,-2) for S = 1 to 4096, through one-shot calls from a
// cold cache. The calls follow each other at once, which leaves the compiler the least time.

#include "benchmarks/runtime_support.h"
#include "tools/measure/check.h"
#include "tools/measure/timing.h"

#include <algorithm>
#include <sys/resource.h>

using namespace reaxis;
using namespace reaxis::measure;

namespace {

constexpr int64_t longest = 4096;

std::string request_text(const std::string &length) {
  return "bf16[1,8," + length + ",128] transpose(-1,-2)";
}

void decode_step(const Buffers &buffers, int64_t length) {
  const std::array<int64_t, 4> from{1, 8, length, 128}, to{1, 8, 128, length};
  apply({const_cast<std::byte *>(buffers.source()), REAXIS_BF16, 4, from.data(), nullptr},
        {buffers.destination(), REAXIS_BF16, 4, to.data(), nullptr}, "transpose(-1,-2)");
}

void check_output(Buffers &buffers, int64_t length, const std::function<void()> &run) {
  const core::Request request = core::parse_request(request_text(std::to_string(length)));
  buffers.fit(request);
  buffers.poison_destination();
  run();
  require(!find_error(request, {}, buffers), "the output is right");
}

/// A call can also be slow because the system ran something else, which this does not count.
long times_blocked() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

void run_loop(Buffers &buffers) {
  double slowest_early_seconds = 0;
  const long waits_before = times_blocked();
  const Stopwatch loop;
  for (int64_t length = 1; length <= longest; ++length) {
    const bool before_kernel = stats().compiles == 0;
    const Stopwatch call;
    decode_step(buffers, length);
    if (before_kernel)
      slowest_early_seconds = std::max(slowest_early_seconds, call.seconds());
  }
  const double seconds = loop.seconds();
  const long waits = times_blocked() - waits_before;
  wait();
  const Stats totals = stats();
  std::printf("loop: %.2f s, %d compiles taking %.1f ms\n", seconds, int(totals.compiles),
              totals.compile_seconds * 1e3);
  std::printf("slowest call while the first kernel compiled: %.2f ms\n",
              slowest_early_seconds * 1e3);
  std::printf("times that the calling thread blocked: %ld\n", waits);
  std::printf("calls on compiled code: %.1f%%\n",
              100 - 100.0 * double(totals.one_shot_generic_calls) / double(totals.one_shot_calls));
}

void compare_with_specialised(Buffers &buffers) {
  const Options compiled{.backend = Backend::mlir};
  const Plan general(request_text("?"), compiled);
  std::vector<double> ratios;
  std::printf("\n%6s %14s %14s %7s\n", "S", "specialised us", "with ? us", "speed");
  // Spread evenly over the loop, at lengths that are odd, even and powers of two.
  for (const int64_t length : {100, 512, 777, 1024, 1500, 2048, 2531, 3000, 3600, 4096}) {
    const Plan exact(request_text(std::to_string(length)), compiled);
    const auto run_exact = [&] { exact(buffers.source(), buffers.destination()); };
    const auto run_general = [&] {
      general(buffers.source(), buffers.destination(), {.extents = {length}});
    };
    check_output(buffers, length, run_exact);
    check_output(buffers, length, run_general);
    check_output(buffers, length, [&] { decode_step(buffers, length); });
    const auto seconds = median_seconds(std::array{repeating(run_exact), repeating(run_general)});
    ratios.push_back(seconds[0] / seconds[1]);
    std::printf("%6d %14.1f %14.1f %7.2f\n", int(length), seconds[0] * 1e6, seconds[1] * 1e6,
                ratios.back());
  }
  std::printf("speed of the ? kernel: geometric mean %.2f, worst %.2f\n", geometric_mean(ratios),
              std::ranges::min(ratios));
}

} // namespace

int main() {
  return run_with_cold_cache([] {
    Buffers buffers;
    buffers.fit(core::parse_request(request_text(std::to_string(longest))));
    run_loop(buffers);
    compare_with_specialised(buffers);
  });
}
