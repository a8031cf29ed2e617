#include "tests/support/sample.h"

#include <algorithm>
#include <cstring>
#include <iomanip>
#include <map>
#include <sstream>

namespace reaxis::test {
namespace {

std::pair<int64_t, int64_t> range_of(int64_t element_bytes, const Numbers &shape,
                                     const Numbers &strides) {
  if (count_elements(shape) == 0)
    return {0, 0};
  std::pair<int64_t, int64_t> range(0, element_bytes);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    (strides[axis] < 0 ? range.first : range.second) += (shape[axis] - 1) * strides[axis];
  return range;
}

Placement random_placement(Random &random) {
  return {random.one_in(2) ? Placement::Against::front : Placement::Against::back,
          random.one_in(4) ? random.between(1, 63) : 0};
}

std::vector<std::byte> mixed_elements(const Type &type, int64_t count, Random &random) {
  thread_local std::map<std::string, std::vector<std::byte>> awkward_by_type;
  std::vector<std::byte> &awkward = awkward_by_type[type.name];
  if (awkward.empty())
    awkward = awkward_elements(type);
  const auto ordinary = [&] { return random.between(-300'000, 300'000) / 1000.0L; };
  std::vector<std::byte> elements(count * type.bytes);
  for (size_t at = 0; at < elements.size(); at += type.bytes) {
    if (random.one_in(3))
      std::memcpy(&elements[at],
                  &awkward[type.bytes * random.between(0, std::ssize(awkward) / type.bytes - 1)],
                  type.bytes);
    else
      encode(type, {ordinary(), ordinary()}, &elements[at]);
  }
  return elements;
}

std::string hex(const std::byte *element, int64_t bytes) {
  std::ostringstream text;
  text << "0x" << std::hex << std::setfill('0');
  for (int64_t i = std::min<int64_t>(bytes, 16); i-- > 0;)
    text << std::setw(2) << static_cast<int>(element[i]);
  return text.str();
}

} // namespace

GuardedTensor::GuardedTensor(int64_t element_bytes, const Numbers &shape,
                             const Numbers &strides_bytes, Placement placement, Random &random)
    : element_bytes_(element_bytes), shape_(shape), strides_bytes_(strides_bytes),
      range_(range_of(element_bytes, shape, strides_bytes)),
      buffer_(range_.second - range_.first, placement) {
  random.fill(buffer_.pages());
}

std::vector<std::byte> GuardedTensor::elements() const {
  std::vector<std::byte> elements;
  for (const int64_t offset : element_offsets(shape_, strides_bytes_))
    elements.insert(elements.end(), data() + offset, data() + offset + element_bytes_);
  return elements;
}

void GuardedTensor::fill(std::span<const std::byte> elements) const {
  size_t at = 0;
  for (const int64_t offset : element_offsets(shape_, strides_bytes_)) {
    std::memcpy(data() + offset, &elements[at], element_bytes_);
    at = (at + element_bytes_) % elements.size();
  }
}

Sample::Sample(const Case &c, Random &random, const SampleOptions &options)
    : case_(c), src_(c.type.bytes, c.shape, c.input_strides(),
                     options.src_placement.value_or(random_placement(random)), random),
      dst_(c.output_type().bytes, c.output_shape(), c.output_strides(),
           options.dst_placement.value_or(random_placement(random)), random) {
  const int64_t count = count_elements(c.shape);
  if (!options.src_elements.empty())
    src_.fill(options.src_elements);
  else if (c.has_arithmetic())
    src_.fill(mixed_elements(c.type, count, random));
  if (!options.dst_elements.empty())
    dst_.fill(options.dst_elements);
  else if (c.beta != 0.0)
    dst_.fill(mixed_elements(c.output_type(), count, random));
  src_.buffer().make_read_only();

  const std::span<std::byte> pages = dst_.buffer().pages();
  expected_.assign(pages.begin(), pages.end());
  apply_reference(c, src(), expected_.data() + (dst() - pages.data()));
}

std::string Sample::mismatch() const {
  const std::span<std::byte> pages = dst_.buffer().pages();
  const auto wrong = std::ranges::mismatch(pages, expected_).in1;
  if (wrong == pages.end())
    return "";
  const std::byte *expected = expected_.data() + (dst() - pages.data());
  const int64_t bytes = case_.output_type().bytes;
  const Numbers offsets = element_offsets(case_.output_shape(), case_.output_strides());
  for (size_t i = 0; i < offsets.size(); ++i)
    if (std::memcmp(dst() + offsets[i], expected + offsets[i], bytes) != 0)
      return "output element " + std::to_string(i) + " is " + hex(dst() + offsets[i], bytes) +
             ", not " + hex(expected + offsets[i], bytes);
  return "the byte at offset " + std::to_string(&*wrong - dst()) +
         " was written, but is not part of the destination";
}

} // namespace reaxis::test
