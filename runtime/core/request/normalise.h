// Reduces a Request to the Program that carries it out.

#pragma once

#include "runtime/core/request/program.h"
#include "runtime/core/request/request.h"

namespace reaxis::core {

/// How a Request is called, as far as that changes its kernels.
struct CallForm {
  bool scaled = false;      ///< The call's alpha may differ from 1.
  bool accumulate = false;  ///< The call's beta is not 0.
  bool alpha_first = false; ///< Alpha applies before the other arithmetic, as in an adjoint.
  bool in_place = false;    ///< Source and destination are one buffer.
  bool operator==(const CallForm &) const = default;
};

/// A chain that fuses has one stage for each piece that its cuts make, and no workspace. A tensor
/// that is always empty has no stage.
Program normalise(const Request &request, CallForm form = {});

} // namespace reaxis::core
