#include "runtime/generic/generic_kernel.h"

#include "runtime/generic/runs.h"
#include "runtime/generic/traversal.h"

namespace reaxis::runtime {

struct GenericKernel::Prepared {
  explicit Prepared(const core::Problem &given) : problem(core::canonicalise(given)) {
    problem.element_count(); // Throws if it overflows.
    if (problem.epilogue)
      arithmetic.emplace(problem);
    else if (problem.symbol_count() == 0)
      traversal = std::make_unique<generic::Traversal>(problem, nullptr);
  }

  // Each has a large frame, which the other must not add to its own.

  [[gnu::noinline]] int64_t compute(const std::byte *src, std::byte *dst,
                                    const core::KernelParams &params, int64_t first_task,
                                    int64_t end_task) const {
    const generic::Runs runs(problem, *arithmetic, params.extents);
    runs.run(src, dst, params, first_task, end_task);
    return runs.task_count();
  }

  [[gnu::noinline]] int64_t copy(const std::byte *src, std::byte *dst,
                                 const core::KernelParams *params, int64_t first_task,
                                 int64_t end_task) const {
    const auto run = [&](const generic::Traversal &chosen) {
      chosen.run(src, dst, first_task, end_task);
      return chosen.task_count();
    };
    return traversal ? run(*traversal) : run({problem, params->extents});
  }

  core::Problem problem;
  std::optional<generic::Arithmetic> arithmetic;
  std::unique_ptr<generic::Traversal> traversal; ///< Null if it depends on the call's extents.
};

GenericKernel::GenericKernel(const core::Problem &problem)
    : prepared_(std::make_shared<Prepared>(problem)) {}

int64_t GenericKernel::operator()(const void *src, void *dst, const core::KernelParams *params,
                                  int64_t first_task, int64_t end_task) const {
  const auto *from = static_cast<const std::byte *>(src);
  auto *to = static_cast<std::byte *>(dst);
  return prepared_->arithmetic ? prepared_->compute(from, to, *params, first_task, end_task)
                               : prepared_->copy(from, to, params, first_task, end_task);
}

} // namespace reaxis::runtime
