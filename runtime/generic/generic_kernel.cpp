#include "runtime/generic/generic_kernel.h"

#include "runtime/generic/arithmetic.h"
#include "runtime/generic/traversal.h"

namespace reaxis::runtime {

struct GenericKernel::Prepared {
  explicit Prepared(const core::Problem &given) : problem(core::canonicalise(given)) {
    problem.element_count(); // Throws if it overflows.
    if (problem.epilogue)
      arithmetic.emplace(*problem.epilogue);
    if (problem.symbol_count() == 0)
      traversal = std::make_unique<generic::Traversal>(problem, nullptr);
  }

  core::Problem problem;
  std::optional<generic::Arithmetic> arithmetic;
  std::unique_ptr<generic::Traversal> traversal; ///< Null if it depends on the call's extents.
};

GenericKernel::GenericKernel(const core::Problem &problem)
    : prepared_(std::make_shared<Prepared>(problem)) {}

int64_t GenericKernel::operator()(const void *src, void *dst, const core::KernelParams *params,
                                  int64_t first_task, int64_t end_task) const {
  const auto &[problem, arithmetic, fixed_traversal] = *prepared_;
  const generic::Arithmetic *epilogue = arithmetic ? &*arithmetic : nullptr;
  const auto run = [&](const generic::Traversal &traversal) {
    traversal.run(static_cast<const std::byte *>(src), static_cast<std::byte *>(dst), epilogue,
                  epilogue ? params->factors : nullptr, first_task, end_task);
    return traversal.task_count();
  };
  return fixed_traversal ? run(*fixed_traversal) : run({problem, params->extents});
}

} // namespace reaxis::runtime
