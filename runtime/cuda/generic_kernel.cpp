#include "runtime/cuda/generic_kernel.h"

#include "runtime/core/kernel/lower_epilogue.h"
#include "runtime/core/support/error.h"
#include "runtime/cuda/generic/ptx.h"
#include "runtime/generic/sizes.h"

#include <numeric>

namespace reaxis::cuda {
namespace {

using generic::Axis;
using generic::Instruction;
using runtime::generic::first_offset;
using runtime::generic::value_of;

/// Along a shorter axis, most lanes of a tile would idle.
constexpr uint64_t least_tile_extent = 8;

/// The process keeps these, so that no plan has to copy or hash their PTX.
const std::shared_ptr<const Image> &copy_image() {
  static const auto &image = *new std::shared_ptr([] {
    std::vector<std::string> entries;
    for (int64_t bytes = 1; bytes <= core::max_alignment_bytes; bytes *= 2)
      entries.insert(entries.end(), {core::concat("rows_", bytes), core::concat("tiles_", bytes)});
    return Image::of(generic::copy_ptx, std::move(entries));
  }());
  return image;
}

template <const char *ptx>
const std::shared_ptr<const Image> &compute_image() {
  static const auto &image = *new std::shared_ptr(Image::of(ptx, {"compute"}));
  return image;
}

/// In as many launches as the limit on a grid asks for.
void launch_blocks(const Queue &queue, Function function, uint64_t blocks, auto &parameters) {
  void *arguments[] = {&parameters};
  for (uint64_t first = 0; first < blocks; first += core::gpu::max_blocks) {
    parameters.first_block = first;
    queue.launch(function, int64_t(std::min<uint64_t>(blocks - first, core::gpu::max_blocks)),
                 generic::block_threads, arguments);
  }
}

int64_t encode(const core::Primitive &primitive) {
  const int flags = (primitive.factor >= 0 ? Instruction::has_factor : 0) |
                    (primitive.operand >= 0 ? Instruction::has_operand : 0) |
                    (primitive.on_old ? Instruction::on_old : 0);
  return std::bit_cast<int64_t>(Instruction{
      uint8_t(primitive.kind), uint8_t(primitive.from.kind), uint8_t(primitive.from.bytes),
      uint8_t(primitive.to.kind), uint8_t(primitive.to.bytes), uint8_t(flags),
      int16_t(std::max(primitive.factor, primitive.operand))});
}

/// The source is tensor 0, the destination 1, and the operands follow.
core::Size stride_of(const core::Loop &loop, int tensor) {
  return tensor == 0   ? loop.src_stride_bytes
         : tensor == 1 ? loop.dst_stride_bytes
                       : loop.operand_strides_bytes[tensor - 2];
}

} // namespace

void require_generic_kernels() {
  if (generic::copy_ptx[0] == '\0')
    core::fail(core::Fault::unavailable, "CUDA is unavailable: this build of Reaxis was made "
                                         "without Clang, which compiles the GPU's generic kernels");
}

GenericKernel::GenericKernel(core::Problem problem) : problem_(std::move(problem)) {
  if (!problem_.epilogue) {
    image_ = copy_image();
    return;
  }
  const core::Epilogue &epilogue = *problem_.epilogue;
  const core::ElementType part = core::part_type(epilogue.source), wide = compute_type(part);
  const auto add = [&](const std::vector<core::Primitive> &primitives) {
    const generic::List list{int32_t(instructions_.size()), int32_t(primitives.size())};
    std::ranges::transform(primitives, std::back_inserter(instructions_), encode);
    return list;
  };
  computation_ = {.tensor_count = 2 + int32_t(problem_.operand_count()),
                  .part_count = epilogue.source.is_complex() ? 2 : 1,
                  .half_count = problem_.halves ? 2 : 1,
                  .src_part_bytes = int32_t(part.bytes),
                  .dst_part_bytes = int32_t(core::part_type(epilogue.result()).bytes),
                  .sums_singles = wide.bytes == 4,
                  .accumulates = epilogue.accumulate,
                  .instructions = add(lower_epilogue(epilogue))};
  computation_.factors.count = 2 * epilogue.factor_count();
  if (!problem_.summed.empty()) {
    computation_.term_instructions = add(lower_cast(part, wide));
    computation_.total_instructions = add(lower_cast(wide, part));
  }
  const size_t words = instructions_.size() + computation_.factors.count +
                       (problem_.loops.size() + 2) * (computation_.tensor_count + 1) +
                       2 * problem_.summed.size();
  if (words > generic::many_words)
    core::fail(core::Fault::input, "the arithmetic of one stage is too long for a GPU");
  is_long_ = words > generic::few_words;
  image_ = is_long_ ? compute_image<generic::long_compute_ptx>()
                    : compute_image<generic::short_compute_ptx>();
}

void GenericKernel::launch(const Queue &queue, const StageCall &call) const {
  if (!problem_.epilogue)
    return copy(queue, call);
  // That kind is too large for a host's stack.
  if (is_long_)
    return compute(queue, call, *std::make_unique<generic::ComputationWith<generic::many_words>>());
  generic::ComputationWith<generic::few_words> job{};
  compute(queue, call, job);
}

void GenericKernel::copy(const Queue &queue, const StageCall &call) const {
  const int64_t *extents = call.params.extents;
  generic::Copy job{.src = uintptr_t(call.src), .dst = uintptr_t(call.dst), .element_count = 1};
  // The first axis is the bytes that are contiguous on both sides, however the call aligns them.
  job.axes[job.axis_count++] = {uint64_t(problem_.src_element_bytes), 1, 1};
  uint64_t all_bits = core::max_alignment_bytes;
  for (auto loop = problem_.loops.rbegin(); loop != problem_.loops.rend(); ++loop) {
    const Axis axis{uint64_t(value_of(loop->extent, extents)),
                    value_of(loop->src_stride_bytes, extents),
                    value_of(loop->dst_stride_bytes, extents)};
    job.src += first_offset(loop->extent, loop->src_stride_bytes, extents);
    if (Axis &run = job.axes[0]; job.axis_count == 1 &&
                                 axis.src_stride_bytes == int64_t(run.extent) &&
                                 axis.dst_stride_bytes == int64_t(run.extent)) {
      run.extent *= axis.extent;
    } else if (axis.extent > 1) {
      job.axes[job.axis_count++] = axis;
      all_bits |= axis.src_stride_bytes | axis.dst_stride_bytes;
    }
  }
  const int width_log2 = std::countr_zero(all_bits | job.src | job.dst | job.axes[0].extent);
  job.axes[0] = {job.axes[0].extent >> width_log2, 1 << width_log2, 1 << width_log2};
  if (job.axes[0].extent == 1)
    std::shift_left(job.axes, job.axes + job.axis_count--, 1);

  const std::span axes(job.axes, job.axis_count);
  for (const Axis &axis : axes)
    job.element_count *= axis.extent;
  const auto nearest = std::ranges::min_element(axes, {}, [](const Axis &axis) {
    return uint64_t(std::abs(axis.src_stride_bytes)) - 1; // One that does not move comes last.
  });
  const bool in_tiles =
      nearest != axes.begin() && std::min(nearest->extent, axes[0].extent) >= least_tile_extent;
  uint64_t blocks = (job.element_count - 1) / (generic::row_share * generic::block_threads) + 1;
  if (in_tiles) {
    std::swap(*nearest, axes[1]);
    blocks = job.element_count;
    for (const Axis &axis : axes.first(2))
      blocks = blocks / axis.extent * ((axis.extent - 1) / generic::tile_side + 1);
  }
  launch_blocks(queue, queue.use(*image_).functions[2 * width_log2 + in_tiles], blocks, job);
}

template <int word_count>
void GenericKernel::compute(const Queue &queue, const StageCall &call,
                            generic::ComputationWith<word_count> &job) const {
  const int64_t *extents = call.params.extents;
  static_cast<generic::Computation &>(job) = computation_;
  int64_t *next = std::ranges::copy(instructions_, job.words).out;
  const auto list = [&](const auto &write) {
    const auto start = int32_t(next - job.words);
    write();
    return generic::List{start, int32_t(next - job.words) - start};
  };
  const auto list_axes = [&](const std::vector<core::Loop> &loops, int tensors, uint64_t &count) {
    count = 1;
    return list([&] {
      for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
        count *= *next++ = value_of(loop->extent, extents);
        for (int tensor = 0; tensor < tensors; ++tensor)
          *next++ = value_of(stride_of(*loop, tensor), extents);
      }
    });
  };
  const auto first_of = [&](const core::Loop &loop, int tensor) {
    return first_offset(loop.extent, stride_of(loop, tensor), extents);
  };

  job.axes = list_axes(problem_.loops, job.tensor_count, job.element_count);
  job.summed = list_axes(problem_.summed, 1, job.term_count);
  job.factors = list([&] {
    for (int index = 0; index < computation_.factors.count; ++index)
      *next++ = std::bit_cast<int64_t>(call.params.factors[index]);
  });
  job.halves = list([&] {
    for (int tensor = 0; problem_.halves && tensor < job.tensor_count; ++tensor)
      *next++ = value_of(stride_of(*problem_.halves, tensor), extents);
  });
  job.origins = list([&] {
    for (int tensor = 0; tensor < job.tensor_count; ++tensor) {
      int64_t &origin = *next++ = intptr_t(tensor == 0   ? call.src
                                           : tensor == 1 ? call.dst
                                                         : call.params.operands[tensor - 2]);
      for (const core::Loop &loop : problem_.loops)
        origin += first_of(loop, tensor);
      for (const core::Loop &loop : problem_.summed)
        origin += tensor == 0 ? first_of(loop, tensor) : 0;
      origin += problem_.halves ? first_of(*problem_.halves, tensor) : 0;
    }
  });
  launch_blocks(queue, queue.use(*image_).functions.front(),
                (job.element_count - 1) / generic::block_threads + 1, job);
}

} // namespace reaxis::cuda
