#pragma once

#include "runtime/core/overloaded.h"
#include "runtime/core/request.h"

namespace reaxis::runtime {

/// Applies `steps` to another input. Throws if they do not suit it.
inline core::Request replay(core::TensorType input, std::span<const core::Step> steps) {
  const auto wide = [](const std::vector<int> &axes) {
    return std::vector<int64_t>(axes.begin(), axes.end());
  };
  core::Request request(std::move(input));
  for (const core::Step &step : steps)
    core::match(
        step, [&](const core::Permute &permute) { request.permute(wide(permute.axes)); },
        [&](const core::Flip &flip) { request.flip(wide(flip.axes)); },
        [&](const core::Reshape &reshape) { request.reshape(reshape.shape); },
        [&](const core::Cast &cast) { request.cast(cast.to); },
        [&](const core::Scale &scale) { request.scale(scale.factor); },
        [&](const core::Conjugate &) { request.conjugate(); });
  return request;
}

} // namespace reaxis::runtime
