// A Case made ready to run:
//
//     Sample sample(c, random);
//     plan(sample.src(), sample.dst());
//     EXPECT_EQ(sample.mismatch(), "") << c;

#pragma once

#include "tests/support/case.h"
#include "tests/support/guarded_buffer.h"
#include "tests/support/random.h"

namespace reaxis::test {

/// A strided tensor in a GuardedBuffer that is exactly its span.
class GuardedTensor {
public:
  /// Every byte between the guard pages starts out random.
  GuardedTensor(int64_t element_bytes, const Numbers &shape, const Numbers &strides_bytes,
                Placement placement, Random &random);

  /// The element at index 0.
  std::byte *data() const { return buffer_.data() - range_.first; }
  const GuardedBuffer &buffer() const { return buffer_; }
  /// The bytes of the elements in row-major order.
  std::vector<std::byte> elements() const;
  /// Sets the elements in row-major order, starting `elements` again if it runs out.
  void fill(std::span<const std::byte> elements) const;

private:
  int64_t element_bytes_;
  Numbers shape_, strides_bytes_;
  std::pair<int64_t, int64_t> range_; ///< The offsets of the lowest byte and of the end.
  GuardedBuffer buffer_;
};

struct SampleOptions {
  /// By default random: mostly right against a guard page, and sometimes up to 63 bytes off.
  std::optional<Placement> src_placement, dst_placement;
  /// By default random bits, or with arithmetic a mix of ordinary and awkward values.
  std::vector<std::byte> src_elements, dst_elements;
};

/// A read-only source, a destination, and what the reference makes of them.
class Sample {
public:
  Sample(const Case &c, Random &random, const SampleOptions &options = {});

  const Case &description() const { return case_; }
  /// The elements at index 0, as a plan takes them.
  const std::byte *src() const { return src_.data(); }
  std::byte *dst() const { return dst_.data(); }
  /// `buffer().data()` of each is its lowest address, as a kernel takes it.
  const GuardedTensor &source() const { return src_; }
  const GuardedTensor &destination() const { return dst_; }

  /// Empty if every byte between the destination's guard pages is what the reference leaves there.
  std::string mismatch() const;

private:
  Case case_;
  GuardedTensor src_, dst_;
  std::vector<std::byte> expected_;
};

} // namespace reaxis::test
