// Reduces a Request to the Problems that carry it out.

#pragma once

#include "runtime/core/problem.h"
#include "runtime/core/request.h"

namespace reaxis::core {

/// How a Request is called, as far as that changes its kernels.
struct CallForm {
  bool scaled = false;      ///< The call's alpha may differ from 1.
  bool accumulate = false;  ///< The call's beta is not 0.
  bool alpha_first = false; ///< Alpha applies before the other arithmetic, as in an adjoint.
  bool in_place = false;    ///< Source and destination are one buffer.
  bool operator==(const CallForm &) const = default;
};

/// One pass over memory.
struct Stage {
  enum class Buffer { source, destination, first_workspace, second_workspace };

  Problem problem;
  Buffer reads = Buffer::source;
  Buffer writes = Buffer::destination;
};

/// A chain that fuses has one stage, and a tensor that is always empty has none.
struct Stages {
  std::vector<Stage> stages; ///< Only the last has an epilogue.
  int workspace_count = 0;
  Size workspace_bytes; ///< Of each workspace.
  /// The factor of each scale in the epilogue, before the call's alpha.
  std::vector<std::complex<double>> factors;
  /// Which of `factors` the call's alpha multiplies. Always present for a scaled form.
  std::optional<size_t> alpha_index;
};

Stages normalise(const Request &request, CallForm form = {});

} // namespace reaxis::core
