#pragma once

#include "runtime/core/kernel/gpu/entry.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/cuda/images.h"

namespace reaxis::cuda {

/// Where the kernels of one call go.
class Queue {
public:
  Queue(const Device &device, Stream stream);

  const CurrentDevice &current() const { return current_; }
  Stream stream() const { return stream_; }
  bool is_captured() const { return is_captured_; }
  bool has_loaded(const Image &image) const { return image.find(context_id_); }
  /// Loads `image` if need be, and keeps it for good if a graph is going to use it.
  const LoadedModule &use(const Image &image) const;

  void launch(Function function, int64_t blocks, int64_t threads, void **arguments) const;

private:
  CurrentDevice current_;
  uint64_t context_id_;
  Stream stream_;
  bool is_captured_;
};

/// What a core::KernelFunction takes, but with a device's addresses.
struct StageCall {
  const void *src;
  void *dst;
  core::KernelParams params;

  core::Alignment alignment() const;
};

/// A core::Kernel whose Target is a GPU.
class CompiledKernel {
public:
  CompiledKernel(const core::KernelSpec &spec, const core::Kernel &kernel);

  const Image &image() const { return *image_; }
  /// Whether its accesses are narrow enough for tensors that have `alignment`.
  bool suits(const core::Alignment &alignment) const;
  /// The entry for a call that it suits. There is none if the generic kernel would do better, or
  /// has to.
  std::optional<size_t> choose_entry(const StageCall &call) const;
  void launch(const Queue &queue, size_t entry, const StageCall &call) const;

private:
  int64_t count_blocks(const core::gpu::Entry &entry, const int64_t *extents) const;

  core::Problem problem_;
  std::vector<core::gpu::Entry> entries_;
  std::vector<core::ElementType> operand_types_;
  int symbol_count_, factor_count_;
  std::shared_ptr<const Image> image_;
};

} // namespace reaxis::cuda
