#include "compiler/planner/model_planner.h"

#include "compiler/planner/blocking.h"
#include "compiler/planner/thin_tiles.h"
#include "runtime/core/kernel/kernel.h"
#include "runtime/core/support/error.h"
#include "runtime/core/support/scanner.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace reaxis::compiler {

namespace {

using core::concat;
using core::Problem;
using core::Side;
using Stores = Planner::Stores;

/// With extents given at the call, schedules are made for small tensors and for large ones alike.
bool size_is_known(const Problem &problem) { return problem.element_count().is_constant(); }

double cycles(const PricedTile &tile, Stores stores) {
  return tile.cycles + (stores == Stores::cached ? tile.dst_conflict_cycles : 0) +
         (stores == Stores::streamed ? tile.overlap_cycles : 0) +
         (stores == Stores::staged ? tile.src_conflict_cycles : 0);
}

std::string in_kib(double bytes) { return concat(std::llround(bytes / 1024), " KiB"); }

std::string describe_tile(const std::vector<PricedTile> &tiles, size_t rank, Stores stores) {
  const TileProposal &tile = tiles[rank].proposal;
  return concat("The tile (", core::join(tile.tile), "), of the strategy '", tile.strategy,
                "', is ", rank == 0 ? "the cheapest" : concat("number ", rank + 1), " of ",
                tiles.size(), " at about ", std::round(10 * cycles(tiles[rank], stores)) / 10,
                " cycles a line.");
}

/// Streaming on a shifted grid looks for the end of a row at each tile, which an aligned call can
/// do without.
core::Schedule spare_aligned_calls(const core::Schedule &schedule) {
  if (!schedule.has_seams())
    return schedule;
  core::Schedule aligned = schedule;
  aligned.grid = core::Schedule::Grid::fixed;
  aligned.otherwise = {schedule};
  return aligned;
}

/// A Regime does not say which side is crowded. If just one is, tiles have to go along it, or its
/// lines leave L1 before the next tile uses the rest of them.
std::optional<Side> side_to_walk(const Recipe &recipe, const Problem &problem) {
  const bool src_is_crowded = is_crowded(problem, Side::src);
  if (recipe.stores != Stores::cached || recipe.loads != core::Schedule::Loads::direct ||
      src_is_crowded == is_crowded(problem, Side::dst))
    return std::nullopt;
  return src_is_crowded ? Side::src : Side::dst;
}

void note(std::vector<std::string> *reasons, std::string reason) {
  if (reasons)
    reasons->push_back(std::move(reason));
}

} // namespace

ModelPlanner::ModelPlanner(Problem problem, const MachineModel &machine)
    : problem_(std::move(problem)), machine_(machine), tiles_(price_tiles(problem_, machine_)) {}

Planning ModelPlanner::plan() const {
  if (!size_is_known(problem_))
    return plan_for_any_size();
  if (!is_raced())
    return Planner::plan();

  Planning planning;
  const std::vector<Style> styles = list_styles(regime());
  planning.reasons.push_back(concat("For the regime '", to_string(regime()), "', the row for ",
                                    machine_.rows.front()->name, " starts with the style '",
                                    styles.front().name, "'."));
  follow(styles.front(), &planning.reasons);

  const std::vector<Recipe> recipes = list_recipes();
  const auto unaligned = std::ranges::find_if(
      recipes, [](const Recipe &recipe) { return recipe.stores != Stores::streamed; });
  const Recipe otherwise =
      unaligned != recipes.end() ? *unaligned : choose_recipe(choose_unaligned_stores());
  Portfolio portfolio = start_portfolio();
  std::vector<std::string> names;
  const auto schedule_of = [&](const Recipe &recipe) {
    return compiler::make_schedule(recipe, otherwise, problem_, machine_.target);
  };
  Recipe guess = recipes.front();
  guess.tile_walk = side_to_walk(guess, problem_).value_or(guess.tile_walk);
  const bool is_turned = guess != recipes.front();
  if (is_turned)
    planning.reasons.push_back(concat("Tiles go along the ",
                                      guess.tile_walk == Side::src ? "source" : "destination",
                                      " instead, since its rows compete for one set of L1."));
  portfolio.offer(spare_aligned_calls(schedule_of(guess)));
  for (size_t index = is_turned ? 0 : 1; index < recipes.size(); ++index)
    if (portfolio.offer(schedule_of(recipes[index])))
      names.push_back(styles[index].name);
  if (!names.empty())
    planning.reasons.push_back(
        concat("Plans also try the styles ", core::join(names, ", ", std::identity()), "."));
  planning.schedules = portfolio.schedules();
  return planning;
}

/// The calls of each size have a race of their own, so the alternatives set no bounds on it. Such a
/// kernel is slow to compile already, so they get only one more piece of code.
Planning ModelPlanner::plan_for_any_size() const {
  Planning planning = Planner::plan();
  Portfolio portfolio = start_portfolio();
  portfolio.offer(planning.schedules.front());
  std::vector<std::vector<Style>> lists;
  lists.reserve(Regime::home_names.size());
  for (size_t home = 0; home < Regime::home_names.size(); ++home)
    lists.push_back(list_styles({Regime::Home(home), regime().shape}));
  const Recipe otherwise = choose_recipe(choose_unaligned_stores());
  const size_t most_pieces = portfolio.piece_count() + 1;
  for (size_t place = 0; place < Portfolio::max_schedules; ++place) {
    for (const std::vector<Style> &styles : lists) {
      if (place >= styles.size())
        continue;
      portfolio.offer(
          compiler::make_schedule(*follow(styles[place]), otherwise, problem_, machine_.target),
          most_pieces);
    }
  }
  planning.schedules = portfolio.schedules();
  return planning;
}

Portfolio ModelPlanner::start_portfolio() const {
  return Portfolio([this](const core::Schedule &schedule) {
    const auto has_it = [&](const PricedTile &tile) { return tile.proposal.tile == schedule.tile; };
    const std::vector<PricedTile> &tiles =
        std::ranges::any_of(tiles_, has_it) ? tiles_ : thin_tiles();
    return std::ranges::find_if(tiles, has_it)->instructions / machine_.most_kernel_instructions;
  });
}

const std::vector<PricedTile> &ModelPlanner::thin_tiles() const {
  if (!thin_tiles_)
    thin_tiles_ = rank_thin_tiles(problem_, machine_);
  return *thin_tiles_;
}

bool ModelPlanner::is_raced() const {
  return size_is_known(problem_) && traffic_bytes(problem_) >= core::least_raced_traffic_bytes;
}

Regime ModelPlanner::regime() const {
  return {home_of(traffic_bytes(problem_), machine_.target.caches),
          shape_of(problem_, std::ranges::any_of(tiles_, &PricedTile::can_stream))};
}

std::vector<Style> ModelPlanner::list_styles(Regime regime) const {
  // A kernel has no room for them all, so on an unknown machine the rows take turns.
  std::multimap<size_t, Style> by_turn;
  for (const MachineRow *row : machine_.rows) {
    size_t turn = machine_.is_measured ? by_turn.size() : 0;
    for (Style &style : find_styles(row->styles[regime.index()]))
      by_turn.emplace(turn++, std::move(style));
  }
  // Only Skylake's row was measured with thin tiles.
  if (regime.home <= Regime::Home::near && regime.shape >= Regime::Shape::channels &&
      regime.shape != Regime::Shape::accumulating)
    by_turn.emplace(2, find_styles("thin").front());
  std::vector<Style> styles;
  for (auto &[turn, style] : by_turn)
    if (std::ranges::count(styles, style.name, &Style::name) == 0 && follow(style))
      styles.push_back(std::move(style));
  return styles;
}

std::vector<Recipe> ModelPlanner::list_recipes() const {
  if (!is_raced())
    return Planner::list_recipes();
  std::vector<Recipe> recipes;
  for (const Style &style : list_styles(regime()))
    recipes.push_back(*follow(style));
  return recipes;
}

std::optional<Recipe> ModelPlanner::follow(const Style &style, Reasons *reasons) const {
  const Stores stores = style.stores ? *style.stores : choose_stores(reasons);
  const std::vector<PricedTile> tiles = style.is_thin ? thin_tiles() : rank_tiles(stores);
  if (tiles.empty() || (problem_.accumulates() && stores != Stores::cached))
    return std::nullopt;
  const size_t rank = std::min(style.tile_rank, tiles.size() - 1);
  note(reasons, describe_tile(tiles, rank, stores));
  Recipe recipe = style.blocking.value_or(Recipe{.stores = stores});
  recipe.tile = tiles[rank].proposal.tile;
  recipe.vector_bytes = tiles[rank].vector_bytes;
  if (!style.blocking)
    note(reasons, block(recipe));
  // Staging writes each short run on its own, as between the gaps of a destination.
  if (style.stores == Stores::staged &&
      core::footprint(problem_, choose_panel(recipe, problem_), Side::dst).run_bytes <
          core::cache_line_bytes)
    return std::nullopt;
  recipe.grid = choose_grid(recipe);
  return recipe;
}

core::Schedule::Grid ModelPlanner::choose_grid(const Recipe &recipe) const {
  using enum core::Schedule::Grid;
  core::Schedule schedule = core::scalar_schedule(problem_);
  schedule.tile = recipe.tile;
  schedule.stores = recipe.stores;
  if (!is_raced() || problem_.accumulates() || !core::can_shift_grid(problem_, schedule))
    return fixed;
  const int64_t element_bytes = problem_.dst_element_bytes();
  const int64_t row_bytes = problem_.loops.back().extent.factor * element_bytes;
  if (recipe.stores == Stores::streamed) {
    const int64_t joined = core::count_joined_rows(problem_, schedule);
    const int64_t rows = joined > 0 ? problem_.loops.end()[-2].extent.factor : 1;
    return row_bytes * rows / (rows - joined) >= machine_.least_unbroken_bytes ? shifted : fixed;
  }
  // It has to bring every row of a tile onto lines at once, and costs one more tile in each.
  const int64_t step_bytes = std::gcd(recipe.tile.back() * element_bytes, core::cache_line_bytes);
  const bool rows_agree =
      std::all_of(problem_.loops.begin(), problem_.loops.end() - 1, [&](const core::Loop &loop) {
        return loop.dst_stride_bytes.factor % step_bytes == 0;
      });
  return rows_agree && 2 * step_bytes >= core::cache_line_bytes && row_bytes >= 4 * step_bytes
             ? shifted
             : fixed;
}

bool ModelPlanner::overflows_cache() const {
  return !size_is_known(problem_) || traffic_bytes(problem_) >= machine_.cacheable_bytes();
}

Stores ModelPlanner::choose_stores(Reasons *reasons) const {
  const double traffic = traffic_bytes(problem_);
  const auto choose = [&](Stores stores, std::string reason) {
    note(reasons, std::move(reason));
    return stores;
  };
  if (!overflows_cache())
    return choose(Stores::cached, concat("Stores are cached: the two tensors, ", in_kib(traffic),
                                         ", stay within the ", in_kib(machine_.cacheable_bytes()),
                                         " of cache that can be counted on."));
  if (problem_.accumulates())
    return choose(Stores::cached, "Stores are cached, because the destination is read first.");

  const std::vector<PricedTile> direct = rank_tiles(Stores::streamed);
  if (direct.empty() ||
      cycles(direct.front(), Stores::streamed) >
          cycles(rank_tiles(Stores::staged).front(), Stores::staged) + machine_.staging_cycles) {
    note(reasons, "No good tile falls on the destination's lines.");
    return choose_unaligned_stores(reasons);
  }
  const core::Box &tile = direct.front().proposal.tile;
  if (std::ranges::any_of(
          core::bridged_footprint(problem_, tile, Side::dst).row_loops, [&](size_t loop) {
            return problem_.loops[loop].dst_stride_bytes.factor % core::cache_line_bytes != 0;
          })) {
    note(reasons, "The destination's pitch is given at the call, and will seldom be whole lines.");
    return choose_unaligned_stores(reasons);
  }
  if (prefers_staging(direct.front(), problem_, machine_)) {
    note(reasons,
         "A pitch is a large power of two, so few rows are best read and written at a time.");
    return choose_unaligned_stores(reasons);
  }
  return choose(
      Stores::streamed,
      "Stores bypass the cache, which the tensors would overflow, if the destination is aligned.");
}

Stores ModelPlanner::choose_unaligned_stores(Reasons *reasons) const {
  const Recipe recipe = choose_recipe(Stores::staged);
  const core::Schedule staged = compiler::make_schedule(recipe, recipe, problem_, machine_.target);
  if (staged.stores != Stores::staged ||
      core::find_stretch(problem_, staged).bytes < machine_.least_staged_stretch_bytes) {
    note(reasons, "Stores are cached, because staging would leave too many lines incomplete.");
    return Stores::cached;
  }
  note(reasons, "Stores are staged, and so bypass the cache in whole lines.");
  return Stores::staged;
}

std::vector<PricedTile> ModelPlanner::rank_tiles(Stores stores) const {
  std::vector<PricedTile> tiles = tiles_;
  if (stores == Stores::streamed)
    std::erase_if(tiles, [](const PricedTile &tile) { return !tile.can_stream; });
  std::ranges::sort(tiles, {}, [&](const PricedTile &tile) {
    return std::pair(cycles(tile, stores), tile.proposal.tile);
  });
  return tiles;
}

Recipe ModelPlanner::choose_recipe(Stores stores, Reasons *reasons) const {
  if (problem_.accumulates())
    stores = Stores::cached;
  const std::vector<PricedTile> tiles = rank_tiles(stores);
  if (tiles.empty())
    return choose_recipe(Stores::staged, reasons);
  note(reasons, describe_tile(tiles, 0, stores));
  Recipe recipe{.tile = tiles.front().proposal.tile, .stores = stores};
  note(reasons, block(recipe));
  return recipe;
}

std::string ModelPlanner::block(Recipe &recipe) const {
  if (recipe.stores == Stores::streamed)
    return block_for_streaming(recipe, problem_, machine_);
  if (recipe.stores == Stores::staged) {
    auto [found, is_new] = staging_.try_emplace(recipe.tile, recipe, "");
    auto &[blocked, reason] = found->second;
    if (is_new)
      reason = block_for_staging(blocked, problem_, machine_);
    recipe = blocked;
    return reason;
  }
  std::string reason = block_for_cache(recipe, problem_, machine_);
  // With `?` extents, cached stores serve only the small calls, unless they accumulate.
  if (!size_is_known(problem_) && !problem_.accumulates())
    return reason;
  const core::Box block = compiler::make_schedule(recipe, recipe, problem_, machine_.target).block;
  const int64_t rows = std::max(core::bridged_footprint(problem_, block, Side::src).row_count,
                                core::bridged_footprint(problem_, block, Side::dst).row_count);
  return traffic_bytes(problem_) < machine_.resident_bytes(rows)
             ? reason
             : block_for_rereading(recipe, problem_, machine_);
}

core::Schedule ModelPlanner::make_schedule(const Recipe &recipe) const {
  const bool falls_back = recipe.stores == Stores::streamed;
  core::Schedule schedule = compiler::make_schedule(
      recipe, falls_back ? choose_recipe(choose_unaligned_stores()) : recipe, problem_,
      machine_.target);
  if (size_is_known(problem_))
    return schedule;

  // Only the call can tell whether the tensors overflow the cache.
  const Recipe small = choose_recipe(Stores::cached);
  const double written = problem_.dst_element_bytes();
  for (core::Schedule *level = &schedule; level->stores != Stores::cached;
       level = &level->otherwise.front()) {
    level->least_bytes =
        std::llround(machine_.cacheable_bytes() * written / (written + problem_.src_element_bytes));
    if (level->otherwise.empty())
      level->otherwise = {compiler::make_schedule(small, small, problem_, machine_.target)};
  }
  return schedule;
}

Planning Planner::plan() const {
  Planning planning;
  const Stores stores = choose_stores(&planning.reasons);
  planning.schedules = {make_schedule(choose_recipe(stores, &planning.reasons))};
  if (planning.schedules.front().least_bytes > 0)
    planning.reasons.push_back(concat("A call that writes less than ",
                                      in_kib(planning.schedules.front().least_bytes),
                                      " takes a schedule for the cache instead."));
  return planning;
}

} // namespace reaxis::compiler
