// The statically typed form: split attention heads, then accumulate the gradient of that.

#include <reaxis/static.hpp>

#include <iostream>
#include <numeric>

// [batch, sequence, head, feature] to [batch, head, sequence, feature]
using SplitHeads = reaxis::Static<float, 2, 16, 4, 8>::Permute<0, 2, 1, 3>;
static_assert(SplitHeads::output_shape == reaxis::shape<2, 4, 16, 8>);

int main() try {
  std::vector<float> x(SplitHeads::Input::element_count), heads(x.size());
  std::iota(x.begin(), x.end(), 0.0f);

  const SplitHeads split;
  split(SplitHeads::Input(x), SplitHeads::Output(heads));

  // For the loss sum(heads^2) / 2 the incoming gradient is `heads`, and that of x is x itself.
  using Backward = SplitHeads::Inverse;
  const Backward backward = split.adjoint(reaxis::Options{.accumulate = true});
  std::vector<float> x_gradient(x.size(), 1.0f);
  backward(Backward::Input(heads), Backward::Output(x_gradient));

  std::cout << backward.plan().request().text() << '\n';
  for (size_t index = 0; index < x.size(); ++index)
    if (x_gradient[index] != 1 + x[index])
      return 1;
} catch (const std::exception &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
