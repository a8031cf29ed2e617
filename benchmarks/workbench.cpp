// Two tables for docs/workbench.md, on the 2-D and batched transposes of a case file:
//
//     workbench upstream FILE    our kernel against upstream's tiled, vectorised linalg.transpose
//     workbench ablation FILE    our kernel with one optimisation switched off at a time

#include "compiler/driver/compiler.h"
#include "compiler/driver/explain.h"
#include "runtime/core/kernel/schedule.h"
#include "runtime/core/request/normalise.h"
#include "runtime/core/support/error.h"
#include "runtime/os/executable_kernel.h"
#include "runtime/os/host.h"
#include "tools/measure/case_file.h"
#include "tools/measure/check.h"
#include "tools/measure/timing.h"
#include "tools/workbench/function.h"

#include <algorithm>
#include <cstdio>

namespace reaxis {
namespace {

using core::concat;
using core::Schedule;
using measure::Contender;

/// A case whose nest is `[batch, rows, columns] permute(0,2,1)`.
struct Transpose {
  measure::Case source;
  core::Problem problem;
  int64_t batch, rows, columns;
};

std::vector<Transpose> find_transposes(const std::vector<measure::Case> &cases) {
  std::vector<Transpose> found;
  for (const measure::Case &item : cases) {
    const std::vector<core::Stage> stages = core::normalise(item.request).stages;
    if (stages.size() != 1 || item.request.symbol_count() != 0)
      continue;
    const core::Problem &problem = stages[0].problem;
    const size_t rank = problem.loops.size();
    if (rank != 2 && rank != 3)
      continue;
    const int64_t batch = rank == 3 ? problem.loops[0].extent.factor : 1;
    const int64_t rows = problem.loops[rank - 1].extent.factor;
    const int64_t columns = problem.loops[rank - 2].extent.factor;
    core::Request plain({item.request.input().element, {batch, rows, columns}});
    if (core::normalise(plain.transpose(1, 2)).stages[0].problem == problem)
      found.push_back({item, problem, batch, rows, columns});
  }
  return found;
}

Contender our_kernel(const Transpose &item, const measure::Buffers &buffers,
                     const std::string &schedule = "") {
  const auto code = std::make_shared<os::ExecutableKernel>(
      compiler::compile({item.problem, os::host_target(), core::BackendId::mlir, schedule}));
  return measure::repeating([code, &buffers] {
    const core::KernelParams params{};
    code->function()(buffers.source(), buffers.destination(), &params, 0, core::all_tasks);
  });
}

/// Upstream gets the nest with its axes merged, and integers for types that LLVM handles badly.
Contender upstream_kernel(const Transpose &item, const measure::Buffers &buffers,
                          const workbench::FunctionOptions &options) {
  const int64_t bytes = item.problem.src_element_bytes;
  const std::string element = bytes == 4 ? "f32" : concat("i", 8 * bytes);
  const auto type = [&](int64_t rows, int64_t columns) {
    return concat("memref<", item.batch, "x", rows, "x", columns, "x", element, ">");
  };
  const std::string from = type(item.rows, item.columns), to = type(item.columns, item.rows);
  const std::shared_ptr<workbench::Function> compiled(workbench::reaxis_compile_function(
      concat("func.func @f(%x: ", from, " {llvm.noalias}, %y: ", to,
             " {llvm.noalias}) { linalg.transpose ins(%x : ", from, ") outs(%y : ", to,
             ") permutation = [0, 2, 1] return }"),
      options));
  return measure::repeating([compiled, &item, &buffers] {
    const int64_t input[] = {item.batch, item.rows, item.columns};
    const int64_t output[] = {item.batch, item.columns, item.rows};
    compiled->run(
        {{{const_cast<std::byte *>(buffers.source()), input}, {buffers.destination(), output}}});
  });
}

std::vector<double> check_and_time(const Transpose &item, const measure::Buffers &buffers,
                                   std::span<const Contender> contenders) {
  for (const Contender &contender : contenders) {
    buffers.poison_destination();
    contender(1);
    if (const auto error = measure::find_error(item.source.request, {}, buffers))
      core::fail(core::Fault::internal, item.source.name, ": ", *error);
  }

  // A fast kernel takes many calls to regain its speed after a slow one, so each turn is long.
  constexpr int turns = 5;
  std::vector<std::vector<double>> samples(contenders.size());
  for (int turn = 0; turn < turns; ++turn)
    for (size_t index = 0; index < contenders.size(); ++index)
      samples[index].push_back(measure::median_seconds(
          contenders.subspan(index, 1), {.budget_seconds = 0.03, .min_samples = 1})[0]);
  std::vector<double> seconds(contenders.size());
  std::ranges::transform(samples, seconds.begin(), measure::median);
  return seconds;
}

void compare_with_upstream(std::span<const Transpose> cases) {
  const workbench::FunctionOptions baselines[] = {
      {.lowering = "elementwise", .tile = 4}, {.lowering = "shuffle", .tile = 4},
      {.lowering = "shuffle", .tile = 8},     {.lowering = "shuffle", .tile = 16},
      {.lowering = "shuffle16", .tile = 16},  {.lowering = "avx2", .tile = 8}};
  const auto name_of = [](const auto &options) {
    return concat(options.lowering, " ", options.tile);
  };
  const size_t count = std::size(baselines) - !os::host_target().has(core::feature("avx2"));

  std::puts("| Case | Reaxis, µs | Upstream's best, µs | Lowering and tile | Speed-up |\n"
            "| --- | ---: | ---: | --- | ---: |");
  measure::Buffers buffers;
  std::vector<double> over_best;
  std::vector<std::vector<double>> over_each(count);
  for (const Transpose &item : cases) {
    buffers.fit(item.source.request);
    std::vector<Contender> contenders;
    for (const auto &baseline : std::span(baselines, count))
      contenders.push_back(upstream_kernel(item, buffers, baseline));
    contenders.push_back(our_kernel(item, buffers));

    const std::vector<double> seconds = check_and_time(item, buffers, contenders);
    const auto best = std::min_element(seconds.begin(), seconds.end() - 1);
    over_best.push_back(*best / seconds.back());
    for (size_t index = 0; index < count; ++index)
      over_each[index].push_back(seconds[index] / seconds.back());
    std::printf("| `%s` | %.1f | %.1f | %s | %.2f |\n", item.source.name.c_str(),
                seconds.back() * 1e6, *best * 1e6,
                name_of(baselines[best - seconds.begin()]).c_str(), over_best.back());
  }

  std::puts("\n| Upstream's lowering and tile | Speed-up, geometric mean |\n| --- | ---: |");
  for (size_t index = 0; index < count; ++index)
    std::printf("| %s | %.2f |\n", name_of(baselines[index]).c_str(),
                measure::geometric_mean(over_each[index]));
  std::printf("| the best for each case | %.2f |\n", measure::geometric_mean(over_best));
}

void use_cached_stores(Schedule &schedule) {
  schedule.stores = Schedule::Stores::cached;
  schedule.least_bytes = 0;
  schedule.otherwise.clear();
}

struct Ablation {
  const char *name;
  void (*switch_off)(Schedule &, const core::Problem &);
};

constexpr Ablation ablations[] = {
    {"Streaming stores", [](Schedule &s, auto &) { use_cached_stores(s); }},
    {"Prefetching", [](Schedule &s, auto &) { s.prefetch_src = s.prefetch_dst = false; }},
    {"Vectors wider than 16 bytes", [](Schedule &s, auto &) { s.vector_bytes = 16; }},
    {"Overlapping tails", [](Schedule &s, auto &) { s.tails = Schedule::Tails::scalar; }},
    {"Register tiles, and with them streaming",
     [](Schedule &s, auto &) {
       use_cached_stores(s);
       std::ranges::fill(s.tile, 1);
     }},
    {"Panels and blocks, and with them streaming and prefetching",
     [](Schedule &s, const core::Problem &problem) {
       use_cached_stores(s);
       s.prefetch_src = s.prefetch_dst = false;
       s.panel = s.block = s.tile;
       s.block_order = core::scalar_schedule(problem).block_order;
     }},
    {"Everything", [](Schedule &s, auto &problem) { s = core::scalar_schedule(problem); }},
};

void ablate(std::span<const Transpose> cases) {
  measure::Buffers buffers;
  std::vector<double> slowdowns[std::size(ablations)];
  for (const Transpose &item : cases) {
    buffers.fit(item.source.request);
    const Schedule planned = core::parse_schedule(
        compiler::explain_schedule({item.problem, os::host_target(), core::BackendId::mlir})
            .schedule,
        item.problem);
    std::vector<Contender> contenders{our_kernel(item, buffers)};
    std::vector<size_t> applied;
    for (size_t index = 0; index < std::size(ablations); ++index) {
      Schedule schedule = planned;
      ablations[index].switch_off(schedule, item.problem);
      if (schedule == planned || core::find_flaw(schedule, item.problem))
        continue;
      contenders.push_back(our_kernel(item, buffers, to_string(schedule)));
      applied.push_back(index);
    }
    const std::vector<double> seconds = check_and_time(item, buffers, contenders);
    for (size_t position = 0; position < applied.size(); ++position)
      slowdowns[applied[position]].push_back(seconds[position + 1] / seconds[0]);
  }

  std::puts("| Switched off | Cases | Time, geometric mean | Least | Most |\n"
            "| --- | ---: | ---: | ---: | ---: |");
  for (size_t index = 0; index < std::size(ablations); ++index) {
    const std::vector<double> &ratios = slowdowns[index];
    if (!ratios.empty())
      std::printf("| %s | %zu | %.2f | %.2f | %.2f |\n", ablations[index].name, ratios.size(),
                  measure::geometric_mean(ratios), std::ranges::min(ratios),
                  std::ranges::max(ratios));
  }
}

} // namespace
} // namespace reaxis

int main(int argc, char **argv) {
  using namespace reaxis;
  try {
    const std::string_view table = argc == 3 ? argv[1] : "";
    if (table != "upstream" && table != "ablation")
      core::fail(core::Fault::input, "usage: workbench upstream|ablation FILE");
    const std::vector<Transpose> cases = find_transposes(measure::cases_from(argv[2]));
    if (cases.empty())
      core::fail(core::Fault::input, "no case is a 2-D or batched transpose");
    (table == "upstream" ? compare_with_upstream : ablate)(cases);
  } catch (const std::exception &error) {
    std::fprintf(stderr, "workbench: %s\n", error.what());
    return 1;
  }
}
