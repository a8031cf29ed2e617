// The precompiled kernels that run any Problem on a GPU, with the same bits as a compiled one.

#pragma once

#include "runtime/cuda/generic/parameters.h"
#include "runtime/cuda/launch.h"

namespace reaxis::cuda {

/// Throws if this build has none, and so no CUDA device.
void require_generic_kernels();

class GenericKernel {
public:
  explicit GenericKernel(core::Problem problem);

  const Image &image() const { return *image_; }
  void launch(const Queue &queue, const StageCall &call) const;

private:
  void copy(const Queue &queue, const StageCall &call) const;
  template <int word_count>
  void compute(const Queue &queue, const StageCall &call,
               generic::ComputationWith<word_count> &job) const;

  core::Problem problem_;
  /// All but what a call gives, whose words follow these.
  generic::Computation computation_{};
  std::vector<int64_t> instructions_;
  bool is_long_ = false;
  std::shared_ptr<const Image> image_;
};

} // namespace reaxis::cuda
