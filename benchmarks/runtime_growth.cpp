// Whether memory, threads, descriptors and disk level off as shapes keep coming, under cache limits
// of 1 MiB: from 500 to 5,000 compiled shapes, and from 5,000 to 50,000 one-off ones.

#include "benchmarks/runtime_support.h"
#include "tools/measure/process_usage.h"

#include <array>

using namespace reaxis;
using namespace reaxis::measure;

namespace {

/// A different shape for each index, small enough to run in microseconds.
std::array<int64_t, 3> shape_number(int64_t index) {
  constexpr int64_t side = 37;
  const int64_t scattered = index * 7919 % (side * side * side);
  return {2 + scattered % side, 2 + scattered / side % side, 2 + scattered / side / side};
}

/// Prints a row, and returns the resident bytes of the process and its worker.
double report(const char *phase, int64_t shapes) {
  wait();
  int64_t worker_bytes = 0, disk_bytes = 0;
  for (const pid_t worker : worker_processes())
    worker_bytes += resident_bytes(worker);
  for (const CacheEntry &entry : list_cache())
    disk_bytes += int64_t(entry.bytes);
  const int64_t host_bytes = resident_bytes(getpid());
  const Stats totals = stats();
  std::printf("%-9s %6ld %8ld %10ld %8ld %7ld %11ld %8lu %9lu %9lu\n", phase, shapes,
              host_bytes >> 10, worker_bytes >> 10, disk_bytes >> 10, thread_count(),
              descriptor_count(), totals.compiles, totals.memory_evictions, totals.disk_evictions);
  return double(host_bytes + worker_bytes);
}

void measure_growth(const char *phase, int64_t shapes, const std::function<void(int64_t)> &use) {
  double early_bytes = 0;
  for (int64_t index = 0; index < shapes; ++index) {
    if (index == shapes / 10)
      early_bytes = report(phase, index);
    use(index);
  }
  std::printf("resident memory grew by %.1f%%\n", 100 * (report(phase, shapes) / early_bytes - 1));
}

} // namespace

int main() {
  return run_with_cold_cache([] {
    set_setting("memory_limit", "1M");
    set_setting("disk_limit", "1M");
    std::vector<float> src(1 << 16), dst(src.size());
    std::printf("%-9s %6s %8s %10s %8s %7s %11s %8s %9s %9s\n", "", "shapes", "host KiB",
                "worker KiB", "disk KiB", "threads", "descriptors", "compiles", "mem evict",
                "disk evict");
    measure_growth("compiled", 5'000, [&](int64_t index) {
      const Plan plan(Request(REAXIS_F32, shape_number(index)).transpose(),
                      {.backend = Backend::mlir});
      plan(src.data(), dst.data());
    });
    measure_growth("one-off", 50'000, [&](int64_t index) {
      const std::array<int64_t, 3> from = shape_number(index), to{from[1], from[2], from[0]};
      permute({src.data(), REAXIS_F32, 3, from.data(), nullptr},
              {dst.data(), REAXIS_F32, 3, to.data(), nullptr}, {1, 2, 0});
    });
  });
}
