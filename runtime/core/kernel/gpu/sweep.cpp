#include "runtime/core/kernel/gpu/sweep.h"

#include <numeric>

namespace reaxis::core::gpu {
namespace {

using Memory = Stream::Memory;

/// Enough for a thread to keep its share of the memory system busy.
constexpr int64_t loads_in_flight = 4;
/// Arithmetic is unrolled for each element of a batch.
constexpr int64_t most_converted_elements = 16;

/// The axes of a cell whose loops have the strides that `stride_of` gives.
std::vector<CellAxis> list_axes(const Problem &problem, const Box &cell, const auto &stride_of) {
  std::vector<CellAxis> axes(cell.size());
  for (size_t loop = 0; loop < cell.size(); ++loop)
    axes[loop] = {cell[loop], stride_of(problem.loops[loop])};
  return axes;
}

Stream global_stream(const Problem &problem, const Box &cell, Memory memory, int64_t element_bytes,
                     int64_t alignment, const auto &stride_of) {
  std::vector<CellAxis> axes = list_axes(problem, cell, stride_of);
  std::vector<Size> strides(axes.size());
  std::ranges::transform(axes, strides.begin(), &CellAxis::stride_bytes);
  const bool is_read = memory != Memory::dst;
  if (problem.halves && is_read)
    axes.insert(axes.begin(), {2, stride_of(*problem.halves)});
  return {memory, CellAccesses(axes, element_bytes, alignment, is_read), std::move(strides)};
}

class SweepBuilder {
public:
  SweepBuilder(const Problem &problem, const Schedule &schedule, const Alignment &alignment)
      : problem_(problem), schedule_(schedule), alignment_(alignment) {
    if (schedule.uses_shared_memory())
      layout_.emplace(problem, schedule);
  }

  Sweep build(Side side) const {
    const bool reads_source = side == Side::src || !layout_;
    Sweep sweep{.cell = schedule_.cell(side)};
    sweep.converts = problem_.epilogue && (!layout_ || reads_source == converts_first(problem_));
    sweep.streams = {reads_source ? tensor(Side::src) : shared(sweep.cell),
                     side == Side::dst ? tensor(Side::dst) : shared(sweep.cell)};
    if (sweep.converts)
      for (const ElementType type : problem_.epilogue->operand_types())
        sweep.streams.push_back(operand(sweep.cell, sweep.streams.size() - 2, type.bytes));

    const Walk walk(problem_, schedule_, side);
    const int64_t idle_lanes = schedule_.idle_lanes[size_t(side)];
    for (size_t place = 0; place < walk.loops.size(); ++place) {
      add_digits(sweep, walk.loops[place]);
      if (idle_lanes > 0 && place + 1 == walk.run_loop_count && !sweep.digits.empty()) {
        sweep.idle_lanes = idle_lanes;
        sweep.run_digit_count = sweep.digits.size();
        sweep.run_slots = sweep.slot_count;
        sweep.slot_count += sweep.idle_lanes;
      }
    }
    share_out(sweep, reads_source);
    return sweep;
  }

private:
  Stream tensor(Side side) const {
    const Box &cell = schedule_.cell(side);
    const bool is_src = side == Side::src;
    return global_stream(
        problem_, cell, is_src ? Memory::src : Memory::dst, element_bytes(problem_, side),
        cell_alignment(problem_, cell, side, is_src ? alignment_.src_bytes : alignment_.dst_bytes,
                       schedule_.is_conditional()),
        [&](const Loop &loop) { return stride_bytes(loop, side); });
  }

  Stream operand(const Box &cell, size_t index, int64_t bytes) const {
    return global_stream(problem_, cell, Memory::operand, bytes, bytes,
                         [&](const Loop &loop) { return loop.operand_strides_bytes[index]; });
  }

  Stream shared(const Box &cell) const {
    std::vector<CellAxis> axes;
    int64_t alignment = max_alignment_bytes;
    for (size_t loop = 0; loop < cell.size(); ++loop) {
      axes.push_back({cell[loop], layout_->pitch_bytes[loop]});
      if (cell[loop] < schedule_.tile[loop])
        alignment = std::gcd(std::gcd(alignment, cell[loop] * layout_->pitch_bytes[loop]),
                             schedule_.pad_bytes[loop]);
    }
    // A gap there may never have been written.
    return {Memory::shared, CellAccesses(axes, layout_->element_bytes, alignment, false)};
  }

  /// The sweep that stores counts a loop in two digits if a pad follows some of its steps.
  void add_digits(Sweep &sweep, size_t loop) const {
    const int64_t cell = sweep.cell[loop], tile = schedule_.tile[loop];
    const int64_t pad = layout_ ? schedule_.pad_bytes[loop] : 0;
    const int64_t step = pad != 0 ? schedule_.load[loop] : cell;
    const auto digit = [&](int64_t count, int64_t steps, int64_t pad_bytes) {
      Digit made{.count = count, .step = steps};
      for (const Stream &stream : sweep.streams)
        made.strides_bytes.push_back(stream.memory == Memory::shared
                                         ? Size(steps * layout_->pitch_bytes[loop] + pad_bytes)
                                         : stream.strides_bytes[loop] * (count == 1 ? 0 : steps));
      return made;
    };
    append(sweep, digit(step / cell, cell, 0));
    Digit outer = digit(tile / step, step, pad);
    if (problem_.loops[loop].extent.factor % tile != 0)
      outer.cut_loop = loop;
    append(sweep, std::move(outer));
  }

  /// It joins the digit before it if every stream goes straight on.
  static void append(Sweep &sweep, Digit digit) {
    if (digit.count == 1)
      return;
    sweep.slot_count *= digit.count;
    if (sweep.digits.size() > sweep.run_digit_count) {
      Digit &inner = sweep.digits.back();
      const auto follows = [&](Size outer_stride, Size inner_stride) {
        return divide_exactly(outer_stride, inner.count) == inner_stride;
      };
      if (!inner.cut_loop &&
          std::ranges::equal(digit.strides_bytes, inner.strides_bytes, follows)) {
        inner = {inner.count * digit.count, inner.strides_bytes, digit.cut_loop, digit.step,
                 inner.count};
        return;
      }
    }
    sweep.digits.push_back(std::move(digit));
  }

  void share_out(Sweep &sweep, bool reads_source) const {
    const int64_t rounds = ceil_div(sweep.slot_count, schedule_.threads);
    int64_t batch = 1;
    if (reads_source && problem_.summed.empty())
      batch = loads_in_flight / std::ssize(sweep.from().cell.accesses);
    if (sweep.converts)
      batch = std::min(batch, most_converted_elements / volume(sweep.cell));
    const int64_t batches = ceil_div(rounds, std::max<int64_t>(batch, 1));
    sweep.batch_rounds = ceil_div(rounds, batches);
    sweep.rounds = batches * sweep.batch_rounds;
  }

  const Problem &problem_;
  const Schedule &schedule_;
  Alignment alignment_;
  std::optional<SharedLayout> layout_;
};

} // namespace

bool converts_first(const Problem &problem) {
  return problem.epilogue && !problem.accumulates() &&
         problem.dst_element_bytes() <= problem.src_element_bytes;
}

Walk::Walk(const Problem &problem, const Schedule &schedule, Side side) {
  if (!schedule.uses_shared_memory()) {
    loops = loops_by_stride(problem, Side::dst);
    return;
  }
  loops = bridged_footprint(problem, schedule.tile, side).run_loops;
  run_loop_count = loops.size();
  for (const size_t loop : loops_by_stride(problem, side == Side::src ? Side::dst : Side::src))
    if (std::ranges::count(loops, loop) == 0)
      loops.push_back(loop);
}

SharedLayout::SharedLayout(const Problem &problem, const Schedule &schedule)
    : element_bytes(core::element_bytes(problem, converts_first(problem) ? Side::dst : Side::src)),
      pitch_bytes(problem.loops.size()), bytes(element_bytes) {
  for (const size_t loop : Walk(problem, schedule, Side::dst).loops) {
    const int64_t tile = schedule.tile[loop];
    pitch_bytes[loop] = bytes;
    bytes = tile * bytes + (tile == 1 ? 0 : tile / schedule.load[loop] * schedule.pad_bytes[loop]);
  }
}

int64_t cell_alignment(const Problem &problem, const Box &cell, Side side, int64_t alignment,
                       bool assumes) {
  const auto step_by = [&](const Loop &loop, int64_t steps) {
    const Size stride = stride_bytes(loop, side);
    const int64_t residue = stride.factor % max_alignment_bytes;
    if (stride.is_constant() && loop.extent != steps)
      alignment = std::gcd(alignment, residue * steps);
    else if (!stride.is_constant() && !assumes)
      alignment = std::gcd(alignment, residue);
  };
  for (size_t loop = 0; loop < cell.size(); ++loop)
    step_by(problem.loops[loop], cell[loop]);
  for (const Loop &loop : problem.summed)
    step_by(loop, 1);
  if (problem.halves)
    step_by(*problem.halves, 2);
  return alignment;
}

std::vector<Sweep> list_sweeps(const Problem &problem, const Schedule &schedule,
                               const Alignment &alignment) {
  const SweepBuilder builder(problem, schedule, alignment);
  if (!schedule.uses_shared_memory())
    return {builder.build(Side::dst)};
  return {builder.build(Side::src), builder.build(Side::dst)};
}

} // namespace reaxis::core::gpu
