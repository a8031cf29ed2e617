#include "tests/support/run_stages.h"

#include "runtime/core/normalise.h"

#include <algorithm>

namespace reaxis::test {

void run_stages(const Trial &trial, Random &random,
                const std::function<Kernel(const core::Problem &)> &make_kernel) {
  const Case &c = trial.description();
  const core::Stages stages = core::normalise(
      core::parse_request(c.text()), {.scaled = c.alpha != 1.0, .accumulate = c.beta != 0.0});
  std::vector<std::complex<double>> factors = stages.factors;
  if (c.alpha != 1.0)
    factors[*stages.alpha_index] *= c.alpha;
  factors.push_back(c.beta);
  const Numbers extents = c.extents();
  const core::KernelParams params{extents.data(), reinterpret_cast<const double *>(factors.data())};

  const int64_t workspace_bytes = core::evaluate(stages.workspace_bytes, extents);
  const GuardedBuffer first(stages.workspace_count > 0 ? workspace_bytes : 0);
  const GuardedBuffer second(stages.workspace_count > 1 ? workspace_bytes : 0);
  std::byte *const buffers[] = {trial.source().buffer().data(), trial.destination().buffer().data(),
                                first.data(), second.data()};

  for (const core::Stage &stage : stages.stages) {
    const Kernel kernel = make_kernel(stage.problem);
    const auto run = [&](int64_t first_task, int64_t end_task) {
      return kernel(buffers[static_cast<int>(stage.reads)], buffers[static_cast<int>(stage.writes)],
                    &params, first_task, end_task);
    };
    const int64_t task_count = run(0, 0);
    Numbers bounds = {0, core::all_tasks};
    for (int64_t cuts = random.between(0, 3); cuts > 0; --cuts)
      bounds.push_back(random.between(0, task_count));
    std::ranges::sort(bounds);
    for (const int64_t range : random.permutation(bounds.size() - 1))
      run(bounds[range], bounds[range + 1]);
  }
}

} // namespace reaxis::test
