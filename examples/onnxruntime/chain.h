// A chain of ONNX layout operators, and the Reaxis steps that it comes to for one input.

#pragma once

#include <reaxis/reaxis.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace reaxis::onnx {

using NumberSpan = std::span<const int64_t>;

/// Off the heap, because a node runs after its neighbours have pushed the allocator out of the
/// cache.
class Shape {
public:
  Shape() = default;
  explicit Shape(NumberSpan extents) { assign(extents); }

  void assign(NumberSpan extents);
  void push_back(int64_t extent);
  size_t size() const { return rank_; }
  int64_t *begin() { return extents_.data(); }
  int64_t *end() { return begin() + rank_; }
  const int64_t *begin() const { return extents_.data(); }
  const int64_t *end() const { return begin() + rank_; }
  int64_t &operator[](size_t axis) { return extents_[axis]; }

private:
  size_t rank_ = 0;
  std::array<int64_t, REAXIS_MAX_RANK> extents_;
};

/// Steps for `reaxis_apply`, and the shape that they give.
struct Movement {
  std::string steps;
  Shape shape;
};

/// Read from text such as "Reshape(?) Transpose(0,2,1,3)"; docs/onnxruntime.md lists the operators.
/// What is wrong with the text or with an input is thrown as `std::invalid_argument`.
class Chain {
public:
  explicit Chain(std::string_view text);

  /// How many operators have `?` for their arguments.
  size_t operand_count() const { return operand_count_; }
  /// `operands` holds the arguments of each of those, in order.
  Movement resolve(NumberSpan input_shape, std::span<const NumberSpan> operands) const;

private:
  struct Link {
    std::string_view name;
    void (*apply)(Movement &movement, NumberSpan arguments);
    std::vector<int64_t> arguments;
    bool takes_operand;
  };

  std::vector<Link> links_;
  size_t operand_count_ = 0;
};

} // namespace reaxis::onnx
