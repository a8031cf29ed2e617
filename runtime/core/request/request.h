// A Request is what the caller asked for, in the caller's axis numbers.

#pragma once

#include "runtime/core/request/steps.h"
#include "runtime/core/request/symbols.h"

#include <algorithm>
#include <string_view>

namespace reaxis::core {

inline constexpr size_t max_rank = 64;
inline constexpr size_t max_steps = 256;
inline constexpr size_t max_request_bytes = 64 * 1024;

using Strides = std::vector<int64_t>; ///< In bytes.
/// In place of a stride that each call gives, `?` in text.
inline constexpr int64_t call_stride = INT64_MIN;

/// An element type and a shape in which each symbol occurs once.
struct TensorType {
  ElementType element;
  Shape shape;
  std::optional<Strides> strides_bytes; ///< Absent for dense row-major.

  int call_stride_count() const {
    return strides_bytes ? static_cast<int>(std::ranges::count(*strides_bytes, call_stride)) : 0;
  }
  bool operator==(const TensorType &) const = default;
};

enum class Reversal { inverse, adjoint };

/// Always valid: each member function checks its arguments against the output so far, and on an
/// error throws and leaves the request as it was.
class Request {
public:
  explicit Request(TensorType input, std::span<const Step> steps = {});

  /// Keeps `step` in checked form: axes are in range and not negative, those of a flip ascend, and
  /// shapes are fully inferred. It drops the conjugate of a real type, and a cast to the same type
  /// that no scale waits for.
  Request &append(Step step);
  Request &permute(std::span<const int64_t> axes) {
    return append(Permute{{axes.begin(), axes.end()}});
  }
  Request &flip(std::span<const int64_t> axes) { return append(Flip{{axes.begin(), axes.end()}}); }
  /// Reverses the order of all axes.
  Request &transpose();
  Request &transpose(int64_t first_axis, int64_t second_axis);
  /// Appends the reshapes and the permute that an einops pattern stands for.
  Request &rearrange(std::string_view pattern,
                     std::span<const std::pair<std::string, int64_t>> axis_sizes = {});
  /// Gives the destination these strides. No step may follow.
  Request &into(Strides strides_bytes);

  const TensorType &input() const { return types_.front(); }
  const TensorType &output() const { return types_.back(); }
  const std::vector<Step> &steps() const { return steps_; }
  const TensorType &input_of(size_t step) const { return types_[step]; }
  const TensorType &result_of(size_t step) const { return types_[step + 1]; }
  bool has_arithmetic() const { return !std::ranges::all_of(steps_, is_movement); }
  /// How many extents are given at the call.
  int symbol_count() const { return symbols_.given_count(); }
  const Symbols &symbols() const { return symbols_; }
  /// How many strides are: those of the input, and then those of the output.
  int call_stride_count() const {
    return input().call_stride_count() + output().call_stride_count();
  }

  /// See `inverse` and `adjoint`.
  Request reversed(Reversal reversal, const std::optional<Strides> &src_strides_bytes) const;
  /// Without its offsets, and padding with 0.
  Request linear_part() const;
  /// The same steps on a tensor with other strides, into a dense one.
  Request reading(const std::optional<Strides> &src_strides_bytes) const;

  bool operator==(const Request &) const = default;

private:
  friend std::string to_string(const Request &request);

  void push(Step step, TensorType result);

  std::vector<Step> steps_;
  std::vector<TensorType> types_; ///< The input, the result of each step, and the output.
  Symbols symbols_;
  /// If it runs another request backwards and cannot be told without that one's symbols, the text
  /// of that request and of the reversal, which stands for the first `told_step_count_` steps.
  std::string origin_;
  size_t told_step_count_ = 0;
};

/// Undoes a pure movement. It keeps the symbols of `request`, reads the output by
/// `src_strides_bytes` or else as `request` writes it, and writes the input's shape densely.
inline Request inverse(const Request &request,
                       const std::optional<Strides> &src_strides_bytes = {}) {
  return request.reversed(Reversal::inverse, src_strides_bytes);
}

/// The gradient of `request`: its steps undone in reverse order, with each scale conjugated.
/// Symbols and strides are as for `inverse`.
inline Request adjoint(const Request &request,
                       const std::optional<Strides> &src_strides_bytes = {}) {
  return request.reversed(Reversal::adjoint, src_strides_bytes);
}

/// `default_input` serves text that starts with a step.
Request parse_request(std::string_view text, const std::optional<TensorType> &default_input = {});
/// Appends the steps in `text`, or on an error none.
void parse_steps(std::string_view text, Request &request);
std::string to_string(const Request &request);
std::string to_string(const TensorType &type);

} // namespace reaxis::core
