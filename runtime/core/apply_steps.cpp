#include "runtime/core/apply_steps.h"

#include "runtime/core/overloaded.h"

namespace reaxis::core {

Request apply_steps(TensorType input, std::span<const Step> steps) {
  const auto wide = [](const std::vector<int> &axes) {
    return std::vector<int64_t>(axes.begin(), axes.end());
  };
  Request request(std::move(input));
  for (const Step &step : steps)
    match(
        step, [&](const Permute &permute) { request.permute(wide(permute.axes)); },
        [&](const Flip &flip) { request.flip(wide(flip.axes)); },
        [&](const Reshape &reshape) { request.reshape(reshape.shape); },
        [&](const Cast &cast) { request.cast(cast.to); },
        [&](const Scale &scale) { request.scale(scale.factor); },
        [&](const Conjugate &) { request.conjugate(); });
  return request;
}

} // namespace reaxis::core
