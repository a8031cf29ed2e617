#include "tools/reaxis/bench/sweep.h"

#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"
#include "runtime/os/cpus.h"

#include <algorithm>
#include <ranges>

namespace reaxis::cli {
namespace {

using core::fail;
using core::Fault;

constexpr size_t max_points = 10'000;

void check_count(size_t count) {
  if (count > max_points)
    fail(Fault::input, "a sweep may have at most ", max_points, " combinations; take longer steps");
}

/// `64`, `1..4`, `64..256:+64` or `64..4096:x2`. The last step is shorter if it has to be.
void read_range(core::Scanner &scanner, const char *option, std::vector<int64_t> &values) {
  const int64_t first = scanner.integer(), last = scanner.accept("..") ? scanner.integer() : first;
  const bool has_step = scanner.accept(':');
  const bool multiplies =
      has_step && (scanner.accept('x') || scanner.accept('X') || scanner.accept('*'));
  const int64_t step = has_step ? scanner.integer() : 1;
  if (first > last)
    fail(Fault::input, option, ": the range ", first, "..", last, " must start at its lower end");
  if (step < (multiplies ? 2 : 1) || (multiplies && first < 1))
    fail(Fault::input, option, ": steps of ", multiplies ? "x" : "", step, " never lead from ",
         first, " to ", last);
  for (__int128 value = first; value < last; value = multiplies ? value * step : value + step) {
    values.push_back(int64_t(value));
    check_count(values.size());
  }
  values.push_back(last);
}

bool accept_list_mark(core::Scanner &scanner) {
  return scanner.accept(',') || scanner.accept('/') || scanner.accept(';') || scanner.accept('|');
}

std::vector<int64_t> read_numbers(const std::string &text, const char *option, int64_t most) {
  core::Scanner scanner(text, option);
  scanner.advise("write decimal integers or ranges, as in 64, 1..4, 64..256:+64 or 64..4096:x2");
  std::vector<int64_t> values;
  do
    read_range(scanner, option, values);
  while (accept_list_mark(scanner));
  scanner.expect_end();
  for (const int64_t value : values)
    if (value < 0 || value > most)
      fail(Fault::input, option, ": ", value,
           value < 0 ? " is negative" : core::concat(" is not from 0 to ", most));
  return values;
}

std::vector<std::string> read_words(const std::string &text, const char *option,
                                    const std::vector<std::string> &choices) {
  core::Scanner scanner(text, option);
  const std::string valid = core::join(choices, ", ", std::identity());
  std::vector<std::string> words;
  do {
    words.push_back(scanner.word(valid));
    if (std::ranges::count(choices, words.back()) == 0)
      fail(Fault::input, option, ": ", core::quote(words.back()), " is not one of ", valid);
  } while (accept_list_mark(scanner));
  scanner.expect_end();
  return words;
}

/// Replaces each of `points` by one for each value that differs from those before it.
void cross(std::vector<Point> &points, auto values, auto set) {
  for (auto value = values.begin(); value != values.end(); ++value)
    values.erase(std::remove(value + 1, values.end(), *value), values.end());
  check_count(points.size() * values.size());
  for (const Point &point : std::exchange(points, {}))
    for (const auto &value : values)
      set(points.emplace_back(point), value);
}

} // namespace

std::vector<Field> Point::fields() const {
  return {{"extents", extents.empty() ? Cell() : core::join(extents)},
          {"threads", threads},
          {"backend", backend},
          {"dst_offset_bytes", dst_offset_bytes},
          {"cache", cache}};
}

std::vector<Column> condition_columns() {
  using Style = Column::Style;
  return {{"extents", "extents", Style::text, 9},
          {"threads", "threads", Style::count},
          {"backend", "backend"},
          {"dst_offset_bytes", "offset", Style::count},
          {"cache", "cache"}};
}

void Sweep::add_to(Command &command) {
  command.option("--extents", "A,B", &extents, "The values of each '?', in order");
  command.option("--threads", "N", &threads, "The most threads to use; 0 for every usable CPU");
  command.option("--backend", "B", &backends, "What makes the kernel: auto, mlir, halide, generic");
  command.option("--dst-offset", "BYTES", &dst_offsets,
                 "Start the destination this far past a cache line");
  command.option("--cache", "C", &caches, "How each call finds the caches: hot, cold");
}

std::vector<std::string> Sweep::extent_items() const {
  std::vector<std::string> items;
  for (const std::string &argument : extents)
    for (const auto item : std::views::split(argument, ','))
      if (!item.empty())
        items.emplace_back(item.begin(), item.end());
  return items;
}

std::vector<Point> Sweep::list_points(size_t symbol_count) const {
  std::vector<Point> points(1);
  size_t symbol = 0;
  for (const std::string &item : extent_items())
    if (const std::vector<int64_t> values = read_numbers(item, "--extents", INT64_MAX);
        symbol++ < symbol_count)
      cross(points, values, [](Point &point, int64_t value) { point.extents.push_back(value); });
  std::vector<int64_t> counts = read_numbers(threads, "--threads", 1024);
  std::ranges::replace(counts, 0, os::usable_cpu_count());
  cross(points, counts, [](Point &point, int64_t value) { point.threads = value; });
  cross(points, read_words(backends, "--backend", {"auto", "mlir", "halide", "generic"}),
        [](Point &point, const std::string &value) { point.backend = value; });
  cross(points, read_numbers(dst_offsets, "--dst-offset", 4095),
        [](Point &point, int64_t value) { point.dst_offset_bytes = value; });
  cross(points, read_words(caches, "--cache", {"hot", "cold"}),
        [](Point &point, const std::string &value) { point.cache = value; });
  return points;
}

} // namespace reaxis::cli
