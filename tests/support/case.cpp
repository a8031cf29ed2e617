#include "tests/support/case.h"

#include <algorithm>
#include <sstream>

namespace reaxis::test {
namespace {

std::string listed(const Numbers &numbers) {
  std::string text;
  for (const int64_t number : numbers)
    text += (text.empty() ? "" : ",") + std::to_string(number);
  return text;
}

Case &append(Case &c, Step step) {
  c.steps.push_back(std::move(step));
  return c;
}

} // namespace

Case &Case::strided(Numbers strides_bytes) {
  src_strides_bytes = std::move(strides_bytes);
  return *this;
}

Case &Case::dynamic(Numbers axes) {
  dynamic_axes = std::move(axes);
  return *this;
}

Case &Case::permute(const Numbers &axes) {
  return append(*this, {Step::Kind::permute, axes, listed(axes)});
}

Case &Case::flip(const Numbers &axes) {
  return append(*this, {Step::Kind::flip, axes, listed(axes)});
}

Case &Case::reshape(const Numbers &new_shape, const std::string &arguments) {
  return append(
      *this, {Step::Kind::reshape, new_shape, arguments.empty() ? listed(new_shape) : arguments});
}

Case &Case::cast(const Type &to) { return append(*this, {Step::Kind::cast, {}, to.name}); }

Case &Case::scale(std::complex<double> factor) {
  std::ostringstream text;
  text.precision(17);
  text << factor.real();
  if (factor.imag() != 0)
    text << std::showpos << factor.imag() << 'j';
  return append(*this, {Step::Kind::scale, {}, text.str(), factor});
}

Case &Case::conj() { return append(*this, {Step::Kind::conj}); }

Case &Case::into(Numbers strides_bytes) {
  dst_strides_bytes = std::move(strides_bytes);
  return *this;
}

Case &Case::with(std::complex<double> call_alpha, std::complex<double> call_beta) {
  alpha = call_alpha;
  beta = call_beta;
  return *this;
}

std::string Case::text() const {
  constexpr const char *step_names[] = {"permute", "flip", "reshape", "cast", "scale", "conj"};
  std::string text = type.name + "[";
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    text += axis == 0 ? "" : ",";
    text += std::ranges::count(dynamic_axes, axis) != 0 ? "?" : std::to_string(shape[axis]);
  }
  text += "]";
  if (src_strides_bytes)
    text += "{" + listed(*src_strides_bytes) + "}";
  for (const Step &step : steps)
    text += std::string(" ") + step_names[static_cast<int>(step.kind)] + "(" + step.arguments + ")";
  if (dst_strides_bytes)
    text += " into{" + listed(*dst_strides_bytes) + "}";
  return text;
}

Numbers Case::extents() const {
  Numbers values;
  for (const int64_t axis : dynamic_axes)
    values.push_back(shape[axis]);
  return values;
}

Type Case::output_type() const {
  Type result = type;
  for (const Step &step : steps)
    if (step.kind == Step::Kind::cast)
      result = step.arguments;
  return result;
}

Numbers Case::output_shape() const {
  Numbers result = shape;
  for (const Step &step : steps) {
    const Numbers before = result;
    if (step.kind == Step::Kind::reshape)
      result = step.numbers;
    if (step.kind == Step::Kind::permute)
      for (size_t axis = 0; axis < before.size(); ++axis)
        result[axis] = before[(step.numbers[axis] + before.size()) % before.size()];
  }
  return result;
}

Numbers Case::input_strides() const {
  return src_strides_bytes.value_or(row_major_strides(shape, type.bytes));
}

Numbers Case::output_strides() const {
  return dst_strides_bytes.value_or(row_major_strides(output_shape(), output_type().bytes));
}

bool Case::has_arithmetic() const {
  return alpha != 1.0 || beta != 0.0 ||
         std::ranges::any_of(steps, [](const Step &step) { return step.kind >= Step::Kind::cast; });
}

std::ostream &operator<<(std::ostream &stream, const Case &c) {
  stream << c.text();
  if (!c.dynamic_axes.empty())
    stream << " with extents " << listed(c.extents());
  if (c.alpha != 1.0 || c.beta != 0.0)
    stream << " with alpha " << c.alpha << " and beta " << c.beta;
  return stream;
}

int64_t count_elements(const Numbers &shape) {
  int64_t count = 1;
  for (const int64_t extent : shape)
    count *= extent;
  return count;
}

Numbers row_major_strides(const Numbers &shape, int64_t element_bytes) {
  Numbers strides(shape.size(), element_bytes);
  for (size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<int64_t>(shape[axis], 1);
  return strides;
}

} // namespace reaxis::test
