// A Request is what the caller asked for, in the caller's axis numbers.

#pragma once

#include "runtime/core/element_type.h"
#include "runtime/core/size.h"

#include <complex>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace reaxis::core {

inline constexpr size_t max_rank = 64;
inline constexpr size_t max_steps = 256;
inline constexpr size_t max_request_bytes = 64 * 1024;

using Shape = std::vector<Size>;
using Strides = std::vector<int64_t>; ///< In bytes.

/// An element type and a shape in which each symbol occurs once.
struct TensorType {
  ElementType element;
  Shape shape;
  std::optional<Strides> strides_bytes; ///< Absent for dense row-major.
  bool operator==(const TensorType &) const = default;
};

/// Output axis `i` is input axis `axes[i]`.
struct Permute {
  std::vector<int> axes;
  bool operator==(const Permute &) const = default;
};
struct Flip {
  std::vector<int> axes; ///< Ascending.
  bool operator==(const Flip &) const = default;
};
struct Reshape {
  Shape shape;
  bool operator==(const Reshape &) const = default;
};
struct Cast {
  ElementType to;
  bool operator==(const Cast &) const = default;
};
struct Scale {
  std::complex<double> factor;
  bool operator==(const Scale &) const = default;
};
struct Conjugate {
  bool operator==(const Conjugate &) const = default;
};

/// A step in checked form: axes are in range and not negative, and shapes are fully inferred.
using Step = std::variant<Permute, Flip, Reshape, Cast, Scale, Conjugate>;

/// Always valid: each member function checks its arguments against the output so far, and on an
/// error throws and leaves the request as it was. The conjugate of a real type adds no step, and
/// nor does a cast to the same type unless a scale waits for it.
class Request {
public:
  explicit Request(TensorType input);

  Request &permute(std::span<const int64_t> axes);
  /// Reverses the order of all axes.
  Request &transpose();
  Request &transpose(int64_t first_axis, int64_t second_axis);
  Request &flip(std::span<const int64_t> axes);
  /// An extent of -1 is inferred. Several of them stand, in order, for the axes that hold symbols.
  Request &reshape(const Shape &shape);
  /// Appends the reshapes and the permute that an einops pattern stands for.
  Request &rearrange(std::string_view pattern,
                     std::span<const std::pair<std::string, int64_t>> axis_sizes = {});
  Request &cast(ElementType to);
  Request &scale(std::complex<double> factor);
  Request &conjugate();
  /// Gives the destination these strides. No step may follow.
  Request &into(Strides strides_bytes);

  const TensorType &input() const { return input_; }
  const TensorType &output() const { return output_; }
  const std::vector<Step> &steps() const { return steps_; }
  /// How many extents are given at the call.
  int symbol_count() const;

  bool operator==(const Request &) const = default;

private:
  Request &append(Step step, TensorType output);

  TensorType input_;
  TensorType output_;
  std::vector<Step> steps_;
};

/// Undoes a pure movement. It keeps the symbols of `request`, reads the output by
/// `src_strides_bytes` or else as `request` writes it, and writes the input's shape densely.
Request inverse(const Request &request, const std::optional<Strides> &src_strides_bytes = {});

/// The gradient of `request`: its steps undone in reverse order, with each scale conjugated.
/// Symbols and strides are as for `inverse`.
Request adjoint(const Request &request, const std::optional<Strides> &src_strides_bytes = {});

/// `default_input` serves text that starts with a step.
Request parse_request(std::string_view text, const std::optional<TensorType> &default_input = {});
std::string to_string(const Request &request);
std::string to_string(const TensorType &type);
std::string to_string(const Step &step);

} // namespace reaxis::core
