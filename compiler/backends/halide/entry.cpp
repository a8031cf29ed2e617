// The entry point of a Halide kernel:
//
//     for each task                       a block, found with 64-bit arithmetic
//       tiles(describe(src), describe(dst))     Halide's, on what whole tiles cover of it
//       for each element that is left
//         element(describe(src), describe(dst))     Halide's too
//
// The descriptors are `halide_buffer_t`s on the stack, which vanish when the pipelines are inlined.

#include "compiler/backends/halide/entry.h"

#include "compiler/backends/backend.h"
#include "compiler/backends/halide/ir_writer.h"
#include "compiler/backends/halide/translate.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IntrinsicsX86.h"
#include "llvm/IR/Module.h"

#include <map>

namespace reaxis::compiler::halide {

namespace {

using core::Problem;
using core::Schedule;
using core::Side;
using Ints = std::vector<Int>;

constexpr Side sides[] = {Side::src, Side::dst};

bool has_symbolic_stride(const Problem &problem, size_t loop) {
  return !problem.loops[loop].src_stride_bytes.is_constant() ||
         !problem.loops[loop].dst_stride_bytes.is_constant();
}

/// Whether tiles may cover less than the whole of a block along `loop`: because of a tail, or
/// because a stride turns out too long for Halide.
bool may_fall_short(const Problem &problem, const Schedule &schedule, size_t loop) {
  const core::Size extent = problem.loops[loop].extent;
  const bool steps_back = schedule.tails == Schedule::Tails::overlap && extent.is_constant();
  return (extent.factor % schedule.tile[loop] != 0 && !steps_back) ||
         has_symbolic_stride(problem, loop);
}

bool may_leave_elements(const Problem &problem, const Schedule &schedule) {
  return llvm::any_of(block_loops(problem, schedule),
                      [&](size_t loop) { return may_fall_short(problem, schedule, loop); });
}

/// A part of the nest: where its first element is on each side, and its length along each loop.
struct Part {
  llvm::Value *addresses[2];
  Ints lengths;

  llvm::Value *address(Side side) const { return addresses[static_cast<int>(side)]; }
};

/// The Problem within a function whose first arguments are those of a core::KernelFunction.
class Walker {
public:
  Walker(llvm::Function &function, const Problem &problem) : ir(function), problem_(problem) {
    for (int index = 0; index < problem.symbol_count(); ++index)
      symbols_.push_back(ir.wrap(load_parameter(0, ir.getInt64Ty(), index)));
    for (int index = 0; problem.epilogue && index < 2 * problem.epilogue->factor_count(); ++index)
      factors_.push_back(load_parameter(1, ir.getDoubleTy(), index));
  }

  Int evaluate(core::Size size) {
    Int value = ir.integer(size.factor);
    for (size_t index = 0; index < symbols_.size(); ++index)
      if (size.symbols >> index & 1)
        value = value * symbols_[index];
    return value;
  }
  Int extent(size_t loop) { return evaluate(problem_.loops[loop].extent); }
  Int stride(size_t loop, Side side) {
    return evaluate(core::stride_bytes(problem_.loops[loop], side));
  }
  /// The magnitude of a stride, in the units of `buffer`.
  Int step(size_t loop, Side side, const Buffer &buffer) {
    const core::Size bytes = core::stride_bytes(problem_.loops[loop], side);
    return evaluate({std::abs(bytes.factor) / buffer.unit_bytes, bytes.symbols});
  }

  Part advance(Part part, size_t loop, Int steps) {
    for (const Side side : sides)
      part.addresses[static_cast<int>(side)] =
          ir.CreatePtrAdd(part.address(side), (steps * stride(loop, side)).value);
    return part;
  }

  /// From the lowest address of `part` on `side` to its first element.
  Int first_from_lowest(const Part &part, Side side) {
    Int offset = ir.integer(0);
    for (size_t loop = 0; loop < part.lengths.size(); ++loop)
      if (core::stride_bytes(problem_.loops[loop], side).factor < 0)
        offset = offset - (part.lengths[loop] - 1) * stride(loop, side);
    return offset;
  }

  /// Runs `pipeline` on `part`. It prefetches from `next`.
  void call(const Pipeline &pipeline, const Part &part, const Part &next) {
    std::vector<llvm::Value *> arguments = {describe(pipeline.src, Side::src, part, next)};
    if (pipeline.takes_old)
      arguments.push_back(describe(pipeline.dst, Side::dst, part, next));
    arguments.insert(arguments.end(), factors_.begin(), factors_.end());
    arguments.push_back(describe(pipeline.dst, Side::dst, part, next));
    ir.CreateCall(ir.GetInsertBlock()->getModule()->getFunction(pipeline.name), arguments);
  }

  IrWriter ir;

private:
  llvm::Value *load_parameter(int field, llvm::Type *type, int index) {
    llvm::Value *const array =
        ir.CreateLoad(ir.getPtrTy(), ir.CreateConstGEP1_32(ir.getPtrTy(), ir.argument(2), field));
    return ir.CreateLoad(type, ir.CreateConstGEP1_32(type, array, index));
  }

  llvm::Value *lowest_address(const Part &part, Side side) {
    return ir.CreatePtrAdd(part.address(side), (first_from_lowest(part, side) * -1).value);
  }

  /// A `halide_buffer_t`. A pipeline without checks reads only its address and its dimensions.
  llvm::Value *describe(const Buffer &buffer, Side side, const Part &part, const Part &next) {
    llvm::Value *const host = lowest_address(part, side);
    std::map<std::string, std::pair<Int, Int>> known;
    for (size_t loop = 0; loop < part.lengths.size(); ++loop)
      known.emplace(loop_var(loop), std::pair(part.lengths[loop], step(loop, side, buffer)));
    const Int distance =
        ir.wrap(ir.CreateSDiv(ir.CreatePtrDiff(ir.getInt8Ty(), lowest_address(next, side), host),
                              ir.getInt64(buffer.unit_bytes)));
    const Int is_near = (distance < max_span_units) & (distance > -max_span_units);
    known.emplace(next_var, std::pair(ir.integer(1), select(is_near, distance, ir.integer(0))));
    known.emplace(part_var, std::pair(ir.integer(buffer.parts), ir.integer(1)));

    std::vector<llvm::Value *> dimensions;
    for (const Dimension &dimension : buffer.dimensions) {
      const auto [extent, stride] = known.at(dimension.var);
      // The minimum, the extent, the stride and flags.
      for (const Int field : {ir.integer(0), extent, stride, ir.integer(0)})
        dimensions.push_back(ir.CreateTrunc(field.value, ir.getInt32Ty()));
    }
    // A device's handle and interface, the address, flags, the type, the dimensions and padding.
    llvm::Value *const null = llvm::ConstantPointerNull::get(ir.getPtrTy());
    return store_struct({ir.getInt64(0), null, host, ir.getInt64(0), ir.getInt32(0),
                         ir.getInt32(buffer.dimensions.size()), store_struct(dimensions), null});
  }

  llvm::Value *store_struct(const std::vector<llvm::Value *> &fields) {
    auto *const type = llvm::StructType::get(
        ir.getContext(), llvm::map_to_vector(fields, std::mem_fn(&llvm::Value::getType)));
    llvm::Value *const memory = ir.reserve(type);
    for (const auto [index, field] : llvm::enumerate(fields))
      ir.CreateStore(field, ir.CreateStructGEP(type, memory, index));
    return memory;
  }

  const Problem &problem_;
  Ints symbols_;
  std::vector<llvm::Value *> factors_;
};

/// Defines `void(src, dst, params, lengths of loops...)`, which moves a part one element at a time.
llvm::Function *write_element_loops(llvm::Module &module, const Problem &problem,
                                    const std::vector<size_t> &loops, const Pipeline &element) {
  llvm::IRBuilder<> types(module.getContext());
  std::vector<llvm::Type *> parameters(3, types.getPtrTy());
  parameters.resize(3 + loops.size(), types.getInt64Ty());
  auto *const function =
      llvm::Function::Create(llvm::FunctionType::get(types.getVoidTy(), parameters, false),
                             llvm::Function::InternalLinkage, "elements", module);
  Walker walker(*function, problem);
  IrWriter &ir = walker.ir;
  const std::function<void(size_t, const Part &)> walk = [&](size_t depth, const Part &point) {
    if (depth == loops.size())
      return walker.call(element, point, point);
    ir.for_each(ir.integer(0), ir.wrap(ir.argument(3 + depth)),
                [&](Int step) { walk(depth + 1, walker.advance(point, loops[depth], step)); });
  };
  walk(0, {{ir.argument(0), ir.argument(1)}, Ints(problem.loops.size(), ir.integer(1))});
  ir.CreateRetVoid();
  return function;
}

/// The tasks of one schedule, leaving aside what it does otherwise.
class Tasks {
public:
  Tasks(Walker &walker, const Problem &problem, const Schedule &schedule)
      : walker_(walker), ir_(walker.ir), problem_(problem), schedule_(schedule),
        loops_(block_loops(problem, schedule)), whole_{{ir_.argument(0), ir_.argument(1)}},
        count_(ir_.integer(1)) {
    for (size_t loop = 0; loop < problem.loops.size(); ++loop) {
      const Int extent = walker.extent(loop);
      whole_.lengths.push_back(extent);
      // The last block absorbs a tail that steps back, so that no two blocks write the same byte.
      const int64_t least = schedule.tails == Schedule::Tails::overlap ? schedule.tile[loop] : 1;
      counts_.push_back(max((extent + (schedule.block[loop] - least)) / schedule.block[loop],
                            min(extent, ir_.integer(1))));
      count_ = count_ * counts_.back();
    }
    whole_.addresses[0] =
        ir_.CreatePtrAdd(whole_.addresses[0], walker.first_from_lowest(whole_, Side::src).value);
  }

  Int count() const { return count_; }

  void write(Int first, Int end, const Pipeline &tiles, const Pipeline &element) {
    llvm::Function *const elements =
        may_leave_elements(problem_, schedule_)
            ? write_element_loops(*ir_.GetInsertBlock()->getModule(), problem_, loops_, element)
            : nullptr;
    const Int fits = fits_halide(tiles);
    ir_.for_each(first, end, [&](Int task) {
      const Part whole = block(task);
      Part covered = whole;
      Int has_tiles = ir_.wrap(ir_.getTrue());
      for (const size_t loop : loops_) {
        if (!may_fall_short(problem_, schedule_, loop))
          continue;
        covered.lengths[loop] = select(fits, cover(whole.lengths[loop], loop), ir_.integer(0));
        has_tiles = has_tiles & (covered.lengths[loop] > 0);
      }
      const bool prefetches = schedule_.prefetch_src || schedule_.prefetch_dst;
      ir_.branch(has_tiles, [&] {
        walker_.call(tiles, covered, prefetches ? block(min(task + 1, count_ - 1)) : covered);
      });
      write_remainder(whole, covered, elements);
    });
  }

private:
  Part block(Int task) {
    Part part = whole_;
    for (const size_t loop : llvm::reverse(schedule_.block_order)) {
      const int64_t size = schedule_.block[loop];
      const Int step = loop == schedule_.block_order.front() ? task : task % counts_[loop];
      task = task / counts_[loop];
      part = walker_.advance(part, loop, step * size);
      part.lengths[loop] =
          problem_.loops[loop].extent.factor % size == 0 && size % schedule_.tile[loop] == 0
              ? ir_.integer(size)
              : select(step < counts_[loop] - 1, ir_.integer(size),
                       whole_.lengths[loop] - step * size);
    }
    return part;
  }

  /// How much of `length` whole tiles cover.
  Int cover(Int length, size_t loop) {
    const int64_t tile = schedule_.tile[loop];
    return schedule_.tails == Schedule::Tails::overlap
               ? select(length < tile, ir_.integer(0), length)
               : length - length % tile;
  }

  /// Whether 32 bits hold the offsets within a block, for the extents of this call.
  Int fits_halide(const Pipeline &tiles) {
    Int fits = ir_.wrap(ir_.getTrue());
    if (llvm::none_of(loops_, [&](size_t loop) { return has_symbolic_stride(problem_, loop); }))
      return fits;
    const core::Box largest = core::largest_box(problem_, schedule_, schedule_.block);
    for (const Side side : sides) {
      Int span = ir_.integer(0);
      for (const size_t loop : loops_)
        span = span + (min(whole_.lengths[loop], ir_.integer(largest[loop])) - 1) *
                          walker_.step(loop, side, side == Side::src ? tiles.src : tiles.dst);
      fits = fits & (span < max_span_units + 1);
    }
    return fits;
  }

  /// Peels from `rest`, one loop after another, the slab that lies beyond `covered`.
  void write_remainder(Part rest, const Part &covered, llvm::Function *elements) {
    for (const size_t loop : loops_) {
      if (!may_fall_short(problem_, schedule_, loop))
        continue;
      const Int beyond = rest.lengths[loop] - covered.lengths[loop];
      ir_.branch(beyond > 0, [&] {
        const Part slab = walker_.advance(rest, loop, covered.lengths[loop]);
        std::vector<llvm::Value *> arguments = {slab.address(Side::src), slab.address(Side::dst),
                                                ir_.argument(2)};
        for (const size_t other : loops_)
          arguments.push_back((other == loop ? beyond : slab.lengths[other]).value);
        ir_.CreateCall(elements, arguments);
      });
      rest.lengths[loop] = covered.lengths[loop];
    }
  }

  Walker &walker_;
  IrWriter &ir_;
  const Problem &problem_;
  const Schedule &schedule_;
  std::vector<size_t> loops_;
  Part whole_;
  Ints counts_; ///< Of blocks along each loop.
  Int count_;
};

/// Whether a conditional schedule serves this call.
Int serves_call(Walker &walker, const Problem &problem, const Schedule &schedule) {
  const Int bytes = walker.evaluate(problem.element_count()) * problem.dst_element_bytes();
  const Int is_large = bytes > schedule.least_bytes - 1;
  if (schedule.stores != Schedule::Stores::streamed)
    return is_large;
  Int low_bits =
      walker.ir.wrap(walker.ir.CreatePtrToInt(walker.ir.argument(1), walker.ir.getInt64Ty()));
  const std::vector<core::Size> distances = *core::line_distances(problem, schedule);
  for (const core::Size distance : distances)
    low_bits = low_bits | walker.evaluate(distance);
  return is_large & (low_bits % core::cache_line_bytes < 1);
}

void write_fence(IrWriter &ir, const core::Target &target) {
  if (target.is_aarch64())
    ir.CreateFence(llvm::AtomicOrdering::Release);
  else
    ir.CreateIntrinsic(llvm::Intrinsic::x86_sse_sfence, {});
}

} // namespace

PipelineSet write_pipelines(const Problem &problem, const Schedule &schedule,
                            const core::Target &target) {
  PipelineSet set{target};
  bool needs_element = false;
  std::string name = "tiles";
  for (const Schedule *choice = &schedule; choice; name += "_otherwise") {
    set.pipelines.push_back(translate(problem, *choice, name));
    needs_element |= may_leave_elements(problem, *choice);
    choice = choice->is_conditional() ? &choice->otherwise.front() : nullptr;
  }
  if (needs_element)
    set.pipelines.push_back(translate(problem, core::scalar_schedule(problem), "element"));
  return set;
}

void write_entry(llvm::Module &module, const PipelineSet &set, const Problem &problem,
                 const Schedule &schedule) {
  llvm::Type *const pointer = llvm::PointerType::getUnqual(module.getContext());
  llvm::Type *const integer = llvm::Type::getInt64Ty(module.getContext());
  auto *const type =
      llvm::FunctionType::get(integer, {pointer, pointer, pointer, integer, integer}, false);
  Walker walker(
      *llvm::Function::Create(type, llvm::Function::ExternalLinkage, kernel_symbol, module),
      problem);
  IrWriter &ir = walker.ir;

  const Tasks tasks(walker, problem, schedule);
  const Int end = max(min(ir.wrap(ir.argument(4)), tasks.count()), ir.integer(0));
  const Int first = min(max(ir.wrap(ir.argument(3)), ir.integer(0)), end);
  const std::function<void(const Schedule &, size_t)> choose = [&](const Schedule &choice,
                                                                   size_t depth) {
    const auto run = [&] {
      // The number of tasks must not depend on the pointers, so a fallback shares out its own.
      Tasks own(walker, problem, choice);
      const auto share = [&](Int task) {
        return depth == 0 ? task : task * own.count() / max(tasks.count(), ir.integer(1));
      };
      const Int own_first = share(first);
      own.write(own_first, share(end), set.pipelines[depth], set.pipelines.back());
      if (choice.stores == Schedule::Stores::streamed)
        write_fence(ir, set.target);
    };
    if (!choice.is_conditional())
      return run();
    ir.branch(serves_call(walker, problem, choice), run,
              [&] { choose(choice.otherwise.front(), depth + 1); });
  };
  choose(schedule, 0);
  ir.CreateRet(tasks.count().value);
}

} // namespace reaxis::compiler::halide
