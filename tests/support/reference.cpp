#include "tests/support/case.h"

#include <cstring>

namespace reaxis::test {
namespace {

/// Calls `visit` with each index vector of `shape`, in row-major order.
template <typename Visit>
void for_each_index(const Numbers &shape, Visit visit) {
  Numbers index(shape.size());
  for (int64_t left = count_elements(shape); left > 0; --left) {
    visit(index);
    for (size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis])
        break;
      index[axis] = 0;
    }
  }
}

/// For each element of the output, the offset in the source of the one that moves there.
Numbers trace_movement(const Case &c) {
  Numbers offsets = element_offsets(c.shape, c.input_strides());
  Case so_far(c.type, c.shape);
  for (const Step &step : c.steps) {
    const Numbers shape = so_far.output_shape();
    so_far.steps.push_back(step);
    if (step.kind != Step::Kind::permute && step.kind != Step::Kind::flip)
      continue;
    Numbers moved, from;
    for_each_index(so_far.output_shape(), [&](const Numbers &index) {
      from = index;
      for (size_t i = 0; i < step.numbers.size(); ++i) {
        const size_t axis = step.numbers[i] + (step.numbers[i] < 0 ? shape.size() : 0);
        from[axis] = step.kind == Step::Kind::permute ? index[i] : shape[axis] - 1 - index[axis];
      }
      int64_t position = 0;
      for (size_t axis = 0; axis < shape.size(); ++axis)
        position = position * shape[axis] + from[axis];
      moved.push_back(offsets[position]);
    });
    offsets = std::move(moved);
  }
  return offsets;
}

struct Operation {
  Step::Kind kind;
  Type result;
  std::complex<double> factor;
};

/// The steps that change values, in the order in which they apply, with the call's alpha.
std::vector<Operation> operations_of(const Case &c) {
  std::vector<Operation> operations;
  std::vector<std::complex<double>> integer_scales;
  Type type = c.type;
  const auto cast_to = [&](const Type &to) {
    if (to != type)
      operations.push_back({Step::Kind::cast, type = to});
  };
  const auto apply_integer_scales = [&] {
    for (const auto factor : integer_scales)
      operations.push_back({Step::Kind::scale, type, factor});
    integer_scales.clear();
  };
  for (const Step &step : c.steps) {
    if (step.kind == Step::Kind::cast) {
      const Type to = step.arguments;
      if (!integer_scales.empty())
        cast_to(to.is_inexact() && to.bytes > type.bytes ? to : "f64");
      apply_integer_scales();
      cast_to(to);
    } else if (step.kind == Step::Kind::scale && !type.is_inexact()) {
      integer_scales.push_back(step.factor);
    } else if (step.kind == Step::Kind::scale ||
               (step.kind == Step::Kind::conj && type.kind == Type::Kind::complex)) {
      operations.push_back({step.kind, type, step.factor});
    }
  }
  apply_integer_scales();
  if (c.alpha != 1.0 && !operations.empty() && operations.back().kind == Step::Kind::scale)
    operations.back().factor *= c.alpha;
  else if (c.alpha != 1.0)
    operations.push_back({Step::Kind::scale, type, c.alpha});
  return operations;
}

void compute(const Case &c, const std::vector<Operation> &operations, const std::byte *src,
             std::byte *dst) {
  static const Type product_type = "f64";
  const Type *type = &c.type;
  Value value = decode(*type, src);
  for (const Operation &operation : operations) {
    if (operation.kind == Step::Kind::cast) {
      value = cast(value, *type, operation.result);
    } else if (operation.kind == Step::Kind::conj) {
      value = std::conj(value);
    } else {
      value = multiply(value, operation.factor, *type);
      if (&operation != &operations.back())
        value = cast(value, product_type, *type);
    }
    type = &operation.result;
  }
  if (c.beta != 0.0)
    value = add(value, multiply(decode(*type, dst), c.beta, *type), *type);
  encode(*type, value, dst);
}

} // namespace

Numbers element_offsets(const Numbers &shape, const Numbers &strides) {
  Numbers offsets;
  offsets.reserve(count_elements(shape));
  for_each_index(shape, [&](const Numbers &index) {
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis)
      offset += index[axis] * strides[axis];
    offsets.push_back(offset);
  });
  return offsets;
}

void apply_reference(const Case &c, const std::byte *src, std::byte *dst) {
  const Numbers from = trace_movement(c);
  const Numbers to = element_offsets(c.output_shape(), c.output_strides());
  const std::vector<Operation> operations = operations_of(c);
  bool moves_bits = c.beta == 0.0;
  for (const Operation &operation : operations)
    moves_bits = moves_bits && operation.kind == Step::Kind::conj;

  for (size_t i = 0; i < to.size(); ++i) {
    if (!moves_bits) {
      compute(c, operations, src + from[i], dst + to[i]);
      continue;
    }
    std::memcpy(dst + to[i], src + from[i], c.type.bytes);
    if (operations.size() % 2 == 1)
      dst[to[i] + c.type.bytes - 1] ^= std::byte{0x80};
  }
}

} // namespace reaxis::test
