// The calls on plans that wait for the compiler, made so that a signal can end the wait.

#pragma once

#include <reaxis/reaxis.hpp>

#include <array>

namespace reaxis::python {

/// Returns `make(options)`, unless a signal's handler raises first, which also ends a search for
/// schedules. `make` may outlive the call, so it must own what it uses.
Plan make_plan(const Options &options, const std::function<Plan(const Options &)> &make);

/// A plan, and the forms of call for which it has yet to compile. Guarded by the GIL.
class PlanForms {
public:
  PlanForms(Plan plan, const Options &options);

  const Plan &plan() const { return plan_; }
  /// Compiles what the first call with such factors would, since a call cannot be interrupted.
  void prepare(std::complex<double> alpha, std::complex<double> beta);

private:
  Plan plan_;
  std::array<std::array<bool, 2>, 2> would_wait_; ///< By whether it scales, and accumulates.
};

} // namespace reaxis::python
