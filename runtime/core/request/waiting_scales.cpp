#include "runtime/core/request/waiting_scales.h"

#include "runtime/core/kernel/float_format.h"

namespace reaxis::core {
namespace {

bool makes_scales_wait(ElementType type) { return !type.is_float() && !type.is_complex(); }

/// After a bitcast, a cast is no longer of the same numbers.
bool ends_wait(const Step &step) { return as<Cast>(step) || as<Bitcast>(step); }

/// The type in which `count` steps on `from` compute when they wait for a cast to `to`.
ElementType product_type(ElementType from, ElementType to, ptrdiff_t count) {
  if (to == from && count == 1)
    return from;
  return to.is_float() && format_of(to).fraction_bits + 1 >= from.value_bits() ? to
                                                                               : compute_type(from);
}

} // namespace

bool has_waiting_scale(const Request &request) {
  const std::vector<Step> &steps = request.steps();
  const auto start = std::find_if(steps.rbegin(), steps.rend(), ends_wait);
  return makes_scales_wait(request.output().element) &&
         std::any_of(steps.rbegin(), start, is_arithmetic);
}

std::vector<ResolvedStep> resolve_waiting_scales(const Request &request) {
  const std::vector<Step> &steps = request.steps();
  std::vector<ResolvedStep> resolved;
  ElementType type = request.input().element;
  size_t wait_end = 0;
  for (size_t index = 0; index < steps.size(); ++index) {
    const auto step = steps.begin() + ptrdiff_t(index);
    if (index >= wait_end && is_arithmetic(*step) && !ends_wait(*step) && makes_scales_wait(type)) {
      const auto end = std::find_if(step, steps.end(), ends_wait);
      wait_end = end - steps.begin();
      const Cast *cast = end == steps.end() ? nullptr : as<Cast>(*end);
      const ElementType product =
          cast ? product_type(type, cast->to, std::count_if(step, end, is_arithmetic)) : type;
      if (product != type)
        resolved.push_back({Cast{product}, index, type});
      type = product;
    }
    const ElementType result = ends_wait(*step) ? request.result_of(index).element : type;
    const bool was_cast_early = as<Cast>(*step) && result == type && type.is_float();
    if (!was_cast_early)
      resolved.push_back({*step, index, type});
    type = result;
  }
  return resolved;
}

} // namespace reaxis::core
