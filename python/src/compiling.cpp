#include "python/src/compiling.h"

#include "python/src/gil.h"

namespace reaxis::python {
namespace {

bool uses_compiler(const Options &options) {
  return options.backend != Backend::generic && options.mode != Mode::cache_only;
}

} // namespace

Plan make_plan(const Options &options, const std::function<Plan(const Options &)> &make) {
  if (!uses_compiler(options))
    return without_gil([&] { return make(options); });
  const auto made = std::make_shared<Plan>(static_cast<reaxis_plan *>(nullptr));
  run_interruptibly([made, make, options](const std::stop_token &stop) {
    Options stoppable = options;
    stoppable.on_progress = [&](const Progress &) {
      if (stop.stop_requested())
        throw std::runtime_error("the search was interrupted");
    };
    *made = make(stoppable);
  });
  return *made;
}

PlanForms::PlanForms(Plan plan, const Options &options) : plan_(std::move(plan)) {
  for (auto &row : would_wait_)
    row.fill(uses_compiler(options) && options.mode == Mode::block);
  would_wait_[0][options.accumulate] = false;
}

void PlanForms::prepare(std::complex<double> alpha, std::complex<double> beta) {
  bool &would_wait = would_wait_[alpha != 1.0][beta != 0.0];
  if (!would_wait)
    return;
  run_interruptibly([plan = plan_, alpha, beta](const std::stop_token &) {
    const std::vector<int64_t> extents(plan.request().dynamic_count(), 1);
    try {
      // To answer this, the plan prepares the form.
      plan.workspace_bytes({.extents = extents, .alpha = alpha, .beta = beta});
    } catch (const Error &error) {
      // Those extents may be at fault. If it is anything else, the call will report it.
      if (error.status() != REAXIS_ERROR_INPUT)
        throw;
    }
  });
  would_wait = false;
}

} // namespace reaxis::python
