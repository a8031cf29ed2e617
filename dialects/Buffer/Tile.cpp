// reaxis-tile: a scheduled copy becomes loops around copies of one tile.
//
//     reaxis.copy "bytes4 [64:4:256, 64:256:4]" from %src[%c0] to %dst[%c0]
//         {schedule = "vector(32) tile(4,8) panel(16,64)"}
//
// becomes
//
//     scf.for %block ...
//       scf.for %row ...
//         scf.for %column ...
//           reaxis.copy "bytes4 [4:4:256, 8:256:4]" from %src[%a] to %dst[%b] {vector_bytes = 32}

#include "dialects/Buffer/Passes.h"
#include "dialects/Buffer/Prefetch.h"
#include "dialects/Buffer/Staging.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::reaxis {

#define GEN_PASS_DEF_TILEPASS
#include "dialects/Buffer/Passes.h.inc"

namespace {

using Stores = core::Schedule::Stores;

/// Where tiles write.
struct Output {
  Value buffer;
  SmallVector<core::Size> stridesBytes;
  bool nontemporal = false;
};

/// Emits the loops of one schedule, leaving aside what it does otherwise.
class Tiler {
public:
  Tiler(Emitter &emitter, CopyOp copy, const core::Problem &problem, const core::Schedule &schedule)
      : copy(copy), emitter(emitter), walker(emitter, copy, problem, schedule) {}

  Index taskCount() const { return walker.blockCount(); }

  void emitTasks(Index firstTask, Index endTask) {
    if (walker.schedule.stores == Stores::staged)
      stager.emplace(walker, copy.getDst());
    setUpPrefetching();
    emitter.forEach(firstTask, endTask, [&](Index task) { emitBlock(task); });
    if (stager)
      stager->finish();
    if (walker.schedule.stores != Stores::cached)
      FenceOp::create(emitter);
  }

private:
  void setUpPrefetching() {
    if (walker.blockCount().constant() == 1)
      return;
    const int64_t steps =
        walker.countInBlock(walker.schedule.tile) + (stager ? stager->stepCount() : 0);
    if (walker.schedule.prefetch_src)
      prefetches.push_back({core::Side::src, {walker, core::Side::src, copy.getSrc(), steps}});
    if (walker.schedule.prefetch_dst)
      prefetches.push_back({core::Side::dst, {walker, core::Side::dst, copy.getDst(), steps}});
    if (!prefetches.empty())
      stepCounter = emitter.reserve(MemRefType::get({}, emitter.getIndexType()));
  }

  void emitBlock(Index task) {
    if (stepCounter) {
      const Part next = walker.block(min(task + 1, walker.blockCount() - 1));
      for (Prefetch &prefetch : prefetches)
        prefetch.nextOffset = walker.lowestOffset(next, prefetch.side);
      memref::StoreOp::create(emitter, emitter.materialise(0), stepCounter);
    }
    walker.forEachPanel(walker.block(task), [&](const Part &panel) {
      if (stager)
        emitStagedPanel(panel);
      else
        emitTiles(panel, {copy.getDst(),
                          llvm::map_to_vector(walker.problem.loops,
                                              std::mem_fn(&core::Loop::dst_stride_bytes)),
                          /*nontemporal=*/walker.schedule.stores == Stores::streamed});
    });
  }

  void emitStagedPanel(const Part &panel) {
    Part staged = panel;
    staged.dstOffset = Stager::origin;
    emitTiles(staged, {stager->buffer(), llvm::to_vector(stager->stridesBytes())});
    const auto prefetch = [&] { emitPrefetches(); };
    stager->flush(panel, stepCounter ? function_ref<void()>(prefetch) : nullptr);
  }

  void emitTiles(const Part &panel, const Output &output) {
    const auto strides = llvm::map_to_vector(
        output.stridesBytes, [&](core::Size stride) { return emitter.evaluate(stride); });
    walker.forEachTile(panel, strides, [&](const Part &tile) {
      emitPrefetches();
      const Value isFull = emitFullnessCheck(tile);
      if (!isFull)
        return emitCopy(tile, walker.schedule.tile, output);
      const core::Box element(strides.size(), 1);
      emitter.branch(
          isFull, [&] { emitCopy(tile, walker.schedule.tile, output); },
          [&] {
            walker.forEachPoint(tile, core::scalar_schedule(walker.problem).tile_order, strides,
                                [&](const Part &point) {
                                  emitCopy(point, element, {output.buffer, output.stridesBytes});
                                });
          });
    });
  }

  void emitPrefetches() {
    if (!stepCounter)
      return;
    const Index step = emitter.index(memref::LoadOp::create(emitter, stepCounter));
    for (const Prefetch &prefetch : prefetches)
      prefetch.prefetcher.emitShare(prefetch.nextOffset, step);
    memref::StoreOp::create(emitter, emitter.materialise(step + 1), stepCounter);
  }

  /// Null if `tile` is known to be full.
  Value emitFullnessCheck(const Part &tile) {
    Index shortfall = 0;
    for (auto [range, size] : llvm::zip(tile.ranges, walker.schedule.tile))
      shortfall = shortfall + (Index(size) - range.length);
    return shortfall.constant() == 0 ? Value() : emitter.equal(shortfall, 0);
  }

  void emitCopy(const Part &part, const core::Box &box, const Output &output) {
    core::Problem tile = walker.problem;
    tile.loops.clear();
    for (auto [loop, size, stride] : llvm::zip(walker.problem.loops, box, output.stridesBytes))
      if (size > 1)
        tile.loops.push_back({size, loop.src_stride_bytes, stride});

    const Value srcOffset = emitter.materialise(walker.lowestOffset(part, core::Side::src));
    const Value dstOffset = emitter.materialise(part.dstOffset);
    auto op = CopyOp::create(emitter, tile, copy.getSrc(), srcOffset, output.buffer, dstOffset,
                             copy.getExtents(), copy.getFactors());
    op.setVectorBytes(walker.schedule.vector_bytes);
    op.setNontemporal(output.nontemporal);
  }

  struct Prefetch {
    core::Side side;
    Prefetcher prefetcher;
    Index nextOffset;
  };

  CopyOp copy;
  Emitter &emitter;
  Walker walker;
  std::optional<Stager> stager;
  std::vector<Prefetch> prefetches;
  Value stepCounter; ///< Null without prefetches.
};

/// Whether a conditional schedule serves this call.
Value emitCondition(Emitter &emitter, CopyOp copy, const core::Problem &problem,
                    const core::Schedule &schedule) {
  Index objections = 0;
  if (schedule.stores == Stores::streamed) {
    Index lowBits = emitter.addressOf(copy.getDst()) + emitter.index(copy.getDstOffset());
    const auto distances = core::line_distances(problem, schedule);
    for (const core::Size distance : *distances)
      lowBits = lowBits | emitter.evaluate(distance);
    objections = lowBits % core::cache_line_bytes;
  }
  if (schedule.least_bytes > 0) {
    const Index bytes = emitter.evaluate(problem.element_count()) * problem.dst_element_bytes();
    objections = objections | max(Index(schedule.least_bytes) - bytes, 0);
  }
  return emitter.equal(objections, 0);
}

void replaceCopy(CopyOp copy, const core::Problem &problem, const core::Schedule &schedule) {
  Emitter emitter(copy);
  Tiler tiler(emitter, copy, problem, schedule);
  const Index count = tiler.taskCount();
  Index first = 0;
  Index end = count;
  if (const ValueRange tasks = copy.getTasks(); !tasks.empty()) {
    end = max(min(emitter.index(tasks[1]), count), 0);
    first = min(max(emitter.index(tasks[0]), 0), end);
  }

  // The number of tasks must not depend on the pointers, so a fallback shares out its own among
  // them.
  std::function<void(const core::Schedule &)> emitChoice = [&](const core::Schedule &choice) {
    const auto emitTasks = [&] {
      if (&choice == &schedule)
        return tiler.emitTasks(first, end);
      Tiler other(emitter, copy, problem, choice);
      const auto share = [&](Index task) { return task * other.taskCount() / max(count, 1); };
      const Index otherFirst = share(first);
      other.emitTasks(otherFirst, share(end));
    };
    if (!choice.is_conditional())
      return emitTasks();
    emitter.branch(emitCondition(emitter, copy, problem, choice), emitTasks,
                   [&] { emitChoice(choice.otherwise.front()); });
  };
  emitChoice(schedule);

  if (copy.getTaskCount())
    copy.getTaskCount().replaceAllUsesWith(emitter.materialise(count));
  copy.erase();
}

bool stages(const core::Schedule &schedule) {
  return schedule.stores == Stores::staged || llvm::any_of(schedule.otherwise, stages);
}

struct TilePass : impl::TilePassBase<TilePass> {
  void runOnOperation() override {
    SmallVector<CopyOp> copies;
    getOperation().walk([&](CopyOp copy) {
      if (!copy.isTile())
        copies.push_back(copy);
    });
    for (CopyOp copy : copies) {
      const core::Problem problem = copy.parseProblem();
      const core::Schedule schedule =
          copy.getSchedule() ? copy.parseSchedule() : core::scalar_schedule(problem);
      if (stages(schedule) && failed(defineStagingFunctions(copy->getParentOfType<ModuleOp>())))
        return signalPassFailure();
      replaceCopy(copy, problem, schedule);
    }
  }
};

} // namespace

} // namespace mlir::reaxis
