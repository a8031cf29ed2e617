#include "compiler/backends/halide/translate.h"

#include "compiler/backends/halide/tile_shape.h"
#include "runtime/core/support/error.h"

#include <algorithm>
#include <numeric>
#include <ranges>

namespace reaxis::compiler::halide {

namespace {

using core::Box;
using core::concat;
using core::Side;
using Kind = Directive::Kind;
using Loops = std::vector<size_t>;
using Stores = core::Schedule::Stores;
using Vars = std::vector<std::string>;

constexpr int64_t widest_unit_bytes = 8;
/// Beyond these a compile takes seconds.
constexpr int64_t max_unrolled_statements = 256;
constexpr int64_t max_vector_lanes = 1024;

class Translator {
public:
  Translator(const core::Problem &problem, const core::Schedule &schedule)
      : problem_(problem), schedule_(schedule), loops_(block_loops(problem, schedule)),
        largest_(core::largest_box(problem, schedule, schedule.block)) {
    std::ranges::reverse(loops_);
    std::ranges::copy_if(loops_, std::back_inserter(tile_loops_),
                         [&](size_t loop) { return schedule.tile[loop] > 1; });
    shape_ = shape_tile(problem, schedule,
                        !problem.epilogue || (parts(Side::src) == 1 && parts(Side::dst) == 1));
  }

  Pipeline translate(std::string name) {
    split_loops();
    const std::string tile_var =
        outer_.empty() ? std::string(prefetches() ? next_var : outermost_var) : outer_.front().var;
    if (!shape_.turned.empty())
      turn_in_registers(tile_var);
    // Each part of the sum needs every part of the old element, so all are read before any store.
    if (problem_.accumulates() && parts(Side::dst) > 1)
      stage(Func::previous, tile_var, tile_loops_, shape_.stored);
    if (schedule_.prefetch_src)
      prefetch(Side::src);
    if (schedule_.prefetch_dst)
      prefetch(Side::dst);
    return {std::move(name),        buffer(Side::src),
            buffer(Side::dst),      problem_.epilogue,
            std::move(directives_), problem_.accumulates() || schedule_.prefetch_dst};
  }

  std::optional<std::string> find_objection() const {
    for (const Side side : {Side::src, Side::dst}) {
      // Strides that depend on extents given at the call are checked there.
      double span_bytes = 0;
      for (const size_t loop : loops_)
        span_bytes += static_cast<double>(largest_[loop] - 1) *
                      std::abs(static_cast<double>(stride(loop, side).factor));
      if (span_bytes / static_cast<double>(unit_bytes(side)) > max_span_units ||
          std::ranges::any_of(largest_, [](int64_t size) { return size > max_span_units; }))
        return concat("a block spans more than the ", max_span_units,
                      " elements that its 32-bit offsets reach; shrink the block");
    }
    const int64_t element_lanes = problem_.epilogue ? 1 : parts(Side::dst);
    for (const Loops *vector : {&shape_.stored, &shape_.loaded, &shape_.turned}) {
      if (vector != &shape_.stored && vector->empty())
        continue;
      const int64_t elements = volume_along(schedule_.tile, *vector);
      if (elements * element_lanes > max_vector_lanes)
        return concat("the tile needs a vector of ", elements * element_lanes, " lanes (at most ",
                      max_vector_lanes, "); shrink the tile");
      if (const int64_t count = core::volume(schedule_.tile) / elements;
          count > max_unrolled_statements)
        return concat("the tile unrolls to ", count, " statements (at most ",
                      max_unrolled_statements, "); shrink the tile");
    }
    return {};
  }

private:
  /// A loop around the tile, which steps along `loop` until it has covered `size` of it.
  struct OuterLoop {
    std::string var;
    size_t loop;
    int64_t size;
  };

  core::Size stride(size_t loop, Side side) const {
    return core::stride_bytes(problem_.loops[loop], side);
  }

  /// A plain copy has one unit for both sides.
  int64_t unit_bytes(Side side) const {
    int64_t bytes = std::gcd(widest_unit_bytes, core::element_bytes(problem_, side));
    for (const size_t loop : loops_)
      for (const Side other : {Side::src, Side::dst})
        if (other == side || !problem_.epilogue)
          bytes = std::gcd(bytes, stride(loop, other).factor);
    return bytes;
  }
  int64_t parts(Side side) const { return core::element_bytes(problem_, side) / unit_bytes(side); }

  bool prefetches() const { return schedule_.prefetch_src || schedule_.prefetch_dst; }

  bool overlaps(size_t loop) const {
    return schedule_.tails == core::Schedule::Tails::overlap &&
           problem_.loops[loop].extent.factor % schedule_.tile[loop] != 0;
  }

  /// What Halide is given of `loop`, if that is the same for every block.
  std::optional<int64_t> constant_extent(size_t loop) const {
    const core::Size extent = problem_.loops[loop].extent;
    const int64_t tile = schedule_.tile[loop];
    const int64_t most = overlaps(loop) ? largest_[loop] : largest_[loop] / tile * tile;
    const bool is_uniform = most == tile || extent == largest_[loop] ||
                            (extent.factor % schedule_.block[loop] == 0 && !overlaps(loop));
    return is_uniform ? std::optional(most) : std::nullopt;
  }

  Buffer buffer(Side side) const {
    Buffer result{unit_bytes(side), parts(side)};
    // Whatever the entry point has checked, Halide is told, so that it can prove its stores
    // aligned.
    result.starts_on_line = side == Side::dst && schedule_.stores == Stores::streamed;
    const int64_t line_units = core::cache_line_bytes / result.unit_bytes;
    const Loops run = core::footprint(problem_, schedule_.tile, Side::dst).run_loops;

    if (result.parts > 1)
      result.dimensions.push_back({std::string(part_var), {result.parts}, {1}});
    for (const size_t loop : core::loops_by_stride(problem_, side)) {
      const core::Size bytes = stride(loop, side);
      if (largest_[loop] == 1 || (side == Side::src && bytes == 0))
        continue;
      Dimension dimension{loop_var(loop), {constant_extent(loop)}, {}, bytes.factor < 0};
      const int64_t units = std::abs(bytes.factor) / result.unit_bytes;
      if (bytes.is_constant())
        dimension.stride.constant = units;
      else if (result.starts_on_line)
        dimension.stride.multiple = line_units;
      if (schedule_.stores == Stores::streamed && side == Side::dst && !run.empty() &&
          loop == run.back())
        dimension.extent.multiple = line_units / std::gcd(line_units, units);
      result.dimensions.push_back(dimension);
    }
    // If Halide knew that this extent is 1, it would drop the loop that prefetches look along.
    if (prefetches())
      result.dimensions.push_back(
          {std::string(next_var), {}, {.multiple = result.starts_on_line ? line_units : 1}});
    return result;
  }

  void add(Func func, Kind kind, Vars vars, int64_t amount = 0) {
    const bool orders = kind == Kind::reorder || kind == Kind::reorder_storage;
    if (!orders || vars.size() > 1)
      directives_.push_back({func, kind, std::move(vars), amount});
  }

  /// The parts of an element count as its innermost loop.
  Vars vars_of(const Loops &loops) const {
    Vars vars;
    if (parts(Side::dst) > 1)
      vars.emplace_back(part_var);
    std::ranges::transform(loops, std::back_inserter(vars), loop_var);
    return vars;
  }

  /// Makes straight-line code of `loops`, under the loops `outside`.
  void flatten(Func func, const Loops &loops, const Loops &vectorised, const Vars &outside = {}) {
    const Vars inside = vars_of(unite(vectorised, loops));
    Vars order = inside;
    order.insert(order.end(), outside.begin(), outside.end());
    add(func, Kind::reorder, order);

    Vars vector = vars_of(vectorised);
    if (problem_.epilogue)
      std::erase(vector, part_var);
    // Halide sees through two nested vector loops, but beyond that it fails or goes lane by lane.
    if (vector.size() > 2) {
      for (size_t at = 1; at < vector.size(); ++at)
        add(func, Kind::fuse, {at == 1 ? vector.front() : "lanes", vector[at], "lanes"});
      add(func, Kind::vectorize, {"lanes"});
    }
    for (const std::string &var : inside) {
      if (std::ranges::find(vector, var) == vector.end())
        add(func, Kind::unroll, {var});
      else if (vector.size() <= 2)
        add(func, Kind::vectorize, {var});
    }
  }

  /// Cuts each loop `i` of the block into `i_panel`, `i_tile` and `i`, as far as there are several
  /// panels, tiles and points.
  void split_loops() {
    std::vector<std::optional<OuterLoop>> tiles(problem_.loops.size());
    std::vector<std::optional<OuterLoop>> panels(problem_.loops.size());
    for (const size_t loop : loops_) {
      const int64_t tile = schedule_.tile[loop];
      const int64_t panel = schedule_.panel[loop];
      const std::optional<int64_t> extent = constant_extent(loop);
      if (extent == tile)
        continue;
      std::string var = loop_var(loop);
      const bool has_panels = panel < schedule_.block[loop];
      if (tile > 1) {
        const std::string outer = var + (has_panels && panel == tile ? "_panel" : "_tile");
        add(Func::dst, overlaps(loop) ? Kind::split_shift_inwards : Kind::split_round_up,
            {var, outer, var}, tile);
        var = outer;
      }
      if (has_panels && panel > tile) {
        const std::string outer = loop_var(loop) + "_panel";
        const bool is_exact = extent && core::ceil_div(*extent, tile) % (panel / tile) == 0;
        add(Func::dst, is_exact ? Kind::split_round_up : Kind::split_guard_with_if,
            {var, outer, var}, panel / tile);
        panels[loop] = {outer, loop, schedule_.block[loop]};
      }
      (has_panels && panel == tile ? panels : tiles)[loop] = {
          var, loop, panel == tile ? schedule_.block[loop] : panel};
    }
    for (const size_t loop : std::views::reverse(schedule_.tile_order))
      if (tiles[loop])
        outer_.push_back(*tiles[loop]);
    for (const size_t loop : std::views::reverse(schedule_.panel_order))
      if (panels[loop])
        outer_.push_back(*panels[loop]);

    Vars outside;
    std::ranges::transform(outer_, std::back_inserter(outside), &OuterLoop::var);
    flatten(Func::dst, tile_loops_, shape_.stored, outside);
  }

  /// Keeps one tile of `func` in registers.
  void stage(Func func, const std::string &tile_var, const Loops &loops, const Loops &vectorised) {
    add(func, Kind::compute_at, {tile_var});
    for (const size_t loop : loops)
      add(func, Kind::bound_extent, {loop_var(loop)}, schedule_.tile[loop]);
    flatten(func, loops, vectorised);
  }

  void turn_in_registers(const std::string &tile_var) {
    Loops loops = tile_loops_;
    std::erase_if(loops, [&](size_t loop) { return stride(loop, Side::src) == 0; });
    stage(Func::input, tile_var, loops, shape_.loaded);
    add(Func::input, Kind::reorder_storage,
        vars_of(unite(unite(shape_.loaded, shape_.stored), loops)));
    loops = unite(shape_.turned_storage, loops);
    stage(Func::turned, tile_var, loops, shape_.turned);
    add(Func::turned, Kind::reorder_storage, vars_of(loops));
  }

  /// At the innermost loop whose steps take whole lines, so that none is asked for twice.
  void prefetch(Side side) {
    // Halide finds lines along the first dimension. If it does not know that stride, it walks all
    // that lies between two elements, and for bytes its lowering fails.
    if (!buffer(side).dimensions.front().stride.constant)
      return;
    Box box = schedule_.tile;
    auto at = outer_.begin();
    for (; at != outer_.end(); ++at) {
      const int64_t run_bytes = core::footprint(problem_, box, side).run_bytes;
      box[at->loop] = at->size;
      if (run_bytes >= core::cache_line_bytes ||
          core::footprint(problem_, box, side).run_bytes <= run_bytes ||
          core::footprint(problem_, box, side).run_bytes > 4 * core::cache_line_bytes)
        break;
    }
    const std::string next(next_var);
    add(Func::dst, side == Side::src ? Kind::prefetch_src : Kind::prefetch_dst,
        {at == outer_.end() ? next : at->var, next});
  }

  const core::Problem &problem_;
  const core::Schedule &schedule_;
  Loops loops_;      ///< Of a block, innermost first.
  Loops tile_loops_; ///< Those of them that the tile spans.
  Box largest_;
  TileShape shape_;
  std::vector<OuterLoop> outer_; ///< Innermost first.
  std::vector<Directive> directives_;
};

} // namespace

std::string loop_var(size_t loop) { return concat("i", loop); }

std::vector<size_t> block_loops(const core::Problem &problem, const core::Schedule &schedule) {
  const Box largest = core::largest_box(problem, schedule, schedule.block);
  Loops loops;
  for (size_t loop = 0; loop < largest.size(); ++loop)
    if (largest[loop] > 1)
      loops.push_back(loop);
  return loops;
}

Pipeline translate(const core::Problem &problem, const core::Schedule &schedule, std::string name) {
  return Translator(problem, schedule).translate(std::move(name));
}

std::optional<std::string> find_objection(const core::Schedule &schedule,
                                          const core::Problem &problem,
                                          const core::Target &target) {
  if (schedule.stores == Stores::staged)
    return "it has no way to cut lines out of scratch memory, which stores(staged) asks for; use "
           "stores(cached)";
  if (schedule.loads == core::Schedule::Loads::gathered)
    return "it reads the source where it lies; use loads(direct)";
  if (schedule.grid == core::Schedule::Grid::shifted)
    return "its loops cannot start where the call's address says; use grid(fixed)";
  if (schedule.vector_bytes != target.vector_bytes())
    return concat("it takes the width of its vectors from the target, so for ", target.level().name,
                  " it needs vector(", target.vector_bytes(), ")");
  if (auto objection = Translator(problem, schedule).find_objection())
    return objection;
  for (const core::Schedule &other : schedule.otherwise)
    if (const auto objection = find_objection(other, problem, target))
      return "in otherwise(...), " + *objection;
  return {};
}

void decline(std::string_view objection) {
  core::fail(core::Fault::input, "the Halide back end declines this schedule: ", objection);
}

} // namespace reaxis::compiler::halide
