// Eigen wants the element type, the rank and the device at compile time, and each combination
// takes the compiler a third of a second. So only the ranks that real cases reduce to are here.

#include "benchmarks/peers/eigen.h"

#include "runtime/core/support/error.h"

#define EIGEN_USE_THREADS
#include <unsupported/Eigen/CXX11/Tensor>

#include <algorithm>
#include <complex>
#include <memory>
#include <numeric>

namespace reaxis::measure {
namespace {

template <int... ranks>
using Ranks = std::integer_sequence<int, ranks...>;

#if defined(__clang_analyzer__)
// One rank shows clang-tidy every line.
template <typename Element>
using ShuffleRanks = Ranks<2>;
using ReverseRanks = Ranks<2>;
using FusedRanks = Ranks<2>;
#else
/// The high ranks are for patches of video, and for state vectors of qubits.
template <typename Element>
using ShuffleRanks =
    std::conditional_t<sizeof(Element) == 16, Ranks<2, 3, 4, 5, 6, 20>, Ranks<2, 3, 4, 5, 6, 8>>;
using ReverseRanks = Ranks<1, 2, 3, 4>;
using FusedRanks = Ranks<2, 3>;
#endif

enum class Expression { shuffle, reverse, fused };

struct Pool {
  explicit Pool(int threads) : workers(threads), device(&workers, threads) {}

  Eigen::ThreadPool workers;
  Eigen::ThreadPoolDevice device;
};

/// One assignment of an expression. Without a pool it runs on the calling thread.
struct Pass {
  const Movement &move;
  const void *src;
  void *dst;
  std::shared_ptr<Pool> pool;
};

template <Expression expression, typename Element, int rank>
Contender contender_of(const Pass &pass) {
  using Tensor = Eigen::Tensor<Element, rank, Eigen::RowMajor>;
  Eigen::array<Eigen::Index, rank> src_shape, dst_shape, axes;
  Eigen::array<bool, rank> reversed;
  for (int axis = 0; axis < rank; ++axis) {
    axes[axis] = expression == Expression::reverse ? axis : pass.move.axes[axis];
    src_shape[axis] = pass.move.shape[axis];
    dst_shape[axis] = pass.move.shape[axes[axis]];
    reversed[axis] = std::ranges::count(pass.move.flips, axes[axis]) > 0;
  }
  const Eigen::TensorMap<const Tensor> src(static_cast<const Element *>(pass.src), src_shape);
  return repeating([=, data = static_cast<Element *>(pass.dst), pool = pass.pool] {
    const auto assign = [&](const auto &value) {
      Eigen::TensorMap<Tensor> dst(data, dst_shape);
      if (pool)
        dst.device(pool->device) = value;
      else
        dst = value;
    };
    if constexpr (expression == Expression::shuffle)
      assign(src.shuffle(axes));
    else if constexpr (expression == Expression::reverse)
      assign(src.reverse(reversed));
    else // In the other order, Eigen would not work in tiles.
      assign(src.shuffle(axes).reverse(reversed));
  });
}

/// Empty if the movement has none of these ranks.
template <Expression expression, typename Element, int... ranks>
Contender contender_among(Ranks<ranks...>, const Pass &pass) {
  Contender found;
  ((pass.move.shape.size() == ranks ? void(found = contender_of<expression, Element, ranks>(pass))
                                    : void()),
   ...);
  return found;
}

template <typename Element>
std::vector<Contender> contenders_in(const Pass &pass) {
  const auto shuffle = [&](const void *src) {
    return contender_among<Expression::shuffle, Element>(ShuffleRanks<Element>(),
                                                         {pass.move, src, pass.dst, pass.pool});
  };
  const auto reverse = [&](void *dst) {
    return contender_among<Expression::reverse, Element>(ReverseRanks(),
                                                         {pass.move, pass.src, dst, pass.pool});
  };
  if (std::ranges::is_sorted(pass.move.axes))
    return {reverse(pass.dst)};
  if (pass.move.flips.empty())
    return {shuffle(pass.src)};

  // Fused, Eigen divides to find each element, which can cost more than a second pass.
  std::vector contenders = {contender_among<Expression::fused, Element>(FusedRanks(), pass)};
  const auto scratch = std::make_shared<std::vector<Element>>(
      std::reduce(pass.move.shape.begin(), pass.move.shape.end(), int64_t(1), std::multiplies()));
  const Contender first = reverse(scratch->data()), second = shuffle(scratch->data());
  if (first && second)
    contenders.push_back(repeating([scratch, first, second] {
      first(1);
      second(1);
    }));
  return contenders;
}

/// In the types for which Eigen has vectors, where there is one.
std::vector<Contender> contenders_by_width(const Pass &pass) {
  switch (pass.move.width) {
  case 1:
    return contenders_in<uint8_t>(pass);
  case 2:
    return contenders_in<Eigen::bfloat16>(pass);
  case 4:
    return contenders_in<float>(pass);
  case 8:
    return contenders_in<double>(pass);
  case 16:
    return contenders_in<std::complex<double>>(pass);
  default:
    return {};
  }
}

} // namespace

std::string eigen_version() {
  return core::concat(EIGEN_WORLD_VERSION, ".", EIGEN_MAJOR_VERSION, ".", EIGEN_MINOR_VERSION);
}

std::vector<Contender> eigen_contenders(const Movement &move, const void *src, void *dst,
                                        int threads) {
  std::vector<Contender> contenders = contenders_by_width(
      {move, src, dst, threads > 1 ? std::make_shared<Pool>(threads) : nullptr});
  std::erase(contenders, nullptr);
  return contenders;
}

} // namespace reaxis::measure
