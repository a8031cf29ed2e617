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

#include "dialects/Buffer/Gathering.h"
#include "dialects/Buffer/Passes.h"
#include "dialects/Buffer/Prefetch.h"
#include "dialects/Buffer/RowFunctions.h"
#include "dialects/Buffer/Seams.h"
#include "dialects/Buffer/Staging.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include <set>

namespace mlir::reaxis {

#define GEN_PASS_DEF_TILEPASS
#include "dialects/Buffer/Passes.h.inc"

namespace {

using core::Schedule;
using Stores = Schedule::Stores;

/// Where tiles read, or write: a tensor, or scratch memory in its place.
struct Place {
  Value buffer;
  SmallVector<core::Size> stridesBytes;
};

Place placeOf(const auto &scratch) {
  return {scratch.buffer(), llvm::to_vector(scratch.stridesBytes())};
}

/// Emits one nest of blocks and panels, for schedules that agree on the order of panels.
class Tiler {
public:
  Tiler(const Walker &walker, CopyOp copy, const Choice &choice)
      : copy(copy), emitter(walker.emitter), walker(walker), choice(choice),
        kinds(choice.groups(core::share_code)), stagers(kinds.size()) {
    for (auto [kind, stager] : llvm::zip(kinds, stagers))
      if (kind.any().stores == Stores::staged)
        stager.emplace(walker, kind, copy.getDst());
    if (walker.countBlocks(choice).constant() != 1)
      prefetcher.emplace(walker, choice, copy,
                         [&](const Schedule &schedule) { return countSteps(schedule); });
  }

  void emitTasks(Index firstTask, Index endTask) {
    withStager(&Stager::start);
    walker.forEachBlock(choice, firstTask, endTask, [&](const Part &block, auto next) {
      if (prefetcher)
        prefetcher->startBlock(next);
      walker.forEachPanel(choice, block, [&](const Part &panel) {
        choice.branch(kinds, [&](size_t kind) { emitPanel(kinds[kind], stagers[kind], panel); });
      });
    });
    withStager(&Stager::finish);
    const Index isCached =
        choice([](const Schedule &schedule) { return schedule.stores == Stores::cached; });
    emitter.branch(emitter.equal(isCached, 0), [&] { FenceOp::create(emitter); });
  }

private:
  int64_t countSteps(const Schedule &schedule) const {
    core::Box step = schedule.tile;
    for (const size_t loop : core::find_staged_repeats(walker.problem, schedule))
      step[loop] = schedule.panel[loop];
    int64_t steps = countBoxes(schedule.block, step);
    for (auto [kind, stager] : llvm::zip(kinds, stagers))
      if (stager && core::share_code(kind.any(), schedule))
        steps += stager->stepCount(schedule);
    return steps;
  }

  void withStager(void (Stager::*emit)() const) const {
    for (size_t kind = 0; kind < kinds.size(); ++kind)
      if (const std::optional<Stager> &stager = stagers[kind])
        emitter.branch(choice.isIn(kinds[kind]), [&] { (*stager.*emit)(); });
  }

  void emitPanel(const Choice &kind, const std::optional<Stager> &stager, const Part &panel) {
    const auto tensor = [&](Value buffer, core::Size core::Loop::*stride) -> Place {
      return {buffer, llvm::map_to_vector(walker.problem.loops, std::mem_fn(stride))};
    };
    Place from = tensor(copy.getSrc(), &core::Loop::src_stride_bytes);
    Place to = tensor(copy.getDst(), &core::Loop::dst_stride_bytes);
    Part tiles = panel;
    if (kind.any().loads == Schedule::Loads::gathered) {
      const Gatherer gatherer(
          walker, core::largest_box(walker.problem, kind.any(), kind.any().panel), copy.getSrc());
      from = placeOf(gatherer);
      tiles.srcOffset = gatherer.firstPoint(panel);
      gatherer.gather(panel, tiles.srcOffset);
    }
    if (stager) {
      to = placeOf(*stager);
      tiles.dstOffset = Stager::origin;
      for (const size_t loop : core::find_staged_repeats(walker.problem, kind.any()))
        tiles.ranges[loop] = {panel.ranges[loop].start, 1};
    }
    emitTiles(kind, tiles, from, to);
    if (!stager)
      return;
    const auto prefetch = [&] { prefetcher->step(kind); };
    const bool prefetches = prefetcher && kind.most(std::mem_fn(&Schedule::prefetch_src)) != 0;
    stager->flush(panel, prefetches ? function_ref<void()>(prefetch) : nullptr);
  }

  Strides stridesOf(const Place &from, const Place &to) const {
    return {emitter.evaluate(from.stridesBytes), emitter.evaluate(to.stridesBytes)};
  }

  /// `part` is one tile of `schedule`.
  void emitCopy(const Schedule &schedule, const Part &part, const Place &from, const Place &to) {
    core::Problem tile = walker.problem;
    tile.loops.clear();
    for (auto [size, loop, src, dst] :
         llvm::zip(schedule.tile, walker.problem.loops, from.stridesBytes, to.stridesBytes))
      if (size > 1)
        tile.loops.push_back({size, src, dst, loop.operand_strides_bytes});
    SmallVector<Value> values(copy.getFactors());
    for (size_t operand = 0; 2 * operand < copy.getPlaces().size(); ++operand) {
      const Index first = emitter.index(copy.getPlaces()[2 * operand + 1]);
      values.append({copy.getPlaces()[2 * operand],
                     emitter.materialise(first + walker.operandOffset(part, operand))});
    }
    const Value srcOffset =
        emitter.materialise(walker.lowestOffset(part, core::Side::src, stridesOf(from, to)));
    const Value dstOffset = emitter.materialise(part.dstOffset);
    auto op = CopyOp::create(emitter, tile, from.buffer, srcOffset, to.buffer, dstOffset,
                             copy.getExtents(), values);
    op.setVectorBytes(schedule.vector_bytes);
    op.setNontemporal(schedule.stores == Stores::streamed);
  }

  void emitTiles(const Choice &kind, const Part &panel, const Place &from, const Place &to) {
    const Schedule &schedule = kind.any();
    const Strides strides = stridesOf(from, to);
    Schedule scalar = core::scalar_schedule(walker.problem);
    scalar.vector_bytes = schedule.vector_bytes;
    const auto emitPoints = [&](const Part &part) {
      walker.forEachPoint(part, scalar.tile_order, strides,
                          [&](const Part &point) { emitCopy(scalar, point, from, to); });
    };
    const auto emitJoined = [&](const Part &tile, const Gatherer &gatherer) {
      emitCopy(schedule, tile, placeOf(gatherer), to);
    };
    std::optional<Seamer> seamer;
    if (schedule.has_seams())
      seamer.emplace(walker, schedule, copy.getSrc());

    walker.forEachTile(schedule, panel, strides, [&](const Part &tile) {
      if (prefetcher)
        prefetcher->step(kind);
      const auto emitTile = [&] {
        emitter.branch(
            emitFullnessCheck(schedule, tile), [&] { emitCopy(schedule, tile, from, to); },
            [&] { emitPoints(tile); });
      };
      if (!seamer)
        return emitTile();
      emitter.branch(
          seamer->hangsOver(tile), [&] { seamer->emit(tile, emitJoined, emitPoints); }, emitTile);
    });
  }

  Value emitFullnessCheck(const Schedule &schedule, const Part &tile) {
    Index shortfall = 0;
    for (auto [range, size] : llvm::zip(tile.ranges, schedule.tile))
      shortfall = shortfall + (Index(size) - range.length);
    return emitter.equal(shortfall, 0);
  }

  CopyOp copy;
  Emitter &emitter;
  const Walker &walker;
  const Choice &choice;
  std::vector<Choice> kinds; ///< Of panel.
  std::vector<std::optional<Stager>> stagers;
  std::optional<Prefetcher> prefetcher;
};

/// Zero if the schedule that is picked serves this call.
Index emitObjections(const Walker &walker, CopyOp copy, const Choice &choice) {
  Emitter &emitter = walker.emitter;
  const core::Problem &problem = walker.problem;
  Index objections = 0;
  const Index addressMask = choice(
      [&](const Schedule &schedule) { return core::dst_alignment_bytes(problem, schedule) - 1; });
  if (addressMask.constant() != 0)
    objections =
        (emitter.addressOf(copy.getDst()) + emitter.index(copy.getDstOffset())) & addressMask;

  const auto distancesOf = [&](const Schedule &schedule) {
    return schedule.stores == Stores::streamed ? *core::line_distances(problem, schedule)
                                               : std::vector<core::Size>();
  };
  std::set<core::Size> distances;
  for (const Schedule &schedule : choice.schedules())
    std::ranges::copy(distancesOf(schedule), std::inserter(distances, distances.end()));
  for (const core::Size distance : distances) {
    const Index mask = choice([&](const Schedule &schedule) {
      return llvm::is_contained(distancesOf(schedule), distance) ? core::cache_line_bytes - 1 : 0;
    });
    objections = objections | (emitter.evaluate(distance) & mask);
  }

  const Index leastBytes = choice(std::mem_fn(&Schedule::least_bytes));
  if (leastBytes.constant() == 0)
    return objections;
  const Index bytes = emitter.evaluate(problem.element_count()) * problem.dst_element_bytes();
  return objections | max(leastBytes - bytes, 0);
}

/// Each schedule of a copy, followed by those that it falls back on.
struct ScheduleTable {
  explicit ScheduleTable(ArrayRef<Schedule> offered) {
    for (const Schedule &first : offered) {
      firstRows.push_back(std::ssize(rows));
      for (rows.push_back(first); rows.back().is_conditional();)
        rows.push_back(Schedule(rows.back().otherwise.front()));
      mostFallbacks = std::max(mostFallbacks, std::ssize(rows) - firstRows.back() - 1);
    }
  }

  std::vector<Schedule> rows;
  SmallVector<int64_t> firstRows;
  int64_t mostFallbacks = 0;
};

void replaceCopy(Emitter &emitter, CopyOp copy, const ScheduleTable &table) {
  const Walker walker(emitter, copy, copy.parseProblem());
  const ValueRange tasks = copy.getTasks();
  Index row = 0;
  if (tasks.size() > 2)
    row = emitter.lookUp(table.firstRows,
                         max(min(emitter.index(tasks[2]), std::ssize(table.firstRows) - 1), 0));
  const Choice asked(emitter, table.rows, table.firstRows, row);
  const Index count = walker.countBlocks(asked);
  Index first = 0;
  Index end = count;
  if (!tasks.empty()) {
    end = max(min(emitter.index(tasks[1]), count), 0);
    first = min(max(emitter.index(tasks[0]), 0), end);
  }

  const auto allRows = llvm::to_vector(llvm::seq(std::ssize(table.rows)));
  for (int64_t fallback = 0; fallback < table.mostFallbacks; ++fallback) {
    const Index objections = emitObjections(walker, copy, {emitter, table.rows, allRows, row});
    row = row + emitter.select(emitter.equal(objections, 0), 0, 1);
  }
  const Choice choice(emitter, table.rows, allRows, row);
  // The number of tasks must not depend on the pointers, so a fallback shares out its own among
  // them.
  if (table.mostFallbacks > 0) {
    const Index ownCount = walker.countBlocks(choice);
    first = first * ownCount / max(count, 1);
    end = end * ownCount / max(count, 1);
  }

  // Reading sizes from a table costs up to a third where stores stream, so the first schedule has a
  // nest of its own. With `?` extents, the sizes would not be constants there either.
  const Schedule *apart = table.firstRows.size() > 1 && walker.problem.symbol_count() == 0
                              ? table.rows.data()
                              : nullptr;
  const auto nests = choice.groups([&](const Schedule &left, const Schedule &right) {
    return &left != apart && left.panel_order == right.panel_order;
  });
  emitter.branch(emitter.less(first, end), [&] {
    choice.branch(nests,
                  [&](size_t nest) { Tiler(walker, copy, nests[nest]).emitTasks(first, end); });
  });
  if (copy.getTaskCount())
    copy.getTaskCount().replaceAllUsesWith(emitter.materialise(count));
}

struct TilePass : impl::TilePassBase<TilePass> {
  void runOnOperation() override {
    SmallVector<CopyOp> copies;
    getOperation().walk([&](CopyOp copy) {
      if (!copy.isTile() && !isForGpu(copy))
        copies.push_back(copy);
    });
    for (CopyOp copy : copies) {
      const ScheduleTable table(copy.parseSchedules());
      if (llvm::any_of(table.rows,
                       [](auto &row) { return row.uses_scratch() || row.has_seams(); }) &&
          failed(defineRowFunctions(copy->getParentOfType<ModuleOp>())))
        return signalPassFailure();
      Emitter emitter(copy);
      replaceCopy(emitter, copy, table);
      copy.erase();
    }
  }
};

} // namespace

} // namespace mlir::reaxis
