// Plans whose shape and axes are template arguments. The output shape is a constant, and a bad axis
// or a tensor of the wrong shape does not compile.
//
//     using ToNhwc = reaxis::Static<float, 1, 3, 224, 224>::Permute<0, 2, 3, 1>;
//     static_assert(ToNhwc::output_shape == reaxis::shape<1, 224, 224, 3>);
//
//     const ToNhwc plan;
//     plan(ToNhwc::Input(image), ToNhwc::Output(pixels));
//     const ToNhwc::Inverse back = plan.inverse();

#pragma once

#include <reaxis/reaxis.hpp>

#include <algorithm>
#include <array>
#include <type_traits>

namespace reaxis {

template <int64_t... extents>
inline constexpr std::array<int64_t, sizeof...(extents)> shape{extents...};

/// The element type for a C++ type. Any that is not a number is moved as opaque bytes.
template <typename Element>
inline constexpr DType dtype_of = REAXIS_DTYPE(
    (std::is_same_v<Element, bool> ? REAXIS_KIND_BOOL
     : std::is_integral_v<Element> && sizeof(Element) <= 8
         ? (std::is_signed_v<Element> ? REAXIS_KIND_INT : REAXIS_KIND_UINT)
     : std::is_same_v<Element, float> || std::is_same_v<Element, double> ? REAXIS_KIND_FLOAT
     : std::is_same_v<Element, std::complex<float>> || std::is_same_v<Element, std::complex<double>>
         ? REAXIS_KIND_COMPLEX
         : REAXIS_KIND_OPAQUE),
    sizeof(Element));

namespace detail {

constexpr size_t element_count(std::span<const int64_t> extents) {
  size_t count = 1;
  for (const int64_t extent : extents)
    count *= size_t(extent);
  return count;
}

/// Any chain of permutes and flips: output axis `i` is input axis `axes[i]`, reversed if
/// `flips[i]`.
template <size_t rank>
struct Movement {
  std::array<int64_t, rank> input_shape{};
  std::array<int64_t, rank> axes{};
  std::array<bool, rank> flips{};

  constexpr std::array<int64_t, rank> output_shape() const {
    std::array<int64_t, rank> extents{};
    for (size_t axis = 0; axis != rank; ++axis)
      extents[axis] = input_shape[axes[axis]];
    return extents;
  }

  constexpr Movement inverse() const {
    Movement back{output_shape()};
    for (size_t axis = 0; axis != rank; ++axis) {
      back.axes[axes[axis]] = int64_t(axis);
      back.flips[axes[axis]] = flips[axis];
    }
    return back;
  }
};

template <int64_t... extents>
consteval auto identity() {
  static_assert(((extents >= 0) && ...), "an extent is negative");
  static_assert(sizeof...(extents) <= REAXIS_MAX_RANK, "the rank is above the limit of 64");
  Movement<sizeof...(extents)> movement{{extents...}};
  for (size_t axis = 0; axis != movement.axes.size(); ++axis)
    movement.axes[axis] = int64_t(axis);
  return movement;
}

/// The axes, counted from the front.
template <int64_t rank, int64_t... given>
consteval auto distinct_axes() {
  static_assert(((given >= -rank && given < rank) && ...), "an axis is out of range");
  constexpr std::array<int64_t, sizeof...(given)> axes{(given < 0 ? given + rank : given)...};
  static_assert(
      ((std::count(axes.begin(), axes.end(), given < 0 ? given + rank : given) == 1) && ...),
      "an axis is repeated");
  return axes;
}

template <auto before, int64_t... given>
consteval auto permuted() {
  static_assert(sizeof...(given) == before.axes.size(), "a permutation names every axis");
  auto after = before;
  size_t place = 0;
  for (const int64_t axis : distinct_axes<before.axes.size(), given...>()) {
    after.axes[place] = before.axes[axis];
    after.flips[place++] = before.flips[axis];
  }
  return after;
}

template <auto before, int64_t... given>
consteval auto flipped() {
  auto after = before;
  for (const int64_t axis : distinct_axes<before.axes.size(), given...>())
    after.flips[axis] = !after.flips[axis];
  return after;
}

template <auto before, int64_t first, int64_t second>
consteval auto transposed() {
  auto after = before;
  const int64_t left = distinct_axes<before.axes.size(), first>()[0];
  const int64_t right = distinct_axes<before.axes.size(), second>()[0];
  std::swap(after.axes[left], after.axes[right]);
  std::swap(after.flips[left], after.flips[right]);
  return after;
}

/// What `View` names. It owns nothing.
template <typename Element, auto extents>
class ShapedView {
public:
  static constexpr size_t element_count = detail::element_count(extents);

  /// Throws unless there are exactly `element_count` elements.
  explicit ShapedView(std::span<Element> elements) : data_(elements.data()) {
    if (elements.size() != element_count)
      throw Error(REAXIS_ERROR_INPUT, "the number of elements is not that of the view's shape");
  }
  template <typename Mutable>
    requires std::is_same_v<const Mutable, Element>
  ShapedView(ShapedView<Mutable, extents> view) : data_(view.data()) {}

  Element *data() const { return data_; }

private:
  Element *data_;
};

/// What `Static` names. Its public members are part of the API, though its own name is not.
template <typename Element, auto movement>
class StaticPlan {
  static_assert(std::is_trivially_copyable_v<Element>, "elements are moved as bytes");

public:
  static constexpr auto input_shape = movement.input_shape;
  static constexpr auto output_shape = movement.output_shape();

  using Input = ShapedView<const Element, input_shape>;
  using Output = ShapedView<Element, output_shape>;

  template <int64_t... axes>
  using Permute = StaticPlan<Element, permuted<movement, axes...>()>;
  template <int64_t first_axis, int64_t second_axis>
  using Transpose = StaticPlan<Element, transposed<movement, first_axis, second_axis>()>;
  template <int64_t... axes>
  using Flip = StaticPlan<Element, flipped<movement, axes...>()>;
  using Inverse = StaticPlan<Element, movement.inverse()>;

  explicit StaticPlan(const Options &options = {}) : plan_(request(), options) {}

  void operator()(Input src, Output dst) const { plan_(src.data(), dst.data()); }
  void operator()(Input src, Output dst, const Call &call) const {
    plan_(src.data(), dst.data(), call);
  }

  Inverse inverse(const std::optional<Options> &options = {}) const {
    return Inverse(plan_.inverse(options));
  }
  Inverse adjoint(const std::optional<Options> &options = {}) const {
    return Inverse(plan_.adjoint(options));
  }
  const Plan &plan() const { return plan_; }

  static Request request() {
    std::vector<int64_t> flips;
    for (size_t axis = 0; axis != movement.flips.size(); ++axis)
      if (movement.flips[axis])
        flips.push_back(int64_t(axis));
    return Request(dtype_of<Element>, input_shape).permute(movement.axes).flip(flips);
  }

private:
  template <typename, auto>
  friend class StaticPlan;

  explicit StaticPlan(Plan plan) : plan_(std::move(plan)) {}

  Plan plan_;
};

} // namespace detail

/// Dense row-major elements whose shape is part of their type.
template <typename Element, int64_t... extents>
using View = detail::ShapedView<Element, shape<extents...>>;

/// A copy of a tensor with these extents, from which `Permute`, `Transpose` and `Flip` go on.
template <typename Element, int64_t... extents>
using Static = detail::StaticPlan<Element, detail::identity<extents...>()>;

} // namespace reaxis
