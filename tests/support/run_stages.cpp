#include "tests/support/run_stages.h"

#include "runtime/core/request/call_values.h"
#include "runtime/core/request/normalise.h"

#include <algorithm>
#include <map>

namespace reaxis::test {
namespace {

/// Each workspace has exactly its size, between guard pages.
struct GuardedValues : core::CallValues {
  Address workspace(core::BufferId id) {
    const int64_t bytes = core::evaluate(program.buffers[id].bytes, symbols);
    return guarded.try_emplace(id, bytes).first->second.data();
  }

  std::map<core::BufferId, GuardedBuffer> guarded;
};

} // namespace

void run_stages(const Sample &sample, Random &random,
                const std::function<Kernel(const core::Problem &)> &make_kernel) {
  const Case &c = sample.description();
  const core::Program program = core::normalise(
      core::parse_request(c.text()), {.scaled = c.alpha != 1.0, .accumulate = c.beta != 0.0});
  const Numbers extents = c.extents();
  GuardedValues values{{program, extents}};
  values.src = sample.src();
  values.dst = sample.dst();
  values.alpha = c.alpha;
  values.beta = c.beta;
  core::StageStorage storage;
  values.storage = &storage;

  for (size_t stage = 0; stage < program.stages.size(); ++stage) {
    const Kernel kernel = make_kernel(program.stages[stage].problem);
    // Even an empty stage is run, as a kernel has to allow.
    const auto arguments = core::bind(program, stage, values);
    const core::KernelParams params = params_of(arguments);
    const auto run = [&](int64_t first_task, int64_t end_task) {
      return kernel(arguments.src, arguments.dst, &params, first_task, end_task);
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
