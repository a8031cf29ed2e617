#include "runtime/cuda/launch.h"

#include "runtime/core/request/request.h"
#include "runtime/generic/sizes.h"

#include <numeric>

namespace reaxis::cuda {
namespace {

using runtime::generic::value_of;

/// Where `?` extents fill less of its tiles than this, a kernel's threads mostly idle.
constexpr double least_fill = 0.125;
/// So few blocks all run at once, however empty they are.
constexpr int64_t few_blocks = 256;

int64_t alignment_of(const void *address) {
  return std::gcd(int64_t(uintptr_t(address) % core::max_alignment_bytes),
                  core::max_alignment_bytes);
}

} // namespace

Queue::Queue(const Device &device, Stream stream)
    : current_(device), context_id_(current_.context_id()), stream_(stream) {
  int status = 0;
  current_.calls.get_capture_status(stream, &status);
  is_captured_ = status != 0;
}

const LoadedModule &Queue::use(const Image &image) const {
  const LoadedModule &module = image.load(current_, context_id_);
  if (is_captured_)
    module.was_captured = true;
  return module;
}

void Queue::launch(Function function, int64_t blocks, int64_t threads, void **arguments) const {
  current_.calls.launch(function, unsigned(blocks), 1, 1, unsigned(threads), 1, 1, 0, stream_,
                        arguments, nullptr);
}

core::Alignment StageCall::alignment() const { return {alignment_of(src), alignment_of(dst)}; }

CompiledKernel::CompiledKernel(const core::KernelSpec &spec, const core::Kernel &kernel)
    : problem_(spec.problem),
      entries_(list_entries(problem_, core::gpu::parse_schedule(kernel.schedule, problem_),
                            spec.target.alignment)),
      symbol_count_(problem_.symbol_count()),
      factor_count_(problem_.epilogue ? problem_.epilogue->factor_count() : 0) {
  if (problem_.epilogue)
    operand_types_ = problem_.epilogue->operand_types();
  std::vector<std::string> names(entries_.size());
  for (size_t index = 0; index < names.size(); ++index)
    names[index] = core::gpu::entry_name(core::gpu::jit_function, index);
  image_ = Image::of({reinterpret_cast<const char *>(kernel.image.data()), kernel.image.size()},
                     std::move(names));
}

bool CompiledKernel::suits(const core::Alignment &alignment) const {
  return std::ranges::all_of(entries_, [&](const core::gpu::Entry &entry) {
    return alignment.suffices_for(entry.alignment);
  });
}

int64_t CompiledKernel::count_blocks(const core::gpu::Entry &entry, const int64_t *extents) const {
  int64_t blocks = 1;
  for (size_t loop = 0; loop < entry.tile.size(); ++loop)
    blocks *= core::ceil_div(value_of(problem_.loops[loop].extent, extents), entry.tile[loop]);
  return blocks;
}

std::optional<size_t> CompiledKernel::choose_entry(const StageCall &call) const {
  const int64_t *extents = call.params.extents;
  for (size_t index = 0; index < operand_types_.size(); ++index)
    if (alignment_of(call.params.operands[index]) < operand_types_[index].bytes)
      return std::nullopt;
  const auto entry = std::ranges::find_if(entries_, [&](const core::gpu::Entry &each) {
    return std::ranges::all_of(each.conditions, [&](const core::gpu::Entry::Multiple &multiple) {
      return value_of(multiple.size, extents) % multiple.divisor == 0;
    });
  });
  const int64_t blocks = count_blocks(*entry, extents);
  const auto elements = double(value_of(problem_.element_count(), extents));
  if (blocks > core::gpu::max_blocks ||
      (symbol_count_ > 0 && blocks > few_blocks &&
       elements < least_fill * double(blocks) * double(core::volume(entry->tile))))
    return std::nullopt;
  return entry - entries_.begin();
}

void CompiledKernel::launch(const Queue &queue, size_t entry, const StageCall &call) const {
  constexpr size_t most = core::gpu::values_per_buffer * (2 + core::max_operands) +
                          core::max_symbols + 2 * (core::max_steps + 2);
  std::array<const void *, most> arguments;
  auto next = arguments.begin();
  const auto add_buffer = [&](const void *address) {
    next = std::fill_n(next, core::gpu::values_per_buffer, address);
  };
  add_buffer(static_cast<const void *>(&call.src));
  add_buffer(static_cast<const void *>(&call.dst));
  for (int index = 0; index < symbol_count_; ++index)
    *next++ = call.params.extents + index;
  for (int index = 0; index < 2 * factor_count_; ++index)
    *next++ = call.params.factors + index;
  for (size_t index = 0; index < operand_types_.size(); ++index)
    add_buffer(static_cast<const void *>(call.params.operands + index));
  queue.launch(queue.use(*image_).functions[entry],
               count_blocks(entries_[entry], call.params.extents), entries_[entry].threads,
               const_cast<void **>(arguments.data()));
}

} // namespace reaxis::cuda
