// Eigen's Tensor module as a contender.

#pragma once

#include "tools/measure/timing.h"

#include <cstdint>
#include <string>
#include <vector>

namespace reaxis::measure {

/// `flip(x, flips).transpose(axes)` on a dense `x` with elements of `width` bytes.
struct Movement {
  int width;
  std::vector<int64_t> shape;
  std::vector<int> flips;
  std::vector<int> axes;
};

std::string eigen_version();

/// Each way in which Eigen can do it. None if its rank is not among those compiled in.
std::vector<Contender> eigen_contenders(const Movement &move, const void *src, void *dst,
                                        int threads);

} // namespace reaxis::measure
