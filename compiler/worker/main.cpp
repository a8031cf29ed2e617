// reaxis-worker: the compiler in a process of its own, where no fault of LLVM's can reach the host.

#include "compiler/driver/compiler.h"
#include "compiler/driver/gpu.h"
#include "compiler/tuner/tuner.h"
#include "compiler/worker/serve.h"

int main() {
  using namespace reaxis;
  compiler::serve([](const runtime::Order &order, const compiler::ReportProgress &report) {
    if (order.tuning_seconds == 0)
      return compiler::compile(order.spec, order.scope);
    if (order.spec.target.is_gpu())
      return compiler::compile_with_rivals(order.spec);
    return compiler::tune(
        order.spec, order.tuning_seconds,
        [&](const compiler::TuningProgress &p) {
          report({p.candidates_tried, p.elapsed_seconds, p.default_seconds, p.best_seconds});
        },
        order.trial);
  });
}
