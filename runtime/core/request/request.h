// A Request is what the caller asked for, in the caller's axis numbers.

#pragma once

#include "runtime/core/kernel/element_type.h"
#include "runtime/core/support/size.h"

#include <algorithm>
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
  std::vector<int64_t> axes;
  bool operator==(const Permute &) const = default;
};
struct Flip {
  std::vector<int64_t> axes;
  bool operator==(const Flip &) const = default;
};
/// An extent of -1 is inferred. Several of them stand, in order, for the axes that hold symbols.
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

/// Changes where elements lie, and none of their bits.
using Movement = std::variant<Permute, Flip, Reshape>;
/// Changes each element by itself, and so commutes with every Movement.
using Arithmetic = std::variant<Cast, Scale, Conjugate>;
/// Code that tells kinds apart does so by `match`, with no case for "any other", so that the
/// compiler points to each place that a new kind needs.
using Step = std::variant<Movement, Arithmetic>;

inline bool is_arithmetic(const Step &step) { return std::holds_alternative<Arithmetic>(step); }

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
  const TensorType &operand_of(size_t step) const { return types_[step]; }
  const TensorType &result_of(size_t step) const { return types_[step + 1]; }
  bool has_arithmetic() const { return std::ranges::any_of(steps_, is_arithmetic); }
  /// How many extents are given at the call.
  int symbol_count() const;

  bool operator==(const Request &) const = default;

private:
  std::vector<Step> steps_;
  std::vector<TensorType> types_; ///< The input, the result of each step, and the output.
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
