// Each ONNX operator that a chain may hold, as Reaxis steps.

#pragma once

#include <reaxis/reaxis.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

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

struct Arguments {
  NumberSpan integers;
  std::string_view values; ///< Real numbers with commas between them, as a request spells them.
};

/// Adds its steps, or throws `std::invalid_argument`.
using Operator = void (*)(Movement &movement, const Arguments &arguments);

/// Null if there is none.
Operator find_operator(std::string_view name);

[[noreturn]] void fail(const std::string &message);
std::string bracketed(NumberSpan numbers);

} // namespace reaxis::onnx
