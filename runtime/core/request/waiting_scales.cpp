#include "runtime/core/request/waiting_scales.h"

#include "runtime/core/kernel/epilogue.h"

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
  const auto last = std::find_if(steps.rbegin(), steps.rend(), is_arithmetic);
  return last != steps.rend() && !std::holds_alternative<Cast>(std::get<Arithmetic>(*last)) &&
         makes_scales_wait(request.output().element);
}

std::vector<Step> resolve_waiting_scales(const Request &request) {
  std::vector<Step> steps, waiting;
  const auto end_wait = [&] {
    steps.insert(steps.end(), waiting.begin(), waiting.end());
    waiting.clear();
  };
  for (size_t index = 0; index < request.steps().size(); ++index) {
    const Step &step = request.steps()[index];
    const ElementType from = request.operand_of(index).element,
                      to = request.result_of(index).element;
    if (!is_arithmetic(step) || !makes_scales_wait(from)) {
      steps.push_back(step);
    } else if (!std::holds_alternative<Cast>(std::get<Arithmetic>(step))) {
      waiting.push_back(step);
    } else {
      const ElementType product = waiting.empty() ? from : product_type(from, to, waiting.size());
      if (product != from)
        steps.emplace_back(Cast{product});
      end_wait();
      if (product != to || product == from)
        steps.push_back(step);
    }
  }
  end_wait();
  return steps;
}

} // namespace reaxis::core
