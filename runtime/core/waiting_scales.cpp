#include "runtime/core/waiting_scales.h"

#include "runtime/core/epilogue.h"

#include <algorithm>

namespace reaxis::core {
namespace {

bool makes_scales_wait(ElementType type) { return !type.is_float() && !type.is_complex(); }

/// The type in which scales of `from` multiply when they wait for a cast to `to`.
ElementType product_type(ElementType from, ElementType to, size_t scale_count) {
  if (to == from && scale_count == 1)
    return from;
  // Each float has enough digits for any narrower integer, and for no other.
  return to.is_float() && to.bytes > from.bytes ? to : compute_type(from);
}

} // namespace

bool has_waiting_scale(const Request &request) {
  const std::vector<Step> &steps = request.steps();
  const auto last = std::find_if(steps.rbegin(), steps.rend(), [](const Step &step) {
    return std::holds_alternative<Cast>(step) || std::holds_alternative<Scale>(step);
  });
  return last != steps.rend() && std::holds_alternative<Scale>(*last) &&
         makes_scales_wait(request.output().element);
}

std::vector<Step> resolve_waiting_scales(const Request &request) {
  std::vector<Step> steps, waiting;
  const auto end_wait = [&] {
    steps.insert(steps.end(), waiting.begin(), waiting.end());
    waiting.clear();
  };
  ElementType type = request.input().element;
  for (const Step &step : request.steps()) {
    const auto *cast = std::get_if<Cast>(&step);
    if (std::holds_alternative<Scale>(step) && makes_scales_wait(type)) {
      waiting.push_back(step);
    } else if (cast && !waiting.empty()) {
      const ElementType product = product_type(type, cast->to, waiting.size());
      if (product != type)
        steps.emplace_back(Cast{product});
      end_wait();
      if (product != cast->to || product == type)
        steps.push_back(step);
    } else {
      steps.push_back(step);
    }
    type = cast ? cast->to : type;
  }
  end_wait();
  return steps;
}

} // namespace reaxis::core
