#pragma once

#include "runtime/plan/options.h"

namespace reaxis::runtime {

/// What a one-shot call does to its source, in the form in which it arrived.
struct Operation {
  enum class Kind : char { permute, reverse_axes, flip, text };

  Kind kind;
  std::span<const int64_t> axes;
  std::string_view text;
};

/// Runs `operation` with a plan that the memory cache keeps for calls like this one.
void run_one_shot(const Operation &operation, const reaxis_tensor &src, const reaxis_tensor &dst,
                  Policy policy, reaxis_call call);

} // namespace reaxis::runtime
