// Each mistake, switched on in turn, must stop the compiler with the message that CMake expects.

#include <reaxis/static.hpp>

using Tensor = reaxis::Static<float, 2, 3, 4>;

#if defined(REPEATED_AXIS)
Tensor::Permute<0, 2, -1> plan;
#elif defined(AXIS_OUT_OF_RANGE)
Tensor::Flip<3> plan;
#elif defined(MISSING_AXIS)
Tensor::Permute<1, 0> plan;
#elif defined(WRONG_SHAPE)
void run(const Tensor::Transpose<0, 1> &plan, Tensor::Input src, reaxis::View<float, 2, 3, 4> dst) {
  plan(src, dst);
}
#endif
