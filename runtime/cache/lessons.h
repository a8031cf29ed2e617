// Stores what Learners learn in the entries of their kernels.
//
// A call may not touch a file. So lessons wait until a plan is made, waited for or destroyed, or
// the process exits.

#pragma once

#include "runtime/learning/learner.h"

#include <memory>

namespace reaxis::runtime::lessons {

/// Has what `learner` learns stored with the kernel of `spec`.
void watch(core::KernelSpec spec, const std::shared_ptr<Learner> &learner);
/// With nothing new, it costs next to nothing.
void save() noexcept;

} // namespace reaxis::runtime::lessons
